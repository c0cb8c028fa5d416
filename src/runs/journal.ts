import { messageOf } from '../base/errors.ts';
import { log } from '../base/log.ts';
import { shorten } from '../base/text.ts';
import type { Backups } from './backups.ts';
import type { Feed } from './feed.ts';
import { isOpen } from './lifecycle.ts';
import { type Entry, LONGEST_TEXT } from './run.ts';
import type { Flush } from './store/database.ts';
import type { Store } from './store/store.ts';

export type Intent = Pick<Entry, 'action' | 'detail' | 'url' | 'tabId' | 'childRunId'>;
export type Ending = Partial<Intent> & Pick<Entry, 'outcome' | 'error' | 'files'> & { png?: Uint8Array };

/** What was done in each run, step by step. Secrets must have been masked before they come here. */
export class Journal {
  constructor(
    private readonly store: Store,
    private readonly backups: Backups,
    private readonly feed: Feed,
  ) {}

  /**
   * Puts on disk that a step is about to be taken, and throws if it cannot. Returns the function that records the
   * step's end. That one never throws, since a step that has happened must not be reported as failed.
   */
  begin(runId: string, intent: Intent): (ending: Ending) => void {
    const startedAt = performance.now();
    const number = this.store.journal.count(runId) + 1;
    const entry: Entry = { number, ...intent, at: new Date().toISOString(), outcome: 'started' };
    this.put(runId, entry);
    return ({ png, ...ending }) => {
      const durationMs = Math.round(performance.now() - startedAt);
      const known = Object.fromEntries(Object.entries(ending).filter(([, value]) => value !== undefined));
      try {
        const screenshot = png && this.backups.saveScreenshot(runId, number, png);
        this.put(runId, { ...entry, ...known, durationMs, screenshot }, 'later');
      } catch (error) {
        log(`The end of step ${number} of run ${runId} is not on record: ${messageOf(error)}`);
      }
    };
  }

  /** For a step that is over, and has changed nothing. */
  note(runId: string, entry: Omit<Entry, 'number'>): void {
    this.put(runId, { number: this.store.journal.count(runId) + 1, ...entry }, 'later');
  }

  put(runId: string, whole: Entry, flush: Flush = 'now'): void {
    const { db, journal, runs } = this.store;
    const { detail, url, error } = whole;
    const entry = {
      ...whole,
      detail: detail && shorten(detail, LONGEST_TEXT),
      url: url && shorten(url, LONGEST_TEXT),
      error: error && shorten(error, LONGEST_TEXT),
    };
    db.transaction(() => {
      journal.put(runId, entry);
      runs.touch(runId);
      // No later operation would bring it into the backup.
      const run = runs.find(runId);
      if (run && !isOpen(run)) this.backups.owe(runId);
      db.afterCommit(() => this.feed.tell({ runId, entry }));
    }, flush);
  }
}
