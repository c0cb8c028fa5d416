import { setImmediate as nextTurn } from 'node:timers/promises';
import { CometError, ignore, messageOf } from '../base/errors.ts';
import { log } from '../base/log.ts';
import { notYours, THE_USER } from '../ownership/identity.ts';
import type { Presence } from '../ownership/presence.ts';
import type { Registry } from '../ownership/registry.ts';
import type { Outcome, Worker } from '../runs/queue.ts';
import type { Records } from '../runs/records.ts';
import type { Run } from '../runs/run.ts';
import { carryOut, JOB_VERSION, type Job } from '../tools/jobs.ts';
import type { Tasks } from '../tools/tasks.ts';
import type { Settings } from './settings.ts';
import type { Workplaces } from './workplaces.ts';

/** Carries out the queue's jobs, each as its run's owner. A delegated task's owner is a sub-agent, which ends with it. */
export class JobWorker implements Worker {
  constructor(
    private readonly settings: Settings,
    private readonly registry: Registry,
    private readonly presence: Presence,
    private readonly workplaces: Workplaces,
    private readonly tasks: Tasks,
  ) {}

  /** Takes up what an earlier daemon left. */
  serve({ store, queue }: Records): void {
    const { ledger } = this.registry;
    for (const { id, owner } of ledger.all) {
      const run = store.runs.find(owner.split('/').at(-1));
      if (run?.owner === owner && run.delegatedBy && run.metadata.targetTab === id)
        ledger.update(id, { owner: run.delegatedBy });
    }
    for (const run of store.runs.open()) if (queue.has(run.runId)) this.tasks.ofJob(run);
    queue.serve(this);
  }

  limitOf(need: string): number {
    const { concurrency, errands } = this.settings.current.runs;
    return { concurrency, errands }[need] ?? 1;
  }

  async work(run: Run, stored: unknown, signal: AbortSignal): Promise<Outcome> {
    // Everyone hears of the run's start before its next change.
    await nextTurn();
    signal.throwIfAborted();
    const job = stored as Job | undefined;
    if (job?.version !== JOB_VERSION)
      throw new CometError('RUN_FAILED', 'It was queued by another version of Comet Bridge. Send it again.');
    const site = { ...this.workplaces.ofJob(run, job.terms), task: this.tasks.ofJob(run), signal };
    if (job.timeoutMs) {
      site.recorder.records.runs.change(run.runId, 'update', {
        deadlineAt: new Date(Date.now() + job.timeoutMs).toISOString(),
      });
    }
    const leave = this.presence.stay(run.owner);
    try {
      if (job.tabId) await this.#lend(job.tabId, run);
      const outcome = await carryOut(job, site);
      await this.registry.current?.settled().catch(ignore);
      return { ...outcome, tabGroupId: this.registry.ledger.owner(run.owner).groupIds[0] };
    } finally {
      leave();
      await this.#dismiss(run, job.tabId).catch((error) =>
        log(`The tabs of ${run.owner} were left: ${messageOf(error)}`),
      );
    }
  }

  /** The tab may have closed or changed hands while the job was queued. */
  async #lend(tabId: string, { owner, delegatedBy = owner }: Run): Promise<void> {
    const { browser } = await this.registry.holdings();
    if (!browser.isOpen(tabId)) throw new CometError('TAB_CLOSED', `The tab ${tabId} that was to be lent is gone.`);
    const holder = this.registry.ledger.get(tabId)?.owner ?? THE_USER;
    if (holder !== delegatedBy) throw notYours(`tab ${tabId}`, holder, delegatedBy);
    await this.registry.handOver(tabId, owner);
  }

  async #dismiss({ owner, delegatedBy }: Run, lentTabId: string | undefined): Promise<void> {
    const { registry } = this;
    const holdings = registry.current;
    if (!delegatedBy || !holdings) return;
    for (const { id } of registry.ledger.tabsOf(owner)) {
      await (id === lentTabId && holdings.browser.isOpen(id) ? registry.handOver(id, delegatedBy) : registry.close(id));
    }
    await holdings.settled();
    registry.ledger.removeOwner(owner);
    holdings.attached.forgetOwner(owner);
  }
}
