import { statSync } from 'node:fs';
import { CometError, toCometError } from '../base/errors.ts';
import { type Changes, LONGEST_WAIT_MS } from '../base/wait.ts';
import type { Download } from '../browser/download.ts';
import type { Destination, FileRoot } from '../guards/file-root.ts';

export interface SavedDownload {
  name: string;
  startedAt: number;
  state: 'running' | 'done' | 'failed';
  path?: string;
  bytes?: number;
  failure?: string;
}

export interface Expected {
  hasBegun(): boolean;
  /** The download once it is saved. Throws if it has failed. */
  result(): SavedDownload | undefined;
  end(): void;
}

/** The files that one tab has downloaded. Each is moved from the browser's folder to its owner's. */
export class TabDownloads {
  readonly all: SavedDownload[] = [];
  #wish: { destination: Destination; download?: SavedDownload } | undefined;

  /** `files` gives nothing for a download that is the user's. */
  constructor(
    private readonly changes: Changes,
    private readonly files: () => FileRoot | undefined,
  ) {}

  /** The next download goes to `destination`. */
  expect(destination: Destination): Expected {
    const wish: { destination: Destination; download?: SavedDownload } = { destination };
    this.#wish = wish;
    return {
      hasBegun: () => wish.download !== undefined,
      result(): SavedDownload | undefined {
        if (wish.download?.failure) throw new CometError('DOWNLOAD_FAILED', wish.download.failure);
        return wish.download?.state === 'done' ? wish.download : undefined;
      },
      end: () => {
        if (this.#wish === wish) this.#wish = undefined;
      },
    };
  }

  async receive(download: Download): Promise<void> {
    const files = this.files();
    if (!files) return;
    const saved: SavedDownload = { name: download.suggestedName, startedAt: performance.now(), state: 'running' };
    const wish = this.#wish;
    this.#wish = undefined;
    if (wish) wish.download = saved;
    this.all.push(saved);
    this.changes.notify();

    let source: string | undefined;
    try {
      source = (await download.file(LONGEST_WAIT_MS)) ?? '';
      const path = await files.moveIn(wish?.destination ?? {}, saved.name, source);
      Object.assign(saved, { state: 'done', path, bytes: statSync(path).size });
    } catch (error) {
      const kept = source ? ` The download is still at ${source}.` : '';
      Object.assign(saved, { state: 'failed', failure: toCometError(error).message + kept });
    }
    this.changes.notify();
  }
}
