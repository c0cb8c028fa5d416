import type { Protocol } from 'devtools-protocol';
import { readAsset } from '../base/assets.ts';
import { CometError, hasCode, ignore, messageOf } from '../base/errors.ts';
import { traced } from '../base/trace.ts';
import type { Session } from '../cdp/session.ts';
import type { Script } from './script.ts';

/** An object in a page, usually an element. As an argument of a call in the same world, it arrives as that object. */
export class Handle {
  constructor(
    readonly session: Session,
    readonly objectId: string,
  ) {}

  /** Lets the page collect the object. */
  release(): void {
    this.session.send('Runtime.releaseObject', { objectId: this.objectId }).catch(ignore);
  }
}

export type Args<F> = F extends (...args: infer A) => unknown ? A : never;
export type Returned<F> = F extends (...args: never[]) => infer R ? Awaited<R> : never;

export const WORLD_NAME = 'comet-bridge';
const CALL = 'function (name, ...args) { return this[name](...args); }';
const NEVER_RAN =
  /Cannot find (default execution )?context|Could not find object|No frame for given id|same JavaScript world/;
const INTERRUPTED = /context was destroyed|target navigated|Promise was collected|Session with given id/;

/** Runs our scripts in an isolated world of one document: they share the page's DOM and none of its globals. */
export class World {
  /** The exports of each script. An object id, unlike a context id, is never reused by a later document. */
  readonly #installed = new Map<string, Promise<string>>();

  constructor(
    readonly session: Session,
    readonly frameId: string,
    /** Its frame is the outermost of its session. */
    readonly isTop: boolean,
  ) {}

  /** Sends a script ahead of its first call. */
  preload({ bundle }: Script<unknown>): void {
    void this.#exportsOf(bundle);
  }

  async call<Api, K extends keyof Api & string>(
    script: Script<Api>,
    name: K,
    ...args: Args<Api[K]>
  ): Promise<Returned<Api[K]>> {
    return (await this.#invoke(script.bundle, name, args, true)).value;
  }

  /** Like `call`, for a function that returns an element. */
  async handle<Api, K extends keyof Api & string>(
    script: Script<Api>,
    name: K,
    ...args: Args<Api[K]>
  ): Promise<Handle | undefined> {
    const { objectId } = await this.#invoke(script.bundle, name, args, false);
    return objectId ? new Handle(this.session, objectId) : undefined;
  }

  /** A node that the browser has named, such as a closed shadow root. */
  async adopt(backendNodeId: number): Promise<Handle> {
    return this.#resolve(backendNodeId, await this.#context());
  }

  /** Like `adopt`, leaving out the nodes that are gone or out of this world's reach. */
  async adoptAll(backendNodeIds: number[]): Promise<Handle[]> {
    if (backendNodeIds.length === 0) return [];
    const context = await this.#context();
    const handles = await Promise.all(backendNodeIds.map((id) => this.#resolve(id, context).catch(ignore)));
    return handles.flatMap((handle) => (handle?.objectId ? [handle] : []));
  }

  async #resolve(backendNodeId: number, executionContextId: number): Promise<Handle> {
    const { object } = await this.session.send('DOM.resolveNode', { backendNodeId, executionContextId });
    return new Handle(this.session, object.objectId ?? '');
  }

  async #invoke(
    bundle: string,
    name: string,
    args: unknown[],
    returnByValue: boolean,
    triesLeft = 3,
  ): Promise<Protocol.Runtime.RemoteObject> {
    const installing = this.#exportsOf(bundle);
    try {
      const objectId = await installing;
      const calling = this.session.send('Runtime.callFunctionOn', {
        objectId,
        functionDeclaration: CALL,
        arguments: [name, ...args].map((value) => (value instanceof Handle ? { objectId: value.objectId } : { value })),
        returnByValue,
        awaitPromise: true,
      });
      return unwrap(await traced(() => `page ${bundle}.${name}`, calling));
    } catch (error) {
      // With a handle among the arguments, it may be the handle that is stale, and the script's state must stay.
      const stale = NEVER_RAN.test(messageOf(error)) && !args.some((value) => value instanceof Handle);
      if (stale) this.#forget(bundle, installing);
      if (stale && triesLeft > 1) return this.#invoke(bundle, name, args, returnByValue, triesLeft - 1);
      throw error;
    }
  }

  #exportsOf(bundle: string): Promise<string> {
    const known = this.#installed.get(bundle);
    if (known) return known;
    const installing = this.#install(bundle);
    this.#installed.set(bundle, installing);
    installing.catch(() => this.#forget(bundle, installing));
    return installing;
  }

  #forget(bundle: string, installing: Promise<string>): void {
    if (this.#installed.get(bundle) === installing) this.#installed.delete(bundle);
  }

  async #install(bundle: string): Promise<string> {
    return unwrap(await this.evaluate(readAsset(`${bundle}.page.js`))).objectId ?? '';
  }

  async evaluate(expression: string): Promise<Protocol.Runtime.EvaluateResponse> {
    return this.session.send('Runtime.evaluate', { contextId: await this.#context(), expression });
  }

  /** The same name gives the same world for as long as the document lives. */
  async #context(): Promise<number> {
    const world = await this.session.send('Page.createIsolatedWorld', {
      frameId: this.frameId,
      worldName: WORLD_NAME,
    });
    return world.executionContextId;
  }
}

/** Runs a script among the page's own, which can see and break it. It takes and gives plain values only. */
export class PagesOwnWorld extends World {
  override async evaluate(expression: string): Promise<Protocol.Runtime.EvaluateResponse> {
    if (this.isTop) return this.session.send('Runtime.evaluate', { expression });
    return this.session.send('Runtime.callFunctionOn', {
      objectId: await pagesOwnDocument(new World(this.session, this.frameId, false)),
      functionDeclaration: `function () { return (${expression}\n) }`,
    });
  }
}

/** The id of a world's document among the page's own scripts. Only the outermost frame's can be asked for directly. */
export async function pagesOwnDocument(world: World): Promise<string | undefined> {
  const { session, isTop } = world;
  if (isTop) return unwrap(await session.send('Runtime.evaluate', { expression: 'document' })).objectId;
  return inMainWorld(new Handle(session, unwrap(await world.evaluate('document')).objectId ?? ''));
}

/** The id of the same node among the page's own scripts. */
export async function inMainWorld({ session, objectId }: Handle, objectGroup?: string): Promise<string | undefined> {
  const { node } = await session.send('DOM.describeNode', { objectId });
  return (await session.send('DOM.resolveNode', { backendNodeId: node.backendNodeId, objectGroup })).object.objectId;
}

/** Whether a call failed only because its document, or its frame, went away. */
export function lostItsDocument(error: unknown): boolean {
  if (hasCode(error, 'FRAME_GONE')) return true;
  return hasCode(error, 'BROWSER_REFUSED') && [NEVER_RAN, INTERRUPTED].some((cause) => cause.test(messageOf(error)));
}

export function unwrap({ result, exceptionDetails }: Protocol.Runtime.EvaluateResponse): Protocol.Runtime.RemoteObject {
  if (!exceptionDetails) return result;
  const description = exceptionDetails.exception?.description ?? exceptionDetails.text;
  throw new CometError('SCRIPT_FAILED', `A script failed in the page:\n${description.split('\n    at ')[0]}`);
}
