import type { Script } from '../script.ts';

export interface WorkOutcome {
  /** There was work to wait for. */
  waited: boolean;
  isDone: boolean;
  /** Some of what is left is a message that has had no answer. */
  isUnanswered: boolean;
  /** The calls that a worker which answers by id has left unanswered for so long that they are no longer waited for. */
  overdue: number;
  /** For each download that a link has asked for since the last outcome, how many ms ago. */
  downloadAges: number[];
}

export interface WorkApi {
  /** How long such a call is waited for, and up to which delay any input's timers are. */
  setPatience(answerMs: number, timerMs: number): void;
  /** Resolves once the work that input has set off is done, or time is up. Longer timers are not waited for. */
  finished(timeoutMs: number, longestTimerMs?: number): Promise<WorkOutcome>;
  /** How the work stands once the frame after the last input has been drawn. */
  afterInput(): Promise<WorkOutcome>;
  /**
   * There is no work, no other timer of up to `ms`, and no worker or socket that has been sent anything. None of `timers`,
   * the ids that the page has used, was set unseen.
   */
  isAtRest(ms: number, timers: number[]): Promise<boolean>;
  /** A worker that answers calls owes the page an answer, whether or not an input has set that call off. */
  awaitsWorker(): boolean;
  /** Waits until the present timers of up to `ms` have run. False at once if there are none, or one is an interval. */
  outlastTimers(ms: number): Promise<boolean>;
  /** Counts what the page does until its next frame as work, such as the drawing of a response. */
  resume(): void;
}

/** The one script that runs among the page's own, since timers and messages cannot be seen from an isolated world. */
export const WORK: Script<WorkApi> = { bundle: 'work' };
