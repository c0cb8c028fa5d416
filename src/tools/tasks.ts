import { CometError } from '../base/errors.ts';
import { notYours } from '../ownership/identity.ts';
import type { Task, TaskReport } from './task.ts';
import { isLastPage } from './task-text.ts';
import type { Context, Delivery } from './tool.ts';

/** A result lives in the daemon's memory, which therefore stays this long for one that nobody has fetched. */
const UNFETCHED_MS = 12 * 60 * 60_000;
const PROGRESS_EVERY_MS = 40;
/** Of an owner's finished tasks. Fetched steps without a `requestId` are of little further use. */
const KEPT = { all: 200, spent: 5 };

interface Entry {
  task: Task;
  owner: string;
  requestId?: string;
  startedAt: number;
  fetched: boolean;
  /** The need that a reply has already told of. */
  told?: string;
}

type Asker = Pick<Context, 'identity' | 'warn'>;

/** Work that outlives the call that began it: finding it again, and waiting for it. */
export class Tasks {
  readonly #entries = new Map<Task, Entry>();

  get hasWork(): boolean {
    return this.#all.some(isAwaited);
  }

  /** Oldest first. */
  of(owner: string): Task[] {
    return this.#of(owner).map(({ task }) => task);
  }

  /** What a poll that names no task means. Steps whose result the caller has had do not hide an earlier ask. */
  latest(owner: string): Task | undefined {
    return this.#of(owner).findLast(({ task, fetched }) => task.kind === 'ask' || !fetched)?.task;
  }

  find(caller: string, id: string): Task {
    const entry = this.#all.find(({ task }) => task.id === id.trim());
    if (!entry) throw new CometError('TASK_NOT_FOUND', `No task found with ID: ${id}`);
    if (entry.owner !== caller) throw notYours(`task ${entry.task.id}`, entry.owner, caller);
    return entry.task;
  }

  /** The task that an earlier call with this `requestId` began. */
  repeated({ identity, warn }: Asker, requestId: string | undefined): Task | undefined {
    const task = requestId ? this.#of(identity.owner).find((entry) => entry.requestId === requestId)?.task : undefined;
    if (task) warn('This is the result of the earlier call with that requestId. Nothing was sent again.');
    return task;
  }

  begin(asker: Asker, requestId: string | undefined, start: () => Task): Task {
    const earlier = this.repeated(asker, requestId);
    if (earlier) return earlier;
    const { owner } = asker.identity;
    const task = start();
    this.#entries.set(task, { task, owner, requestId, startedAt: Date.now(), fetched: false });
    const over = this.#of(owner).filter((entry) => !entry.task.isWorking);
    const spent = over.filter((entry) => entry.task.kind === 'steps' && entry.fetched && !entry.requestId);
    for (const old of [...over.slice(0, -KEPT.all), ...spent.slice(0, -KEPT.spent)]) this.#entries.delete(old.task);
    return task;
  }

  /** Waits for the end, or for something new that only the caller or the user can give. The reply begins at `from`. */
  async wait(task: Task, timeoutMs: number, delivery: Delivery, from = 0): Promise<TaskReport> {
    const entry: Partial<Entry> = this.#entries.get(task) ?? {};
    const hasNews = (): boolean => !delivery.showsProgress && !!task.need && JSON.stringify(task.need) !== entry.told;
    const stopProgress = sendProgress(task, delivery);
    try {
      await task.changes.until(
        () => !task.isWorking || hasNews(),
        Math.min(timeoutMs, delivery.longestWaitMs),
        delivery.signal,
      );
    } catch {
      throw new CometError('CANCELLED', `The caller stopped waiting. Task ${task.id} goes on.`);
    } finally {
      stopProgress();
    }
    const report = await task.report(delivery);
    entry.told = JSON.stringify(task.need);
    entry.fetched ||= report.status !== 'working' && isLastPage(report, from, delivery.pageSize);
    return report;
  }

  async stop(task: Task): Promise<boolean> {
    const stopped = await task.stop();
    const entry = this.#entries.get(task);
    // Which of its steps have run is still for a poll to tell.
    if (entry && task.kind === 'ask') entry.fetched ||= stopped;
    return stopped;
  }

  forget(owner: string): void {
    for (const entry of this.#of(owner)) if (!isAwaited(entry)) this.#entries.delete(entry.task);
  }

  get #all(): Entry[] {
    return [...this.#entries.values()];
  }

  #of(owner: string): Entry[] {
    return this.#all.filter((entry) => entry.owner === owner);
  }
}

function isAwaited({ task, fetched, startedAt }: Entry): boolean {
  return task.isWorking || (!fetched && Date.now() - startedAt < UNFETCHED_MS);
}

/** Returns the function that ends it. */
function sendProgress(task: Task, { onProgress }: Delivery): () => void {
  let timer: NodeJS.Timeout | undefined;
  let last = '';
  const send = (): void => {
    timer = undefined;
    const progress = task.progress();
    if (JSON.stringify(progress) !== last) onProgress?.(progress);
    last = JSON.stringify(progress);
  };
  const schedule = (): void => {
    if (onProgress) timer ??= setTimeout(send, PROGRESS_EVERY_MS);
  };
  const off = task.changes.on(schedule);
  schedule();
  return () => {
    off();
    clearTimeout(timer);
    // Else the steps of a quick answer would never be shown.
    if (timer && last) send();
  };
}
