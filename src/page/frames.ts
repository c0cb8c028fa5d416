import type { Protocol } from 'devtools-protocol';
import { ignore } from '../base/errors.ts';
import { type Changes, unlessAborted } from '../base/wait.ts';
import type { Session } from '../cdp/session.ts';
import { type Handle, World } from './world.ts';

/** How long a frame from another site, which may hang, can hold up the attach. */
const CHILD_ATTACH_MS = 1000;

/** A frame of a tab. One from another site has a session of its own. */
export class Frame {
  url = '';
  mimeType = '';
  /** Differs for each document that the frame loads. */
  documentId = '';
  /** It shows the browser's own page about a failure to load `url`. */
  hasFailed = false;

  constructor(
    readonly id: string,
    public world: World,
    private readonly findParent: () => Frame | undefined,
  ) {}

  get parent(): Frame | undefined {
    return this.findParent();
  }

  get session(): Session {
    return this.world.session;
  }
}

/** All frames of a tab, in whichever process they run. */
export class Frames {
  readonly main: Frame;
  readonly #frames = new Map<string, Frame>();
  /** Each with the id of its outermost frame. */
  readonly #sessions = new Map<Session, string>();
  readonly #following = new Set<Promise<unknown>>();

  /** `prepare` is called for the tab's session and for that of each frame from another site. */
  constructor(
    session: Session,
    id: string,
    private readonly changes: Changes,
    private readonly prepare: (session: Session, frameId: string) => Promise<unknown>,
    private readonly onWorker: (session: Session) => void,
  ) {
    this.main = new Frame(id, new World(session, id, true), () => undefined);
    this.#frames.set(id, this.main);
  }

  /** Parents come before their children. */
  get all(): Frame[] {
    const depthOf = ({ parent }: Frame): number => (parent ? depthOf(parent) + 1 : 0);
    return [...this.#frames.values()].sort((a, b) => depthOf(a) - depthOf(b));
  }

  get sessions(): Session[] {
    return [...this.#sessions.keys()];
  }

  /** Resolves once the frames of other sites that have just appeared have told of the frames in them. */
  get known(): Promise<unknown> {
    return Promise.all(this.#following);
  }

  get(id: string): Frame | undefined {
    return this.#frames.get(id);
  }

  /** The frame inside an `<iframe>` element of `parent`. */
  async inside(parent: Frame, iframe: Handle): Promise<Frame | undefined> {
    const { node } = await parent.session.send('DOM.describeNode', { objectId: iframe.objectId });
    return this.#frames.get(node.frameId ?? '');
  }

  /** The `<iframe>` element that holds a frame, in its parent's world. */
  async ownerOf({ id, parent }: Frame): Promise<Handle | undefined> {
    const owner = await parent?.session.send('DOM.getFrameOwner', { frameId: id });
    return owner && parent?.world.adopt(owner.backendNodeId);
  }

  async follow(session: Session, frameId: string): Promise<void> {
    this.#sessions.set(session, frameId);
    session.closed.addEventListener('abort', () => this.#sessions.delete(session));
    session.on('Page.frameAttached', (event) => this.#place(session, event.frameId, event.parentFrameId));
    session.on('Page.frameNavigated', ({ frame, type }) => {
      this.#update(session, frame);
      // The frames of a page that comes back from the cache are not announced again.
      if (type === 'BackForwardCacheRestore') for (const each of this.sessions) this.#survey(each).catch(ignore);
    });
    session.on('Page.navigatedWithinDocument', (event) => {
      const frame = this.#frames.get(event.frameId);
      if (frame) frame.url = event.url;
      this.changes.notify();
    });
    session.on('Page.frameDetached', (event) => {
      // A frame that moves to another process is the same frame, and the new process may have reported on it already.
      if (event.reason === 'swap' && this.#frames.get(event.frameId)?.session !== session) return;
      this.#removeChildren(event.frameId);
      if (event.reason !== 'swap') this.#frames.delete(event.frameId);
      this.changes.notify();
    });
    let children: Promise<void>[] | undefined = [];
    session.on('Target.attachedToTarget', ({ sessionId, targetInfo }) => {
      // A second session on the same target is no new frame.
      if (targetInfo.targetId === frameId) return;
      const child = session.child(sessionId);
      if (targetInfo.type === 'worker') return this.onWorker(child);
      // Only a frame that was let go of is attached anew when it loads again after a crash.
      child.closed.addEventListener('abort', () =>
        session.send('Target.detachFromTarget', { sessionId }).catch(ignore),
      );
      this.#sessions.set(child, targetInfo.targetId);
      this.#place(child, targetInfo.targetId, targetInfo.parentFrameId ?? frameId);
      const following = this.follow(child, targetInfo.targetId).catch(ignore);
      children?.push(following);
      this.#following.add(following);
      void following.then(() => this.#following.delete(following));
    });

    await Promise.all([
      session.send('Page.enable'),
      this.#survey(session),
      this.prepare(session, frameId),
      session.send('Target.setAutoAttach', {
        autoAttach: true,
        waitForDebuggerOnStart: false,
        flatten: true,
        filter: [{ type: 'iframe' }, { type: 'worker' }],
      }),
    ]);
    const present = Promise.all(children);
    children = undefined;
    await unlessAborted(present, AbortSignal.timeout(CHILD_ATTACH_MS)).catch(ignore);
  }

  async #survey(session: Session): Promise<void> {
    const visit = ({ frame, childFrames = [] }: Protocol.Page.FrameTree): void => {
      if (this.#frames.get(frame.id)?.documentId !== frame.loaderId) this.#update(session, frame);
      childFrames.forEach(visit);
    };
    visit((await session.send('Page.getFrameTree')).frameTree);
  }

  #place(session: Session, id: string, parentId = ''): Frame {
    // Processes report in any order, so a frame may be known before its parent is.
    const frame =
      this.#frames.get(id) ?? new Frame(id, this.#newWorld(session, id), () => this.#frames.get(parentId) ?? this.main);
    if (frame.session !== session) {
      this.#removeChildren(id);
      frame.world = this.#newWorld(session, id);
      frame.documentId = '';
    }
    this.#frames.set(id, frame);
    return frame;
  }

  #update(
    session: Session,
    { id, parentId, url, urlFragment = '', loaderId, unreachableUrl, mimeType }: Protocol.Page.Frame,
  ): void {
    const frame = this.#place(session, id, parentId);
    if (frame.documentId) this.#removeChildren(id);
    frame.world = this.#newWorld(session, id);
    frame.url = unreachableUrl ?? url + urlFragment;
    frame.mimeType = mimeType;
    frame.documentId = loaderId;
    frame.hasFailed = unreachableUrl !== undefined;
    this.changes.notify();
  }

  #newWorld(session: Session, id: string): World {
    return new World(session, id, this.#sessions.get(session) === id);
  }

  #removeChildren(id: string): void {
    for (const child of [...this.#frames.values()].filter(({ parent }) => parent?.id === id)) {
      this.#removeChildren(child.id);
      this.#frames.delete(child.id);
    }
  }
}
