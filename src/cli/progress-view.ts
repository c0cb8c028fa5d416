import type { createLogUpdate } from 'log-update';
import type { Progress } from '../link/protocol.ts';
import { harmless } from './output.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 80;
const INTERRUPTED = 130;

/**
 * Shows a task while it runs. A terminal gets the answer as it grows, redrawn in place, because the site may still
 * renumber its citations or withdraw it. Anything else gets each step as a line.
 */
export class ProgressView {
  readonly #printed = new Set<string>();
  #progress: Progress | undefined;
  #redraw: ReturnType<typeof createLogUpdate> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #frame = 0;

  constructor(private readonly stream: NodeJS.WriteStream) {
    process.once('SIGINT', () => {
      this.end();
      stream.write('The task goes on. `comet poll` fetches its answer, and `comet stop` ends it.\n');
      process.exit(INTERRUPTED);
    });
  }

  show(progress: Progress): void {
    this.#progress = progress;
    if (this.stream.isTTY && process.env.TERM !== 'dumb') {
      this.#timer ??= setInterval(() => void this.#draw(), FRAME_MS);
      return;
    }
    const lines = [...progress.steps, progress.current].filter(Boolean).map((step) => `- ${step}`);
    for (const line of [...lines, progress.notice]) {
      if (line && !this.#printed.has(line)) this.stream.write(`${harmless(line)}\n`);
      if (line) this.#printed.add(line);
    }
  }

  end(): void {
    clearInterval(this.#timer);
    this.#progress = undefined;
    this.#redraw?.clear();
    this.#redraw?.done();
  }

  async #draw(): Promise<void> {
    const { createLogUpdate } = await import('log-update');
    if (!this.#progress) return;
    const { steps, current, draft, notice } = this.#progress;
    const done = steps.filter((step) => !current.startsWith(step)).map((step) => `✓ ${step}`);
    const spinner = SPINNER[this.#frame++ % SPINNER.length];
    const lines = harmless(
      [done.join('\n'), draft, notice, `${spinner} ${current}`].filter(Boolean).join('\n\n'),
    ).split('\n');
    this.#redraw ??= createLogUpdate(this.stream);
    this.#redraw(
      lines
        .slice(-(this.stream.rows || 24))
        .join('\n')
        .replaceAll('\t', '  '),
    );
  }
}
