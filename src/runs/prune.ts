import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Records } from './records.ts';
import type { RunSettings } from './settings.ts';

const AT_ONCE = 100;
const DAY_MS = 24 * 60 * 60_000;

/** Removes ended runs that are too old or too many, with their files. Gives how many. */
export async function prune(
  { store, backups, center }: Records,
  { keepDays, keepRuns }: Pick<RunSettings, 'keepDays' | 'keepRuns'>,
): Promise<number> {
  const tooOld = Date.now() - keepDays * DAY_MS;
  const tooMany = Date.parse(store.runs.endOfSurplus(keepRuns) ?? '') || 0;
  const limit = new Date(Math.max(tooOld, tooMany)).toISOString();
  for (let removed = 0; ; await nextTurn()) {
    const old = store.runs.endedBy(limit, center.isSet, AT_ONCE);
    if (old.length === 0) return removed;
    // The files go first, which makes room on a full disk for the commit.
    for (const { stamp } of old) backups.remove(stamp);
    store.db.transaction(() => {
      for (const { runId } of old) store.runs.remove(runId);
    });
    removed += old.length;
  }
}
