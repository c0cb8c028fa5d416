import { ignore } from '../../base/errors.ts';
import { unlessAborted } from '../../base/wait.ts';
import type { Session } from '../../cdp/session.ts';
import type { Frame, Frames } from '../frames.ts';
import type { Traffic } from '../traffic.ts';
import { lostItsDocument, type World } from '../world.ts';
import { PageDocument, type RefCounter } from './document.ts';
import { revealClosedRoots, revealFrames, revealListeners, revealSheets } from './reveal.ts';

const FIRST_ANSWER_MS = 2000;
const FRAME_WORK_MS = 5000;

/** The documents of a tab. One in another process may hang or crash, and is then left out. */
export class Documents {
  readonly #documents = new WeakMap<World, PageDocument>();
  /** Sessions that owe us an answer which we no longer wait for. */
  readonly #stalled = new WeakSet<Session>();
  /** Searches that begin together share one preparation. */
  #justBegun: Promise<void> | undefined;
  /** The main document, if its last preparation found nothing new. The key is whether that looked for listeners. */
  readonly #unchanged = new Map<boolean, PageDocument | undefined>();

  constructor(
    private readonly frames: Frames,
    private readonly traffic: Traffic,
    private readonly counter: RefCounter,
  ) {}

  get main(): PageDocument {
    return this.of(this.frames.main);
  }

  get all(): PageDocument[] {
    return this.frames.all.map((frame) => this.of(frame));
  }

  get someAreStalled(): boolean {
    return this.frames.all.some(({ session }) => this.#stalled.has(session));
  }

  of(frame: Frame): PageDocument {
    const document = this.#documents.get(frame.world) ?? new PageDocument(frame, this.counter);
    this.#documents.set(frame.world, document);
    return document;
  }

  /**
   * Runs a reading or a search after `prepare`. Most pages have nothing new to tell, so there the work goes out in the same
   * round trip, and is done again if there was something after all.
   */
  async informed<T>(listeners: boolean, work: () => Promise<T>): Promise<T> {
    const [{ main }, before] = [this, this.#version];
    const preparing = this.prepare(listeners);
    const early = this.#unchanged.get(listeners) === main ? work() : undefined;
    early?.catch(ignore);
    await preparing;
    const isSame = this.#version === before && this.main === main && !this.someAreStalled;
    this.#unchanged.set(listeners, isSame ? main : undefined);
    return (isSame && early) || work();
  }

  get #version(): string {
    return this.all.map(({ frame, timesTold }) => frame.documentId + timesTold).join();
  }

  /** Tells page code what only the browser knows. */
  prepare(listeners: boolean): Promise<void> {
    if (listeners) return this.#prepare(true);
    queueMicrotask(() => {
      this.#justBegun = undefined;
    });
    this.#justBegun ??= this.#prepare(false);
    return this.#justBegun;
  }

  async #prepare(listeners: boolean): Promise<void> {
    const { all } = this;
    const prepareProcess = async (session: Session): Promise<void> => {
      const documents = all.filter(({ frame }) => frame.session === session);
      await Promise.all([
        revealClosedRoots(session, documents),
        ...documents.map((document) => revealFrames(document, this.frames)),
        ...documents.map((document) => revealSheets(document, this.traffic)),
        ...(listeners ? documents.map(revealListeners) : []),
      ]);
    };
    const sessions = [...new Set(all.map(({ frame }) => frame.session))];
    await Promise.all(
      sessions.map(async (session) => {
        if (session === this.frames.main.session) return prepareProcess(session);
        await this.#unlessStalled(session, FIRST_ANSWER_MS, () => session.send('Runtime.getIsolateId'));
        await this.#unlessStalled(session, FRAME_WORK_MS, () => prepareProcess(session));
      }),
    );
  }

  /** The result of `work` in a child frame; undefined if that frame is gone or does not answer. */
  async inFrame<T>(frameId: string, work: (document: PageDocument) => Promise<T>): Promise<T | undefined> {
    const frame = this.frames.get(frameId);
    return frame && this.#unlessStalled(frame.session, FRAME_WORK_MS, () => work(this.of(frame)));
  }

  async #unlessStalled<T>(session: Session, timeoutMs: number, work: () => Promise<T>): Promise<T | undefined> {
    if (this.#stalled.has(session)) return undefined;
    const working = work();
    const deadline = AbortSignal.timeout(timeoutMs);
    try {
      return await (session === this.frames.main.session ? working : unlessAborted(working, deadline));
    } catch (error) {
      if (error === deadline.reason) {
        this.#stalled.add(session);
        working.finally(() => this.#stalled.delete(session)).catch(ignore);
      } else if (!lostItsDocument(error)) throw error;
      return undefined;
    }
  }
}
