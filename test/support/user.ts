import { pollUntil } from '../../src/base/wait.ts';
import { Connection } from '../../src/cdp/connection.ts';

/** The person at the browser, played over a connection of their own. */
export async function connectAsUser(wsUrl: string) {
  const connection = await Connection.open(wsUrl);
  const { browser } = connection;

  async function tabs() {
    const { targetInfos } = await browser.send('Target.getTargets');
    return targetInfos.filter(({ type }) => type === 'page');
  }

  /** The URL of the tab in front. */
  async function front() {
    const { targetInfos } = await browser.send('Target.getTargets', { filter: [{ type: 'tab' }] });
    return targetInfos.find((tab) => tab.embedderData?.tabActive)?.url;
  }

  async function findTab(matches: (url: string) => boolean) {
    const tab = await pollUntil(async () => (await tabs()).find(({ url }) => matches(url)), 15_000);
    if (!tab) throw new Error(`No such tab among ${(await tabs()).map(({ url }) => url)}`);
    return tab.targetId;
  }

  async function open(url: string) {
    const { targetId } = await browser.send('Target.createTarget', { url });
    await pollUntil(
      () =>
        evaluate(targetId, 'location.href !== "about:blank" && document.readyState === "complete"').catch(() => false),
      15_000,
    );
    return targetId;
  }

  async function evaluate(targetId: string, expression: string) {
    const session = await connection.attach(targetId);
    try {
      const { result, exceptionDetails } = await session.send('Runtime.evaluate', {
        expression,
        returnByValue: true,
        awaitPromise: true,
        userGesture: true,
      });
      if (exceptionDetails) throw new Error(exceptionDetails.exception?.description);
      return result.value;
    } finally {
      session.close(new Error('done'));
    }
  }

  async function close(targetId: string) {
    await browser.send('Target.closeTarget', { targetId });
    await pollUntil(async () => !(await tabs()).some((tab) => tab.targetId === targetId), 15_000);
  }

  return { connection, tabs, front, findTab, open, evaluate, close, leave: () => connection.close() };
}
