import type { Records } from './records.ts';
import { isDaemonsWork } from './run.ts';

const CRASHED = 'The daemon crashed during this run.';
const BROWSER_LOST = 'The connection to the browser was lost.';
const IN_DOUBT = 'Its last step may or may not have taken effect: look before you repeat it.';

/** Fails the work that a daemon was doing when it ended. Queued work, and a run that a caller holds, stay open. */
export function failInterrupted({ store, runs, journal, queue }: Records, cause = CRASHED): void {
  store.db.transaction(() => {
    const unfinished = store.journal.unfinished();
    for (const { runId, entry } of unfinished) journal.put(runId, { ...entry, outcome: 'unknown' });
    for (const run of store.runs.open()) {
      const wasActing =
        unfinished.some(({ runId }) => runId === run.runId) ||
        (run.kind === 'actions' && store.batches.hasUnended(run.runId));
      const isLost = run.status === 'running' || !queue.has(run.runId);
      if (isDaemonsWork(run) ? isLost : run.kind === 'actions' && wasActing) {
        runs.change(run.runId, 'fail', { reason: wasActing ? `${cause} ${IN_DOUBT}` : cause });
      }
    }
  });
}

/**
 * Ends the runs that callers had open in a browser that has gone. The daemon's own work fails by itself, with what it
 * has done so far. `wasQuit`: the bridge was told to quit the browser.
 */
export function endWithBrowser({ store, runs }: Records, hasTabs: (owner: string) => boolean, wasQuit: boolean): void {
  for (const run of store.runs.open()) {
    const { runId, status, kind, owner } = run;
    if (status !== 'running' || isDaemonsWork(run) || !(store.journal.count(runId) > 0 || hasTabs(owner))) continue;
    if (wasQuit && kind === 'actions') runs.settle(runId, 'complete', runs.endingOfActions(runId));
    else runs.settle(runId, 'fail', { reason: wasQuit ? 'The browser was quit.' : BROWSER_LOST });
  }
}
