import { CometError } from '../base/errors.ts';
import { notYours } from '../ownership/identity.ts';
import type { Ask } from '../perplexity/ask.ts';
import type { Perplexity } from '../perplexity/perplexity.ts';
import type { Report } from '../perplexity/report.ts';
import { describeNeed, isLastPage, wordQuestions } from './report-text.ts';
import type { Delivery } from './tool.ts';

/** An answer lives in the daemon's memory, which therefore stays this long for one that nobody has fetched. */
const UNFETCHED_MS = 12 * 60 * 60_000;
const PROGRESS_EVERY_MS = 40;

interface Handling {
  requestId?: string;
  startedAt: number;
  fetched: boolean;
  /** The need that a reply has already told of. */
  told?: string;
}

/** Work that outlives the call that began it: finding it again, and waiting for it. */
export class Tasks {
  readonly #handling = new WeakMap<Ask, Handling>();

  constructor(private readonly perplexity: Perplexity) {}

  get hasWork(): boolean {
    return this.perplexity.asks.some(({ ask }) => {
      const { fetched, startedAt } = this.#handlingOf(ask);
      return ask.isWorking || (!fetched && Date.now() - startedAt < UNFETCHED_MS);
    });
  }

  /** Oldest first. */
  of(owner: string): Ask[] {
    return this.perplexity.asks.filter((task) => task.owner === owner).map(({ ask }) => ask);
  }

  find(caller: string, id: string): Ask {
    const task = this.perplexity.asks.find(({ ask }) => ask.id === id.trim());
    if (!task) throw new CometError('TASK_NOT_FOUND', `No task found with ID: ${id}`);
    if (task.owner !== caller) throw notYours(`task ${task.ask.id}`, task.owner, caller);
    return task.ask;
  }

  /** The task that an earlier call with this `requestId` began. */
  repeated(owner: string, requestId: string | undefined): Ask | undefined {
    return requestId ? this.of(owner).find((ask) => this.#handlingOf(ask).requestId === requestId) : undefined;
  }

  begin(owner: string, requestId: string | undefined, start: () => Ask): Ask {
    const ask = this.repeated(owner, requestId) ?? start();
    this.#handlingOf(ask).requestId = requestId;
    return ask;
  }

  /** Waits for the end, or for something new that only the caller or the user can give. The reply begins at `from`. */
  async wait(ask: Ask, timeoutMs: number, delivery: Delivery, from = 0): Promise<Report> {
    const handling = this.#handlingOf(ask);
    const hasNews = (): boolean => !delivery.showsProgress && !!ask.need && JSON.stringify(ask.need) !== handling.told;
    const stopProgress = sendProgress(ask, delivery);
    try {
      await ask.changes.until(
        () => !ask.isWorking || hasNews(),
        Math.min(timeoutMs, delivery.longestWaitMs),
        delivery.signal,
      );
    } catch {
      throw new CometError('CANCELLED', `The caller stopped waiting. Task ${ask.id} goes on.`);
    } finally {
      stopProgress();
    }
    if (delivery.wantsData) await ask.awaitRelated();
    handling.told = JSON.stringify(ask.need);
    const report = ask.report();
    handling.fetched ||= !ask.isWorking && isLastPage(report, from, delivery.pageSize);
    return report;
  }

  async stop(ask: Ask): Promise<boolean> {
    const stopped = await ask.stop();
    this.#handlingOf(ask).fetched ||= stopped;
    return stopped;
  }

  #handlingOf(ask: Ask): Handling {
    const handling = this.#handling.get(ask) ?? { startedAt: Date.now(), fetched: false };
    this.#handling.set(ask, handling);
    return handling;
  }
}

/** Returns the function that ends it. */
function sendProgress(ask: Ask, { onProgress }: Delivery): () => void {
  let timer: NodeJS.Timeout | undefined;
  let last = '';
  const send = (): void => {
    timer = undefined;
    const { steps, currentStep = '', browsingUrl, partialAnswer, waitingFor } = ask.report();
    const current = browsingUrl && !currentStep.includes(browsingUrl) ? `${currentStep} (${browsingUrl})` : currentStep;
    const notice = waitingFor && describeNeed(waitingFor, 'cli');
    const form = waitingFor?.kind === 'answers' ? { taskId: ask.id, ...wordQuestions(waitingFor) } : undefined;
    const progress = { steps, current, draft: partialAnswer, notice, form };
    if (JSON.stringify(progress) !== last) onProgress?.(progress);
    last = JSON.stringify(progress);
  };
  const schedule = (): void => {
    if (onProgress) timer ??= setTimeout(send, PROGRESS_EVERY_MS);
  };
  const off = ask.changes.on(schedule);
  schedule();
  return () => {
    off();
    clearTimeout(timer);
    // Else the steps of a quick answer would never be shown.
    if (timer && last) send();
  };
}
