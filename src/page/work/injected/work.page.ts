import { isNotedTimer } from '../../injected/timer-ids.ts';
import type { WorkApi } from '../work-script.ts';
import { afterCause, continueFrom, waitForTimersUpTo, watchInput } from './cause.ts';
import { watchDownloads } from './downloads.ts';
import { finished, startTimer } from './jobs.ts';
import { awaitsWorker, hasChannel, setPatience, watchMessages } from './messages.ts';
import { watchResponses } from './requests.ts';
import { timeToLastTimer, watchTimers } from './timers.ts';

watchInput();
watchTimers();
watchMessages();
watchResponses();
watchDownloads();

async function afterInput(): ReturnType<WorkApi['afterInput']> {
  await new Promise<void>((resolve) => afterCause(resolve));
  return finished(0);
}

async function isAtRest(ms: number, timers: number[]): Promise<boolean> {
  return (await finished(0)).isDone && timeToLastTimer(ms) === undefined && !hasChannel() && timers.every(isNotedTimer);
}

async function outlastTimers(ms: number): Promise<boolean> {
  const left = timeToLastTimer(ms);
  if (left === undefined || left > ms) return false;
  await new Promise<void>((resolve) => startTimer(resolve, Math.ceil(left) + 1));
  return true;
}

export default {
  awaitsWorker,
  outlastTimers,
  finished,
  afterInput,
  isAtRest,
  setPatience(answerMs, timerMs): void {
    setPatience(answerMs);
    waitForTimersUpTo(timerMs);
  },
  resume: () => continueFrom({ longestTimerMs: 0, hops: 2 }),
} satisfies WorkApi;
