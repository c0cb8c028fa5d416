import { CometError, messageOf } from '../base/errors.ts';
import { failureOf, log } from '../base/log.ts';
import type { Feed } from './feed.ts';
import { isOpen } from './lifecycle.ts';
import type { Beginning, Changes } from './operation.ts';
import type { Actor, Run } from './run.ts';
import type { Runs } from './runs.ts';
import type { Database } from './store/database.ts';

const MOST_QUEUED = 1000;

export type Outcome = Changes & { action: 'complete' | 'abort' | 'fail' };

export interface Worker {
  /** How many jobs that need this may run at once. */
  limitOf(need: string): number;
  /** `signal` aborts when the run ends otherwise. The job keeps its place until this has settled. */
  work(run: Run, job: unknown, signal: AbortSignal): Promise<Outcome>;
}

/** Pending runs that the daemon carries out, oldest first. A job is begun at most once, also across a crash. */
export class JobQueue {
  /** What each job at work needs. */
  readonly #working = new Map<string, string[]>();
  readonly #queued = new Map<string, string[]>();
  #worker: Worker | undefined;

  constructor(
    private readonly db: Database,
    private readonly runs: Runs,
    private readonly feed: Feed,
  ) {
    const rows = db.all<{ runId: string; needs: string }>(
      "SELECT run_id AS runId, needs FROM jobs JOIN runs USING (run_id) WHERE status = 'pending' ORDER BY jobs.id",
    );
    for (const { runId, needs } of rows) this.#queued.set(runId, JSON.parse(needs));
    feed.on((event) => 'run' in event && this.#follow(event.run));
  }

  has(runId: string): boolean {
    return this.#working.has(runId) || this.#queued.has(runId);
  }

  serve(worker: Worker): void {
    this.#worker = worker;
    this.advance();
  }

  add(beginning: Beginning & Changes, actor: Actor, job: object, needs: string[]): Run {
    if (this.#queued.size >= MOST_QUEUED) {
      throw new CometError('INVALID_INPUT', `${MOST_QUEUED} tasks are queued already. Wait for some, or stop some.`);
    }
    const run = this.db.transaction(() => {
      const added = this.runs.apply({ ...beginning, action: 'start', deferred: true }, actor);
      const sql = 'INSERT INTO jobs (run_id, needs, json) VALUES (?, ?, ?)';
      this.db.write(sql, added.runId, JSON.stringify(needs), JSON.stringify(job));
      return added;
    });
    this.#queued.set(run.runId, needs);
    this.advance();
    return run;
  }

  /** Starts what there is room for. */
  advance(): void {
    const worker = this.#worker;
    if (!worker || !this.db.isOpen) return;
    const hasRoom = (need: string): boolean =>
      [...this.#working.values()].filter((needs) => needs.includes(need)).length < worker.limitOf(need);
    try {
      for (const [runId, needs] of this.#queued) if (needs.every(hasRoom)) this.runs.change(runId, 'start');
    } catch (error) {
      log(`The queue is held up: ${messageOf(error)}`);
    }
  }

  /** Whoever starts a queued run, its job begins. */
  #follow(run: Run): void {
    const needs = this.#queued.get(run.runId);
    if (!needs || run.status === 'pending') return;
    this.#queued.delete(run.runId);
    if (isOpen(run)) void this.#carryOut(run, needs);
    else this.#take(run.runId);
  }

  async #carryOut(run: Run, needs: string[]): Promise<void> {
    const { runId } = run;
    const ended = new AbortController();
    const off = this.runs.onEnd(runId, ({ reason }) =>
      ended.abort(new CometError('STOPPED', reason ?? 'It was stopped.')),
    );
    this.#working.set(runId, needs);
    let outcome: Outcome;
    try {
      if (!this.#worker) throw new Error('nothing serves the queue');
      outcome = await this.#worker.work(run, this.#take(runId), ended.signal);
    } catch (cause) {
      outcome = { action: 'fail', reason: failureOf(`Run ${runId}`, cause).message };
    }
    off();
    this.#working.delete(runId);
    this.runs.settle(runId, outcome.action, outcome);
    this.feed.changes.notify();
    this.advance();
  }

  /** A job can hold what is to be typed into a password field, so it is kept no longer than it must be. */
  #take(runId: string): unknown {
    const [job] = this.db.transaction(() =>
      this.db.documents('DELETE FROM jobs WHERE run_id = ? RETURNING json', runId),
    );
    this.db.eraseDeleted();
    return job;
  }
}
