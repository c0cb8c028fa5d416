import { log } from '../base/log.ts';
import { Changes } from '../base/wait.ts';
import type { Action } from './lifecycle.ts';
import type { Entry, Run } from './run.ts';

export type RunEvent = { runId: string } & ({ action: Action; run: Run } | { entry: Entry });

/** Tells of each change and journal entry once it is on disk. */
export class Feed {
  readonly changes = new Changes();
  readonly #listeners = new Set<(event: RunEvent) => void>();

  /** Returns the function that removes the listener. */
  on(listener: (event: RunEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** A listener's failure must not make a committed change look refused. */
  tell(event: RunEvent): void {
    for (const listener of [...this.#listeners]) {
      try {
        listener(event);
      } catch (error) {
        log(`A listener to run ${event.runId} failed`, error);
      }
    }
    if ('run' in event) this.changes.notify();
  }
}
