import { Deadline } from '../base/deadline.ts';
import { ignore } from '../base/errors.ts';
import { isBackground } from './background.ts';
import type { Frame } from './frames.ts';
import type { Page } from './page.ts';
import type { Request } from './request.ts';
import { WATCH, type WatchApi } from './watch-script.ts';
import { type Handle, lostItsDocument } from './world.ts';

const RECHECK_MS = 100;
const FRAME_PATIENCE_MS = 1000;
const MOST_FRAMES_TO_SETTLE = 4;
/** A script that has come this lately may not have drawn its part of the page yet. */
const CODE_STARTS_MS = 3000;

/** How the page stood once it had drawn a frame. */
export interface Drawn {
  /** Elements came or went on the way there. */
  changed: boolean;
  /** It is known to have had no timer or message of an input's left. */
  hadNoWork?: boolean;
}

/** What keeps a page from being idle. */
export interface BusyReasons {
  requests: Request[];
  isNavigating: boolean;
  /** A worker or a socket has not answered what an input sent it. */
  isUnanswered: boolean;
  /** Where the document changed last, if that was too recent. */
  changing?: string;
  /** Open, but taken for connections that never end. */
  background: Request[];
}

/** Waits until network and DOM have both been quiet for `idleMs`. `actedAt` is the time of the last input. */
export async function awaitIdle(
  page: Page,
  { idleMs, timeoutMs, actedAt }: { idleMs: number; timeoutMs: number; actedAt: number },
  signal?: AbortSignal,
): Promise<BusyReasons & { isIdle: boolean }> {
  const start = performance.now();
  const { traffic } = page;
  for (;;) {
    const [mutations, { isUnanswered }] = await Promise.all([
      Promise.all(page.frames.all.map(lastMutationIn)),
      page.work.finished(0),
    ]);
    page.closed.throwIfAborted();
    const now = performance.now();
    const matters = (request: Request): boolean => !isBackground(request, traffic.recent, actedAt, now);
    const requests = traffic.open.filter(matters);
    const lastEnd = Math.max(
      start,
      ...traffic.recent
        .filter((request) => (request.endedAt ?? 0) > now - idleMs && matters(request))
        .map((request) => request.endedAt ?? 0),
    );
    const latest = mutations.reduce((one, other) => (other.quietMs < one.quietMs ? other : one));
    const isNavigating = mutations.some((mutation) => mutation.isParsing);

    const quietMs = requests.length > 0 || isNavigating || isUnanswered ? -1 : Math.min(latest.quietMs, now - lastEnd);
    const timeLeft = start + timeoutMs - now;
    if (quietMs >= idleMs || timeLeft <= 0) {
      const background = traffic.open.filter(
        (request) => !matters(request) && (request.type === 'Fetch' || request.type === 'XHR'),
      );
      const changing = latest.quietMs < idleMs ? latest.what || undefined : undefined;
      return { isIdle: quietMs >= idleMs, requests, isNavigating, isUnanswered, changing, background };
    }
    await page.changes.until(
      () => page.closed.aborted,
      new Deadline("the page's requests", Math.min(timeLeft, quietMs < 0 ? RECHECK_MS : idleMs - quietMs), signal),
    );
  }
}

/**
 * Whether the page shows the result of the last input in these elements, so that nobody need wait for it to go idle: they
 * have changed, and nothing is pending that could change them again within `ms`.
 */
export async function showsResult(page: Page, elements: Handle[], ms: number): Promise<boolean> {
  const { traffic, frames, work } = page;
  // Streams and long polls count too, since the rest of a result may come over them.
  const isCalm = (): boolean =>
    !page.isNavigating && !traffic.hasSocket && traffic.open.every(({ type }) => type === 'Image' || type === 'Font');
  const lastRequest = traffic.recent.at(-1);
  if (!isCalm() || !(await page.world.call(WATCH, 'showsNews', ...elements))) return false;
  // Most timers are a tooltip's or a debounce's, and show that by running without any effect.
  if (await work.outlastTimers(frames.main, ms)) {
    if (!(await page.world.call(WATCH, 'hasStayedStill')) || traffic.recent.at(-1) !== lastRequest) return false;
  }
  const signs = await Promise.all([
    page.world.call(WATCH, 'takeOthersTimers').then((timers) => work.isAtRest(frames.main, ms, timers)),
    // A frame may be at work on the rest of it, with timers that nobody watches.
    ...frames.all.filter(({ parent }) => parent).map(({ world }) => world.call(WATCH, 'standsApart')),
  ]);
  return signs.every(Boolean) && isCalm();
}

