import { Deadline } from '../../base/deadline.ts';
import { ignore } from '../../base/errors.ts';
import { timings } from '../../base/timings.ts';
import type { Frame } from '../frames.ts';
import { PagesOwnWorld, type World } from '../world.ts';
import { WORK, type WorkOutcome } from './work-script.ts';

/** One wait in the page. A longer one is made of several, so that it can be given up. */
const SLICE_MS = 500;
/** A page that is busy answers late, and one that is hung or being left does not answer. */
const ANSWER_MS = 1000;
const NO_WORK: WorkOutcome = { waited: false, isDone: true, isUnanswered: false, overdue: 0, downloadAges: [] };

type WorkState = Pick<WorkOutcome, 'waited' | 'isDone' | 'isUnanswered'>;

/** The timers, and the messages to workers, that input has set off in a tab. */
export class PageWork {
  /** As of the last look: a worker or a socket has not answered. */
  isUnanswered = false;
  /** As of the last look. */
  isDone = true;
  /** Timers of up to this delay are waited for after any input, beyond the usual ones. */
  timerMs = 0;
  /** As of the last look: when links have asked for downloads. */
  readonly downloadsAskedAt: number[] = [];
  readonly #overdue = { now: 0, excused: 0 };
  readonly #watched = new Map<Frame, { isolated: World; own: World; timerMs: number; ready: Promise<unknown> }>();

  /** The frames that have been sent input, or made ready for it, since their document loaded. */
  get frames(): Frame[] {
    for (const [frame, { isolated }] of this.#watched) if (frame.world !== isolated) this.#watched.delete(frame);
    return [...this.#watched.keys()];
  }

  /** As of the last look: a worker has let a call go unanswered since `excuse`. */
  get isOverdue(): boolean {
    return this.#overdue.now > this.#overdue.excused;
  }

  excuse(): void {
    this.#overdue.excused = this.#overdue.now;
  }

  /** Before input goes to the frame. */
  async watch(frame: Frame): Promise<void> {
    const { timerMs } = this;
    if (!this.frames.includes(frame) || this.#watched.get(frame)?.timerMs !== timerMs) {
      const own = new PagesOwnWorld(frame.session, frame.id, frame.world.isTop);
      this.#watched.set(frame, {
        isolated: frame.world,
        own,
        timerMs,
        ready: own.call(WORK, 'setPatience', timings.workerAnswer, timerMs).catch(ignore),
      });
    }
    await this.#watched.get(frame)?.ready;
  }

  /** Waits until the work is done, for half a second at most. */
  finished(timeoutMs: number, longestTimerMs?: number): Promise<WorkState> {
    const waitMs = Math.max(0, Math.min(timeoutMs, SLICE_MS));
    return this.#ask(waitMs, (own) => own.call(WORK, 'finished', waitMs, longestTimerMs));
  }

  /** Whether there is no work once the frame after the last input has been drawn. */
  async hasNoneAfterInput(): Promise<boolean> {
    return (await this.#ask(0, (own) => own.call(WORK, 'afterInput'))).isDone;
  }

  /** Whether the frame has nothing ahead of it for `ms`. False if that is not known, as before its first input. */
  async isAtRest(frame: Frame, ms: number, timers: number[]): Promise<boolean> {
    return (await this.#ownWorldOf(frame)?.call(WORK, 'isAtRest', ms, timers).catch(ignore)) === true;
  }

  async awaitsWorker(frame: Frame): Promise<boolean> {
    return (await this.#ownWorldOf(frame)?.call(WORK, 'awaitsWorker').catch(ignore)) === true;
  }

  /** Waits for the frame's present timers of up to `ms`, whatever has set them off. False if it has not waited. */
  async outlastTimers(frame: Frame, ms: number): Promise<boolean> {
    return (await this.#ownWorldOf(frame)?.call(WORK, 'outlastTimers', ms).catch(ignore)) === true;
  }

  /** After a response, which the page may take several tasks to draw. */
  resume(): void {
    for (const frame of this.frames) this.#watched.get(frame)?.own.call(WORK, 'resume').catch(ignore);
  }

  #ownWorldOf(frame: Frame): World | undefined {
    return this.frames.includes(frame) ? this.#watched.get(frame)?.own : undefined;
  }

  async #ask(waitMs: number, call: (own: World) => Promise<WorkOutcome>): Promise<WorkState> {
    const outcomes = await Promise.all(
      this.frames.map(async (frame) => {
        const own = this.#watched.get(frame)?.own;
        const answer =
          own &&
          call(own).then(
            (given) => given ?? NO_WORK,
            () => this.#forget(frame, own),
          );
        return (
          (answer && (await new Deadline("the page's timers and workers", waitMs + ANSWER_MS).race(answer))) ?? {
            ...NO_WORK,
            waited: true,
            isDone: false,
          }
        );
      }),
    );
    for (const age of outcomes.flatMap(({ downloadAges }) => downloadAges))
      this.downloadsAskedAt.push(performance.now() - age);
    this.isUnanswered = outcomes.some(({ isUnanswered }) => isUnanswered);
    this.isDone = outcomes.every(({ isDone }) => isDone);
    this.#overdue.now = outcomes.reduce((sum, { overdue }) => sum + overdue, 0);
    if (this.isDone) this.#overdue.excused = Math.min(this.#overdue.excused, this.#overdue.now);
    return { waited: outcomes.some(({ waited }) => waited), isDone: this.isDone, isUnanswered: this.isUnanswered };
  }

  /** Its document is gone, or the page has broken the script. */
  #forget(frame: Frame, own: World): WorkOutcome {
    if (this.#watched.get(frame)?.own === own) this.#watched.delete(frame);
    return NO_WORK;
  }
}
