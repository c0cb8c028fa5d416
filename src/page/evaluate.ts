import { ignore } from '../base/errors.ts';
import type { Frame } from './frames.ts';
import { type Handle, inMainWorld, unwrap } from './world.ts';

const GROUP = 'comet-evaluate';
/** Calls the value if it is a function, and turns what comes out into JSON as a page would. */
const FINISH = `async function (element) {
  const value = await (typeof this === 'function' ? this(element) : this);
  const plain = (_key, item) => item instanceof Element ? item.outerHTML : item instanceof Map ? Object.fromEntries(item) :
    item instanceof Set || item instanceof NodeList || item instanceof HTMLCollection ? [...item] : typeof item === 'bigint' ? String(item) : item;
  return JSON.stringify(value, plain);
}`;

/** Runs a caller's code among the page's own scripts: an expression, statements, or a function that gets `element`. */
export async function evaluate(
  frame: Frame,
  code: string,
  element: Handle | undefined,
  timeoutMs: number,
): Promise<unknown> {
  const { session } = frame;
  try {
    const objectId = element && (await inMainWorld(element, GROUP));
    const run = (expression: string): ReturnType<typeof session.send<'Runtime.evaluate'>> =>
      objectId
        ? session.send('Runtime.callFunctionOn', {
            objectId,
            functionDeclaration: `function () { return (${expression}\n); }`,
            objectGroup: GROUP,
          })
        : session.send(
            'Runtime.evaluate',
            { expression, objectGroup: GROUP, replMode: true, timeout: timeoutMs },
            timeoutMs + 1000,
          );

    const isWrapped = /^\s*(\{|(async\s+)?function\b)/.test(code);
    let outcome = await run(isWrapped ? `(${code}\n)` : code);
    // Code that does not compile has not run, so it is safe to try it as a function's body.
    const failedToCompile =
      outcome.exceptionDetails?.exception?.className === 'SyntaxError' &&
      !/\n\s+at /.test(outcome.exceptionDetails.exception.description ?? '');
    if (failedToCompile) outcome = await run(`(async (element) => {${code}\n})`);

    const result = unwrap(outcome);
    if (!result.objectId) return result.unserializableValue ?? result.value;
    const finish = {
      objectId: result.objectId,
      functionDeclaration: FINISH,
      arguments: [{ objectId }],
      awaitPromise: true,
    };
    const { value } = unwrap(await session.send('Runtime.callFunctionOn', finish, timeoutMs + 1000));
    return value === undefined ? undefined : JSON.parse(value);
  } finally {
    session.send('Runtime.releaseObjectGroup', { objectGroup: GROUP }).catch(ignore);
  }
}