/** Right after an input, for `settle`. `changed` is the page's own wait for the frame, beside which its work is asked for. */
export function drawnAfterInput(page: Page, changed: Promise<boolean>): Promise<Drawn> {
  const drawn = Promise.all([changed.catch(asChange), page.work.hasNoneAfterInput()]).then(([changed, hadNoWork]) => ({
    changed,
    hadNoWork,
  }));
  drawn.catch(ignore);
  return drawn;
}

/**
 * Waits for what an input has set off: a navigation, requests, timers, work in workers, and the drawing of their
 * results. With none of them it takes one frame. Gives the requests that are still open when the time is up.
 */
export async function settle(
  page: Page,
  { actedAt, drawn }: { actedAt: number; drawn?: Promise<Drawn> },
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Request[]> {
  const end = performance.now() + timeoutMs;
  const { traffic } = page;
  const pending = (): Request[] =>
    traffic.open.filter(
      (request) =>
        request.startedAt >= actedAt &&
        !['Image', 'Font'].includes(request.type ?? '') &&
        !isBackground(request, traffic.recent, actedAt),
    );
  const isCalm = (): boolean => !page.isNavigating && pending().length === 0;

  const nextFrame = async (): Promise<Drawn> => ({
    changed: await page.world.call(WATCH, 'afterFrame').catch(asChange),
  });
  for (let restless = 0, first = drawn; ; first = undefined) {
    // Our calls would be held up until a new document is there.
    const frame: Drawn | undefined = page.isNavigating
      ? { changed: true }
      : await new Deadline('the next frame', FRAME_PATIENCE_MS).race(first ?? nextFrame());
    // With no work left, only a response can have begun more since then.
    const hasRequested = traffic.recent.some(({ startedAt }) => startedAt >= actedAt);
    if (frame?.hadNoWork && !frame.changed && !hasRequested && isCalm()) return [];
    const work = page.isNavigating ? undefined : await page.work.finished(end - performance.now());
    const isDrawn = !(frame?.changed || work?.waited) || ++restless >= MOST_FRAMES_TO_SETTLE;
    if (isCalm() && work?.isDone && isDrawn) return [];
    signal?.throwIfAborted();
    const hadRequests = !isCalm();
    while (!isCalm() && performance.now() < end) {
      page.closed.throwIfAborted();
      await page.changes.until(
        isCalm,
        new Deadline("the page's requests", Math.min(end - performance.now(), RECHECK_MS), signal),
      );
    }
    if (performance.now() >= end) return pending();
    if (hadRequests) page.work.resume();
  }
}

function asChange(error: unknown): true {
  if (lostItsDocument(error)) return true;
  throw error;
}

/** A frame that is between documents, or does not answer, is not quiet. */
async function lastMutationIn({ world }: Frame): Promise<ReturnType<WatchApi['lastMutation']>> {
  const mutation = await new Deadline("the page's last change", FRAME_PATIENCE_MS).race(
    world.call(WATCH, 'lastMutation').catch(ignore),
  );
  return mutation ?? { quietMs: 0, what: 'a frame that does not answer', isParsing: false };
}

/** Whether a page is still putting itself together, or waits for a worker's answer. */
export async function isStillLoading(page: Page): Promise<boolean> {
  if (page.isLoading(page.id) || (await page.work.finished(0)).isUnanswered) return true;
  const now = performance.now();
  const isCode = ({ type, state, endedAt = now, sent }: Request): boolean =>
    type === 'Script' && (state === 'finished' || sent.loaderId !== '') && now - endedAt < CODE_STARTS_MS;
  if (page.traffic.recent.some(isCode)) return true;
  // An application that has had no input yet may fetch one thing after another before it draws anything.
  const arrival = page.traffic.recent.findLast(({ type, sent }) => type === 'Document' && sent.frameId === page.id);
  const isUntouched = page.inputEndedAt < (arrival?.endedAt ?? Number.POSITIVE_INFINITY);
  const isFirstData = (request: Request): boolean =>
    now - (request.endedAt ?? Number.NEGATIVE_INFINITY) < CODE_STARTS_MS &&
    !isBackground(request, page.traffic.recent, 0, now);
  if (isUntouched && page.traffic.recent.some(isFirstData)) return true;
  const signs = Promise.all([
    page.world.call(WATCH, 'showsLoading').catch(() => false),
    page.work.awaitsWorker(page.frames.main),
  ]);
  // One that is too busy to answer is not done either.
  return (
    (await new Deadline('whether the page shows that it loads', FRAME_PATIENCE_MS).race(signs))?.includes(true) ?? true
  );
}
