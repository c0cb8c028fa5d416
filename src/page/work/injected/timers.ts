import { noteTimer } from '../../injected/timer-ids.ts';
import { continueFrom, currentCause, LONGEST_TIMER_MS, runUnrelated } from './cause.ts';
import { begin, end, type Job, startTimer, wrap } from './jobs.ts';
import { noticeAnswer } from './messages.ts';

/** A longer chain of callbacks is an animation or a poll. */
const MOST_HOPS = 3;
/** A page that is never idle or never drawn does not get these callbacks, and a timer can be cleared unseen. */
const LATEST_MS = 1000;

interface Timer {
  delayMs: number;
  /** Endless for an interval. */
  endsAt: number;
}

/** For each kind of callback, those that are yet to run, whatever has set them off. */
const waiting: Map<unknown, Timer>[] = [];

/** How long until all timers with a delay of up to `ms` have run. Undefined if there are none. */
export function timeToLastTimer(ms: number): number | undefined {
  const short = waiting.flatMap((timers) => [...timers.values()].filter(({ delayMs }) => delayMs <= ms));
  return short.length > 0
    ? short.reduce((last, { endsAt }) => Math.max(last, endsAt), 0) - performance.now()
    : undefined;
}

/** Counts the timers, frame callbacks and idle callbacks that an input sets off as work. */
export function watchTimers(): void {
  watch(['setTimeout', 'setInterval'], ['clearTimeout', 'clearInterval']);
  watch(['requestAnimationFrame'], ['cancelAnimationFrame']);
  watch(['requestIdleCallback'], ['cancelIdleCallback']);
}

/** Of an interval only the first call counts: some libraries debounce with one. */
function watch(starters: string[], stoppers: string[]): void {
  const jobs = new Map<unknown, Job>();
  const timers = new Map<unknown, Timer>();
  waiting.push(timers);
  const forget = (id: unknown): boolean => {
    end(jobs.get(id));
    return jobs.delete(id);
  };
  for (const name of starters) {
    wrap(window, name, (call, args) => {
      const [callback, ...rest] = args;
      if (typeof callback !== 'function') return call(args);
      noticeAnswer();
      const cause = currentCause();
      const delayMs = Number(rest[0]) || 0;
      const id = call([
        function (this: unknown, ...given: unknown[]): unknown {
          if (name !== 'setInterval') timers.delete(id);
          const run = (): unknown => callback.apply(this, given);
          if (!cause || !forget(id)) return runUnrelated(run);
          const longestTimerMs = Math.max(cause.longestTimerMs - delayMs, LONGEST_TIMER_MS.other);
          continueFrom({ longestTimerMs, hops: cause.hops + 1 });
          return run();
        },
        ...rest,
      ]);
      timers.set(id, {
        delayMs,
        endsAt: name === 'setInterval' ? Number.POSITIVE_INFINITY : performance.now() + delayMs,
      });
      if (name.startsWith('set')) noteTimer(Number(id));
      if (cause && cause.hops < MOST_HOPS && delayMs <= cause.longestTimerMs) {
        jobs.set(id, begin({ delayMs }));
        startTimer(() => forget(id), delayMs + LATEST_MS);
      }
      return id;
    });
  }
  for (const name of stoppers) {
    wrap(window, name, (call, args) => {
      timers.delete(args[0]);
      forget(args[0]);
      return call(args);
    });
  }
}
