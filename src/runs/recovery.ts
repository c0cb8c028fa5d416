import type { Records } from './records.ts';
import { isDaemonsWork, type Run } from './run.ts';

const CRASHED = 'The daemon crashed during this run.';
const IN_DOUBT = 'Its last step may or may not have taken effect: look before you repeat it.';

/** Fails the work that a daemon was doing when it ended. Queued work, and a run that a caller holds, stay open. */
export function failInterrupted({ store, runs, journal, queue }: Records, cause = CRASHED): void {
  store.db.transaction(() => {
    const unfinished = store.journal.unfinished();
    for (const { runId, entry } of unfinished) journal.put(runId, { ...entry, outcome: 'unknown' });
    for (const run of store.runs.open()) {
      const wasActing = unfinished.some(({ runId }) => runId === run.runId);
      const isLost = run.status === 'running' || !queue.has(run.runId);
      if (isDaemonsWork(run) ? isLost : run.kind === 'actions' && wasActing) {
        runs.change(run.runId, 'fail', { reason: wasActing ? `${cause} ${IN_DOUBT}` : cause });
      }
    }
  });
}

/** Fails the running runs that `usesBrowser` picks. */
export function failForLostBrowser({ store, runs }: Records, usesBrowser: (run: Run) => boolean): void {
  for (const run of store.runs.open()) {
    if (run.status !== 'running' || !usesBrowser(run)) continue;
    runs.settle(run.runId, 'fail', { reason: 'The connection to the browser was lost.' });
  }
}
