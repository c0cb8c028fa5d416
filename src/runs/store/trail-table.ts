import type { Database } from './database.ts';

/** What it takes to go on with a run, or to do it again: a playbook's trail, or the steps that an agent took. */
export class TrailTable {
  constructor(private readonly db: Database) {}

  of<T>(runId: string): T[] {
    return this.db.documents<T>('SELECT json FROM trails WHERE run_id = ? ORDER BY number', runId);
  }

  /** Without an item, the place is emptied. */
  put(runId: string, number: number, item: object | undefined, flush: 'now' | 'later' = 'now'): void {
    this.db.transaction(() => {
      this.db.write('DELETE FROM trails WHERE run_id = ? AND number = ?', runId, number);
      if (item) this.db.write('INSERT INTO trails VALUES (?, ?, ?)', runId, number, JSON.stringify(item));
    }, flush);
  }

  add(runId: string, item: object): void {
    const [last] = this.db.column<number | null>('SELECT max(number) FROM trails WHERE run_id = ?', runId);
    this.put(runId, (last ?? 0) + 1, item, 'later');
  }

  move(from: string, to: string): void {
    this.db.write('UPDATE trails SET run_id = ? WHERE run_id = ?', to, from);
  }

  /** The newest run of an owner that has a trail, and is of one of these kinds. */
  latest(owner: string, kinds: string[]): string | undefined {
    const sql = `SELECT run_id FROM runs WHERE caller = ? AND kind IN (SELECT value FROM json_each(?))
      AND EXISTS (SELECT 1 FROM trails WHERE trails.run_id = runs.run_id) ORDER BY id DESC LIMIT 1`;
    return this.db.column<string>(sql, owner, JSON.stringify(kinds))[0];
  }
}
