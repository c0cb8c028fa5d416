import { noteTimer } from '../../injected/timer-ids.ts';
import type { WorkOutcome } from '../work-script.ts';
import { takeDownloadAges } from './downloads.ts';

/** Something that the page has put off until later. */
export interface Job {
  /** For a timer. */
  delayMs?: number;
  isMessage?: boolean;
}

/** Taken before they are wrapped. */
const setTimer = setTimeout.bind(window);
export const stopTimer: (id: number) => void = clearTimeout.bind(window);
const requestFrame = requestAnimationFrame.bind(window);

/** A frame that is out of sight may be drawn rarely, or never. */
const FRAME_PATIENCE_MS = 100;

/** The ids of the calls that `WorkOutcome.overdue` counts. */
export const overdueCalls: Set<unknown> = new Set();

const jobs = new Set<Job>();
const waiting = new Set<() => void>();

export function startTimer(callback: () => void, ms?: number): number {
  return noteTimer(setTimer(callback, ms));
}

export function begin(job: Job): Job {
  jobs.add(job);
  return job;
}

export function end(job: Job | undefined): void {
  // In a later task, since what the job's callback has queued as microtasks may begin more.
  if (job && jobs.delete(job)) for (const check of waiting) startTimer(check);
}

export function afterNextFrame(callback: () => void): void {
  const timer = startTimer(callback, FRAME_PATIENCE_MS);
  requestFrame(() => {
    stopTimer(timer);
    startTimer(callback);
  });
}

/** `async`, so that the result is the browser's own kind of promise where the page has replaced `Promise`. */
export async function finished(timeoutMs: number, longestTimerMs?: number): Promise<WorkOutcome> {
  const left = (): Job[] => [...jobs].filter(({ delayMs = 0 }) => delayMs <= (longestTimerMs ?? delayMs));
  const waited = left().length > 0;
  if (waited && timeoutMs > 0) {
    await new Promise<void>((resolve) => {
      const done = (): void => {
        waiting.delete(check);
        stopTimer(timer);
        resolve();
      };
      const check = (): void => (left().length === 0 ? done() : undefined);
      const timer = startTimer(done, timeoutMs);
      waiting.add(check);
    });
  }
  return {
    waited,
    isDone: left().length === 0,
    isUnanswered: left().some(({ isMessage }) => isMessage),
    overdue: overdueCalls.size,
    downloadAges: takeDownloadAges(),
  };
}

/** Calls `around` in place of a method. A proxy keeps the method's name, and still prints as native code. */
export function wrap<Self>(
  owner: object,
  name: string,
  around: (call: (args: unknown[]) => unknown, args: unknown[], self: Self) => unknown,
): void {
  const apply = (method: () => unknown, self: Self, args: unknown[]): unknown =>
    around((given) => Reflect.apply(method, self, given), args, self);
  const method = Reflect.get(owner, name);
  if (typeof method === 'function') Reflect.set(owner, name, new Proxy(method, { apply }));
}
