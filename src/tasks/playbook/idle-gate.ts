import { Deadline } from '../../base/deadline.ts';
import { CometError, ignore } from '../../base/errors.ts';
import type { Tab } from '../../ownership/tab.ts';
import { awaitIdle, showsResult } from '../../page/idle.ts';
import type { Request } from '../../page/request.ts';
import { WATCH } from '../../page/watch-script.ts';
import { describeRequests } from '../../steps/busy-reasons.ts';
import { StepFailure } from '../../steps/failure.ts';

/** A page may wait a moment after an input before it asks its server. */
const QUIET_MS = { afterInput: 500, least: 150 };
const TIMEOUT_MS = 10_000;
const LOOK_MS = 1000;
/** A request open for longer counts as hanging. A younger one may just be a page that polls. */
const HANGING_MS = 1000;
const DATA = ['Document', 'XHR', 'Fetch'];

/**
 * Holds a playbook's read back until the page has finished loading after the last input, so that it reads nothing
 * stale. It goes on at once where what is read shows the input's result, and else waits for the page to go idle.
 */
export class IdleGate {
  /** For each tab, the time of the last input after which it went idle, or showed what the playbook waited for. */
  readonly #idleAfter = new WeakMap<Tab, number>();
  readonly #confirmedAfter = new WeakMap<Tab, number>();
  /** For each tab, the target that was last seen to show the result of an input, and that input's time. */
  readonly #shown = new WeakMap<Tab, { target: string; actedAt: number }>();

  constructor(private readonly signal: AbortSignal) {}

  /** Before a step that may change the page. Nothing waits for it: should it come too late, there is no sign to go by. */
  expectInput({ page }: Tab): void {
    for (const { world } of page.frames.all) world.call(WATCH, 'expectInput').catch(ignore);
  }

  /** Whether something has shown the result of the last input. */
  hasSeenResult(tab: Tab): boolean {
    return this.#shown.get(tab)?.actedAt === tab.actedAt;
  }

  /** `target` is what is about to be read, if that is not the whole page. */
  async wait(tab: Tab, { target, timeout = 0 }: { target?: string; timeout?: number } = {}): Promise<void> {
    await tab.writes.decided(this.signal);
    const { actedAt } = tab;
    if (this.#idleAfter.get(tab) === actedAt || (target && (await this.#showsResult(tab, target)))) return;
    // A busy page takes an input long after it was sent.
    const takenAt = Math.max(actedAt, tab.page.inputEndedAt);
    const idleMs = Math.max(QUIET_MS.least, QUIET_MS.afterInput - (performance.now() - takenAt));
    const { requests } = await tab.look((page) =>
      awaitIdle(page, { idleMs, timeoutMs: Math.max(timeout, TIMEOUT_MS), actedAt }, this.signal),
    );
    const hanging = dataSince(actedAt, requests).filter(({ startedAt }) => performance.now() - startedAt > HANGING_MS);
    if (hanging.length > 0 && this.#confirmedAfter.get(tab) !== actedAt)
      throw new CometError(
        'EXPECT_FAILED',
        `The page is still loading, so what it shows may be old. Raise the timeout, or put a wait step for the content first.\n${describeRequests(hanging)}`,
      );
    this.#idleAfter.set(tab, actedAt);
  }

  /** The playbook has found what it waited for, so a request that stays open is no failure. */
  confirm(tab: Tab): void {
    this.#confirmedAfter.set(tab, tab.actedAt);
  }

  /** One look only: a change that comes after the input's own work has an unknown cause, and more may follow it. */
  async #showsResult(tab: Tab, target: string): Promise<boolean> {
    if (this.hasSeenResult(tab) && this.#shown.get(tab)?.target === target) return true;
    const { actedAt } = tab;
    const look = tab.look(async (page) => {
      const elements = await tab.reader.findAll(target);
      const handles = elements.map(({ handle }) => handle);
      try {
        return elements.every(({ frame }) => !frame.parent) && (await showsResult(page, handles, QUIET_MS.afterInput));
      } finally {
        for (const handle of handles) handle.release();
      }
    });
    // What is wrong with the target or the page is for the step itself to say.
    const isShown = await new Deadline("the last input's result", LOOK_MS, this.signal).race(look.catch(ignore));
    if (isShown) this.#shown.set(tab, { target, actedAt });
    return isShown === true;
  }
}

/** Throws if an input since then has led to a server's error page. A form that is turned down is none. */
export function checkArrival({ page }: Tab, since: number): void {
  const arrival = dataSince(since, page.traffic.recent).findLast(
    ({ type, sent }) => type === 'Document' && sent.frameId === page.id,
  );
  if (arrival && isBroken(arrival)) throw httpFailure(arrival);
}

/** Throws if the page's own site has failed to answer since then. */
export function checkAnswers({ page, url }: Tab, since: number): void {
  const unanswered = dataSince(since, page.traffic.recent).find(
    (request) =>
      request.url.startsWith(`${new URL(url).origin}/`) &&
      (isBroken(request) || (request.type === 'Document' ? Number(request.status) >= 400 : request.status === 401)),
  );
  if (unanswered) throw httpFailure(unanswered);
}

function dataSince(since: number, requests: Request[]): Request[] {
  return requests.filter(({ startedAt, type = '' }) => startedAt >= since && DATA.includes(type));
}

function isBroken({ state, status = 0 }: Request): boolean {
  return status >= 500 || status === 429 || (state === 'failed' && status === 0);
}

function httpFailure({ status, failure }: Request): StepFailure {
  const message = status ? `The site replied with HTTP ${status}.` : `The site did not answer (${failure}).`;
  return new StepFailure({ code: 'NAVIGATION_FAILED', message }, true);
}
