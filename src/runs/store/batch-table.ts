import type { Database } from './database.ts';

/** How long a `requestId` counts as a repeat, and a poll that names no task finds an earlier daemon's. */
export const REMEMBERED_MS: number = 24 * 60 * 60_000;

/** A batch of steps is no run of its own. This lets a later daemon know it by its id or its `requestId`. */
export interface KeptBatch {
  taskId: string;
  /** The run whose journal has its steps. */
  runId: string;
  owner: string;
  requestId?: string;
  startedAt: number;
  /** Absent until it has ended. */
  report?: object;
}

/** No write here waits for the disk: that of the batch's first step does. */
export class BatchTable {
  constructor(private readonly db: Database) {}

  put(batch: KeptBatch): void {
    this.#write('INSERT INTO batches (json) VALUES (?1) ON CONFLICT DO UPDATE SET json = ?1', JSON.stringify(batch));
  }

  remove(taskId: string): void {
    this.#write('DELETE FROM batches WHERE task_id = ?', taskId);
  }

  removeOld(): void {
    this.#write("DELETE FROM batches WHERE json ->> 'startedAt' < ?", Date.now() - REMEMBERED_MS);
  }

  find(taskId: string): KeptBatch | undefined {
    return this.#latest('task_id = ?', taskId);
  }

  latestOf(owner: string): KeptBatch | undefined {
    return this.#latest('owner = ?', owner);
  }

  requested(owner: string, requestId: string): KeptBatch | undefined {
    return this.#latest("owner = ? AND json ->> 'requestId' = ?", owner, requestId);
  }

  hasUnended(runId: string): boolean {
    return this.#latest("json ->> 'runId' = ? AND json -> 'report' IS NULL", runId) !== undefined;
  }

  #latest(where: string, ...values: string[]): KeptBatch | undefined {
    return this.db.documents<KeptBatch>(
      `SELECT json FROM batches WHERE ${where} ORDER BY id DESC LIMIT 1`,
      ...values,
    )[0];
  }

  #write(sql: string, value: string | number): void {
    this.db.transaction(() => this.db.write(sql, value), 'later');
  }
}
