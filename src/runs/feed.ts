import { Listeners } from '../base/listeners.ts';
import { Changes } from '../base/wait.ts';
import type { Action } from './lifecycle.ts';
import type { Entry, Run } from './run.ts';

export type RunEvent = { runId: string } & ({ action: Action; run: Run } | { entry: Entry });

/** Tells of each change and journal entry once it is on disk. */
export class Feed extends Listeners<RunEvent> {
  /** For changes alone. */
  readonly changes = new Changes();

  constructor() {
    super('runs');
  }

  override tell(event: RunEvent): void {
    super.tell(event);
    if ('run' in event) this.changes.notify();
  }
}
