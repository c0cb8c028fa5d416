import type { Protocol } from 'devtools-protocol';
import { readAsset } from '../base/assets.ts';
import { CometError, hasCode, messageOf } from '../base/errors.ts';
import type { Session } from '../cdp/session.ts';
import type { Script } from './script.ts';

type Args<F> = F extends (...args: infer A) => unknown ? A : never;
type Returned<F> = F extends (...args: never[]) => infer R ? Awaited<R> : never;

const CALL = 'function (name, ...args) { return this[name](...args); }';
const NEVER_RAN = /Cannot find context|Could not find object|No frame for given id/;
const INTERRUPTED = /context was destroyed|target navigated|Promise was collected/;

/** Runs our scripts in an isolated world of one frame: they share the page's DOM and none of its globals. */
export class World {
  /** The exports of each script in the present document. An object id, unlike a context id, is never reused. */
  readonly #installed = new Map<string, Promise<string>>();

  constructor(
    readonly session: Session,
    readonly frameId: string,
  ) {}

  async call<Api, K extends keyof Api & string>(
    script: Script<Api>,
    name: K,
    ...args: Args<Api[K]>
  ): Promise<Returned<Api[K]>> {
    return (await this.#invoke(script.bundle, name, args, true)).value;
  }

  /** Like `call`, for a function that returns an element: gives its object id. */
  async handle<Api, K extends keyof Api & string>(
    script: Script<Api>,
    name: K,
    ...args: Args<Api[K]>
  ): Promise<string | undefined> {
    return (await this.#invoke(script.bundle, name, args, false)).objectId;
  }

  /** The frame has a new document. */
  forget(): void {
    this.#installed.clear();
  }

  async #invoke(
    bundle: string,
    name: string,
    args: unknown[],
    returnByValue: boolean,
    triesLeft = 3,
  ): Promise<Protocol.Runtime.RemoteObject> {
    const installing = this.#installed.get(bundle) ?? this.#install(bundle);
    this.#installed.set(bundle, installing);
    try {
      return unwrap(
        await this.session.send('Runtime.callFunctionOn', {
          objectId: await installing,
          functionDeclaration: CALL,
          arguments: [name, ...args].map((value) => ({ value })),
          returnByValue,
          awaitPromise: true,
        }),
      );
    } catch (error) {
      const stale = NEVER_RAN.test(messageOf(error));
      const failedToInstall = await installing.then(
        () => false,
        () => true,
      );
      if ((stale || failedToInstall) && this.#installed.get(bundle) === installing) this.#installed.delete(bundle);
      if (stale && triesLeft > 1) return this.#invoke(bundle, name, args, returnByValue, triesLeft - 1);
      throw error;
    }
  }

  async #install(bundle: string): Promise<string> {
    const { frameId } = this;
    const world = await this.session.send('Page.createIsolatedWorld', { frameId, worldName: 'comet-bridge' });
    const expression = readAsset(`${bundle}.page.js`);
    const exports = await this.session.send('Runtime.evaluate', { contextId: world.executionContextId, expression });
    return unwrap(exports).objectId ?? '';
  }
}

/** Whether a call failed only because its document went away. */
export function lostItsDocument(error: unknown): boolean {
  return hasCode(error, 'BROWSER_REFUSED') && [NEVER_RAN, INTERRUPTED].some((cause) => cause.test(messageOf(error)));
}

function unwrap({ result, exceptionDetails }: Protocol.Runtime.EvaluateResponse): Protocol.Runtime.RemoteObject {
  if (!exceptionDetails) return result;
  const description = exceptionDetails.exception?.description ?? exceptionDetails.text;
  throw new CometError('SCRIPT_FAILED', `A script failed in the page: ${description.split('\n    at ')[0]}`);
}
