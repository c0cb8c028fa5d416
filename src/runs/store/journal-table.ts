import type { Entry } from '../run.ts';
import type { Database } from './database.ts';

export class JournalTable {
  constructor(private readonly db: Database) {}

  /** The `last` entries of a run, or all of them, in order. */
  of(runId: string, last = -1): Entry[] {
    const sql = 'SELECT json FROM journal WHERE run_id = ? ORDER BY number DESC LIMIT ?';
    return this.db.documents<Entry>(sql, runId, last).reverse();
  }

  first(runId: string): Entry | undefined {
    return this.db.documents<Entry>('SELECT json FROM journal WHERE run_id = ? AND number = 1', runId)[0];
  }

  count(runId: string): number {
    return this.db.column<number | null>('SELECT max(number) FROM journal WHERE run_id = ?', runId)[0] ?? 0;
  }

  put(runId: string, entry: Entry): void {
    const sql = 'INSERT INTO journal VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET json = ?3';
    this.db.write(sql, runId, entry.number, JSON.stringify(entry));
  }

  unfinished(): { runId: string; entry: Entry }[] {
    const sql = "SELECT run_id AS runId, json FROM journal WHERE outcome = 'started'";
    return this.db
      .all<{ runId: string; json: string }>(sql)
      .map(({ runId, json }) => ({ runId, entry: JSON.parse(json) }));
  }
}
