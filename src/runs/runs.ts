import { CometError, messageOf } from '../base/errors.ts';
import { log } from '../base/log.ts';
import { mayChange, mayReach, notYourRun } from './access.ts';
import type { Backups } from './backups.ts';
import type { Feed } from './feed.ts';
import { type Action, isOpen, transition } from './lifecycle.ts';
import { type Changes, changed, newRun, type Operation } from './operation.ts';
import { type Actor, isDaemonsWork, type Run, runNotFound } from './run.ts';
import type { Flush } from './store/database.ts';
import type { Store } from './store/store.ts';
import type { Outbox } from './sync/outbox.ts';

const CUT_SHORT = 'A caller marked it as completed before its work had ended, which stopped the work.';

/** The five operations. Each is committed, then backed up, then sent, and only here. */
export class Runs {
  /** Ends that the store could not take, as when the disk was full. */
  readonly #unsaved = new Map<string, [Action, Changes]>();
  readonly #atWork = new Set<{ runId: string }>();

  constructor(
    private readonly store: Store,
    private readonly backups: Backups,
    private readonly outbox: Outbox,
    private readonly feed: Feed,
  ) {}

  get(runId: string): Run {
    const run = this.store.runs.find(runId);
    if (!run) throw runNotFound(runId);
    return run;
  }

  /** A caller's operation. Gives the run as it is afterwards. */
  apply(operation: Operation, actor: Actor): Run {
    const { action, runId = '' } = operation;
    return this.store.db.transaction(() => {
      if (action === 'start' && !this.store.runs.find(runId)) return this.#create(operation, actor);
      const run = this.get(runId);
      this.assertMayChange(run, actor);
      const cutsShort =
        action === 'complete' && isDaemonsWork(run) && !operation.result && !this.store.runs.isMirrored(runId);
      const reason = cutsShort ? [CUT_SHORT, operation.reason].join(' ').trim() : operation.reason;
      return this.#change(run, action, { ...operation, reason }, actor);
    });
  }

  /** An operation of the daemon's own. */
  change(runId: string, action: Action, changes: Changes = {}): Run {
    return this.store.db.transaction(() => this.#change(this.get(runId), action, changes));
  }

  /** Records how the daemon's work ended, now or as soon as the store takes it. */
  settle(runId: string, action: Action, changes: Changes, flush: Flush = 'now'): void {
    try {
      this.store.db.transaction(() => {
        // What was done before an abort is still worth knowing.
        if (changes.result && !isOpen(this.get(runId))) {
          this.store.results.put(runId, changes.result);
          this.backups.owe(runId);
        }
        this.change(runId, action, changes);
      }, flush);
      this.#unsaved.delete(runId);
    } catch (error) {
      log(`The end of run ${runId} is not on record yet: ${messageOf(error)}`);
      if (error instanceof CometError && error.code.startsWith('STORE_')) this.#unsaved.set(runId, [action, changes]);
    }
  }

  catchUp(): void {
    for (const [runId, [action, changes]] of this.#unsaved) this.settle(runId, action, changes);
    this.backups.catchUp();
  }

  /** Calls `listener` once, when the run ends. Returns the function that removes it. */
  onEnd(runId: string, listener: (run: Run) => void): () => void {
    const off = this.feed.on((event) => {
      if (event.runId !== runId || !('run' in event) || isOpen(event.run)) return;
      off();
      listener(event.run);
    });
    return off;
  }

  /** Counts as work in a run until the returned function is called. `stop` is called if the run is cut short. */
  workIn(runId: string, stop: (run: Run) => void): () => void {
    const work = { runId };
    const off = this.onEnd(runId, (run) => run.status !== 'completed' && stop(run));
    this.#atWork.add(work);
    return () => {
      off();
      this.#atWork.delete(work);
      this.feed.changes.notify();
    };
  }

  isBusy(runId: string): boolean {
    return [...this.#atWork].some((work) => work.runId === runId);
  }

  /** Nobody has said that loose actions went well, so the run says if some did not. */
  endingOfActions(runId: string): Changes {
    const journal = this.store.journal.of(runId);
    const bad = journal.filter(({ outcome }) => outcome !== 'ok').length;
    return { reason: bad > 0 ? `${bad} of ${journal.length} steps did not succeed.` : undefined };
  }

  assertMayChange(run: Run, actor: Actor): void {
    if (!mayChange(run, this.store.runs.find(run.parentRunId), actor)) throw notYourRun(run, actor);
  }

  /** Stores the run as `action` has left it. Without `route`, the run's own sets how long its sync may take. */
  commit(action: Action, run: Run, route = run.route): Run {
    const { db, runs } = this.store;
    const { runId, parentRunId } = run;
    return db.transaction(() => {
      if (runs.bookkeeping(runId)) runs.update(run);
      else runs.insert(run, this.backups.newStamp());
      if (parentRunId) runs.touch(parentRunId);
      this.backups.owe(runId);
      this.outbox.add(action, run, route);
      db.afterCommit(() => this.feed.tell({ runId, action, run }));
      return run;
    });
  }

  /** Another bridge's runs are left to it: it may have completed one already, and not yet told of that. */
  abortDescendants({ runId }: Run, evenMirrored = false): void {
    for (const child of this.store.runs.openDescendants(runId)) {
      if (!evenMirrored && this.store.runs.isMirrored(child.runId)) continue;
      this.commit('abort', changed(child, 'aborted', { reason: `Its parent run ${runId} was aborted.` }));
    }
  }

  #create(operation: Operation, actor: Actor): Run {
    const parent = this.store.runs.find(operation.parentRunId);
    if (actor.isBound) this.#checkFamily(operation, actor);
    if (parent?.status === 'aborted' && (actor.route !== 'http' || actor.isBound)) {
      throw new CometError('INVALID_TRANSITION', `Run ${parent.runId} was aborted, and takes no more children.`);
    }
    return this.commit('start', newRun(operation, actor));
  }

  /** A parent's owner reads and ends its children, so a run that others have named as theirs is not for the taking. */
  #checkFamily({ runId, parentRunId }: Operation, actor: Actor): void {
    const { runs } = this.store;
    if (runId && runs.hasChildren(runId))
      throw new CometError(
        'OWNERSHIP',
        `OwnershipError: other runs have ${runId} as their parent. Take another runId.`,
      );
    const parent = parentRunId ? this.get(parentRunId) : undefined;
    if (parent && !mayReach(parent, runs.find(parent.parentRunId), actor)) throw notYourRun(parent, actor);
  }

  #change(before: Run, action: Action, changes: Changes, actor?: Actor): Run {
    const status = transition(before, action);
    if (!status) return before;
    const run = this.commit(action, changed(before, status, changes, actor), actor?.route);
    if (changes.result) this.store.results.put(run.runId, changes.result);
    if (status === 'aborted') this.abortDescendants(run, true);
    return run;
  }
}
