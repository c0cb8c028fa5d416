import { CometError } from '../../base/errors.ts';
import type { Frame } from '../frames.ts';
import type { Args, Handle, Returned, World } from '../world.ts';
import { REF_MARK } from './notation.ts';
import { patched } from './patch.ts';
import { type Id, READING, type ReadingApi } from './reading-script.ts';

/** Shared by all tabs of an owner and never reset, so that a ref never means two elements. */
export interface RefCounter {
  next: number;
}

const MARKED_ID = new RegExp(`${REF_MARK}(\\d+)${REF_MARK}`, 'g');
/** An app that is open for days keeps making elements. The oldest refs go stale beyond this. */
const MOST_REFS = 200_000;
let treesRead = 0;

export function pageChanged(): CometError {
  return new CometError('FRAME_GONE', 'The page changed while it was being searched. Try again.');
}

/** The document that a frame shows, and the refs of its elements. */
export class PageDocument {
  readonly world: World;
  timesTold = 0;
  readonly #refs = new Map<Id, number>();
  #lastTree = { number: 0, lines: [] as string[] };

  constructor(
    readonly frame: Frame,
    private readonly counter: RefCounter,
  ) {
    this.world = frame.world;
  }

  call<K extends keyof ReadingApi>(name: K, ...args: Args<ReadingApi[K]>): Promise<Returned<ReadingApi[K]>> {
    return this.world.call(READING, name, ...args);
  }

  /** Tells page code something that only the browser knows. */
  async tell<K extends Extract<keyof ReadingApi, `note${string}`>>(
    name: K,
    ...args: Args<ReadingApi[K]>
  ): Promise<void> {
    await this.call(name, ...args);
    this.timesTold++;
  }

  /** With marks in place of refs and frames. */
  async tree(): Promise<string> {
    const [known, number] = [this.#lastTree, ++treesRead];
    const lines = patched(known.lines, await this.call('readTree', known.number, number));
    this.#lastTree = { number, lines };
    return lines.join('\n');
  }

  async handleOf(id: Id): Promise<Handle> {
    const handle = await this.world.handle(READING, 'element', id);
    if (!handle) throw pageChanged();
    return handle;
  }

  /** Puts refs in place of the ids in a text from page code. Numbers are taken only here, so none is skipped. */
  withRefs(text: string): string {
    return text.replace(MARKED_ID, (_, id) => this.#refOf(Number(id)));
  }

  labelsIn(text: string): [Id, string][] {
    return [...text.matchAll(MARKED_ID)].map(([, id]) => [Number(id), this.#refOf(Number(id))]);
  }

  idOf(ref: number): Id | undefined {
    for (const [id, each] of this.#refs) if (each === ref) return id;
    return undefined;
  }

  #refOf(id: Id): string {
    const known = this.#refs.get(id);
    if (known !== undefined) return `e${known}`;
    const ref = this.counter.next++;
    this.#refs.set(id, ref);
    if (this.#refs.size > MOST_REFS)
      for (const old of [...this.#refs.keys()].slice(0, MOST_REFS / 4)) this.#refs.delete(old);
    return `e${ref}`;
  }
}
