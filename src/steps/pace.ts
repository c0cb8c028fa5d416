import { setTimeout as delay } from 'node:timers/promises';
import { ignore } from '../base/errors.ts';
import { timings } from '../base/timings.ts';
import { unlessAborted } from '../base/wait.ts';
import { ACT } from '../page/acting/act.ts';
import { settle } from '../page/idle.ts';
import { WATCH } from '../page/watch-script.ts';
import type { World } from '../page/world.ts';
import type { StepContext } from './context.ts';

/** How long a page gets to finish what one input has set off, before the next is sent. */
export const DIGEST_MS = 15_000;
/** And a worker that is known to answer, since its late answer may undo the next input. */
const WORKER_MS = timings.workerAnswer + 5000;

const painted = new WeakSet<World>();

/** Before a step's first input. The call before may have replied while the page was still at work. */
export async function awaitTurn(context: StepContext): Promise<void> {
  const { page, tab } = context;
  const { world } = page;
  world.preload(ACT);
  if (!painted.has(world)) await world.call(WATCH, 'firstPaint').catch(ignore);
  painted.add(world);
  const isOpen = page.traffic.open.some(({ startedAt }) => startedAt >= tab.actedAt);
  // An open request alone holds nothing up, since this input may be meant to stop it.
  if (page.entries.mayExist && isOpen) await digest(context, tab.actedAt);
  else if ((!page.work.isDone || page.work.isOverdue) && (await awaitWork(context)))
    await digest(context, performance.now());
  await pause(context, page.inputEndedAt + context.pace - performance.now());
}

/** Waits for what the page has begun since then. Unlike the wait after a step, it costs no frame if there is nothing. */
export async function digest(context: StepContext, since: number, patienceMs = DIGEST_MS): Promise<void> {
  const { page, signal } = context;
  await context.untimed(patienceMs, () =>
    settle(page, { actedAt: since, drawn: Promise.resolve({ changed: false }) }, patienceMs, signal),
  );
  if (patienceMs === DIGEST_MS && page.work.isUnanswered) await awaitWork(context);
}

/** Like `digest`, for timers and workers alone. True if there were any. */
export function awaitWork(context: StepContext, longestTimerMs?: number): Promise<boolean> {
  const end = performance.now() + WORKER_MS;
  return context.untimed(WORKER_MS, async () => {
    const next = (): ReturnType<typeof context.page.work.finished> =>
      context.page.work.finished(end - performance.now(), longestTimerMs);
    const first = await next();
    for (let { isDone } = first; !isDone && performance.now() < end && !context.page.isNavigating; )
      ({ isDone } = await next());
    return first.waited;
  });
}

export async function pause(context: StepContext, ms: number): Promise<void> {
  if (ms > 0) await context.untimed(ms, () => unlessAborted(delay(Math.ceil(ms)), context.signal));
}
