import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import type { TestContext } from 'node:test';
import { WebSocket, WebSocketServer } from 'ws';
import { eventually, machine, usersBrowser } from './browser-machine.ts';
import { startPages } from './pages.ts';
import { connectAsUser } from './user.ts';

/** A page that runs `window.code` when it is clicked anywhere. */
export const BUTTON = '<button onclick="window.eval(code)" style="position: fixed; inset: 0; width: 100%"></button>';

/** The user's browser with the bridge connected. `older` takes from it what an older Chromium lacks. */
export async function scene(t: TestContext, { args = [] as string[], older = false } = {}) {
  const chromium = await usersBrowser(t, { args });
  const pages = await startPages();
  t.after(() => pages.close());
  const user = await connectAsUser(chromium.wsUrl);
  const { home, browsers } = machine(t);
  const cdpUrl = older ? await olderBrowser(t, chromium.wsUrl) : chromium.wsUrl;
  const connect = async () => (await browsers({ cdpUrl }).connect()).browser;
  const browser = await connect();

  /** Works in a tab as an agent does. */
  async function drive(id: string) {
    const session = await browser.connection.attach(id);
    await session.send('Emulation.setFocusEmulationEnabled', { enabled: true });
    const evaluate = async (expression: string) =>
      (await session.send('Runtime.evaluate', { expression })).result.value;
    await eventually(() => evaluate('location.protocol === "http:" && document.readyState === "complete"'));
    // Now and then the browser drops a click that comes before the first frame is drawn.
    const expression = 'new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))';
    await session.send('Runtime.evaluate', { expression, awaitPromise: true });

    async function click(code = '') {
      await evaluate(`window.code = ${JSON.stringify(code)}`);
      for (const type of ['mousePressed', 'mouseReleased'] as const) {
        await session.send('Input.dispatchMouseEvent', { type, x: 30, y: 30, button: 'left', clickCount: 1 });
      }
    }
    return { id, evaluate, click };
  }

  const openTab = async (html = BUTTON) => drive(await browser.openTab(pages.serve(html)));
  return { chromium, pages, user, home, browser, connect, drive, openTab };
}

export async function olderBrowser(t: Pick<TestContext, 'after'>, wsUrl: string) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  server.on('connection', (client) => {
    const browser = new WebSocket(wsUrl).on('error', () => client.terminate());
    const open = once(browser, 'open');
    client.on('message', (data) => open.then(() => browser.send(String(data).replace('"Extensions.', '"Unknown.'))));
    browser.on('message', (data) => client.send(String(data).replace('"filePath"', '"unknown"')));
    client.on('close', () => browser.terminate());
  });
  t.after(() => server.close());
  await once(server, 'listening');
  return `ws://127.0.0.1:${(server.address() as AddressInfo).port}${new URL(wsUrl).pathname}`;
}
