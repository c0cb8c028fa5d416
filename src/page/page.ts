import { CometError, ignore } from '../base/errors.ts';
import { Changes, type Falsy } from '../base/wait.ts';
import type { Session } from '../cdp/session.ts';
import { Input } from './input.ts';
import { Traffic } from './traffic.ts';
import { WATCH } from './watch-script.ts';
import { lostItsDocument, World } from './world.ts';

const NAVIGATION_TIMEOUT_MS = 30_000;
/** Focus, layout and the values of fields change without a mutation. */
const LONGEST_UNCHECKED_MS = 200;

/** One attached tab. */
export class Page {
  /** Fires on navigations and requests, and when the tab goes away. */
  readonly changes = new Changes();
  readonly traffic: Traffic = new Traffic(this.changes);
  readonly world: World;
  readonly input: Input;
  readonly closed: AbortSignal;
  url = '';
  /** Differs for each document that the tab loads. */
  documentId = '';

  /** `listen` gets the page before its first event can come. */
  static async attach(session: Session, id: string, listen?: (page: Page) => void): Promise<Page> {
    const page = new Page(session, id);
    listen?.(page);
    const [{ frameTree }] = await Promise.all([
      session.send('Page.getFrameTree'),
      session.send('Page.enable'),
      session.send('Network.enable'),
      // Without this a background tab gets no frames, and loses clicks.
      session.send('Emulation.setFocusEmulationEnabled', { enabled: true }),
    ]);
    page.url ||= frameTree.frame.url + (frameTree.frame.urlFragment ?? '');
    page.documentId ||= frameTree.frame.loaderId;
    page.changes.notify();
    return page;
  }

  private constructor(
    readonly session: Session,
    readonly id: string,
  ) {
    this.closed = session.closed;
    this.world = new World(session, id);
    this.input = new Input(session);
    this.traffic.follow(session);
    this.closed.addEventListener('abort', () => this.changes.notify());

    session.on('Page.frameNavigated', ({ frame }) => {
      if (frame.parentId) return;
      this.world.forget();
      this.documentId = frame.loaderId;
      this.#moved(frame.url + (frame.urlFragment ?? ''));
    });
    session.on('Page.navigatedWithinDocument', ({ frameId, url }) => {
      if (frameId === id) this.#moved(url);
    });
  }

  /** Resolves once the new document is there, which is before it has loaded. */
  async navigate(url: string): Promise<void> {
    const before = this.documentId;
    const { errorText, loaderId } = await this.session.send('Page.navigate', { url }, NAVIGATION_TIMEOUT_MS);
    if (errorText && errorText !== 'net::ERR_HTTP_RESPONSE_CODE_FAILURE') {
      throw new CometError(
        'NAVIGATION_FAILED',
        `${url} did not load (${errorText}). Check the address and the network.`,
      );
    }
    if (loaderId) await this.changes.until(() => this.documentId !== before, NAVIGATION_TIMEOUT_MS, this.closed);
  }

  /** The first truthy value of `check`, which runs again whenever the tab changes; undefined once time is up. */
  async until<T>(
    check: () => T | Falsy | Promise<T | Falsy>,
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<T | undefined> {
    const end = performance.now() + timeoutMs;
    for (;;) {
      this.closed.throwIfAborted();
      signal?.throwIfAborted();
      const timeLeft = end - performance.now();
      // Listen first, so that no change falls between the check and the wait.
      const changed = this.#nextChange(Math.min(timeLeft, LONGEST_UNCHECKED_MS));
      try {
        const value = await check();
        if (value) return value;
      } catch (error) {
        if (!lostItsDocument(error)) throw error;
      }
      if (timeLeft <= 0) return undefined;
      await changed;
    }
  }

  #nextChange(timeoutMs: number): Promise<void> {
    return new Promise((resolve) => {
      const done = (): void => {
        off();
        clearTimeout(timer);
        resolve();
      };
      const off = this.changes.on(done);
      const timer = setTimeout(done, timeoutMs);
      this.world.call(WATCH, 'nextChange', timeoutMs).then(done, ignore);
    });
  }

  #moved(url: string): void {
    this.url = url;
    this.changes.notify();
  }
}
