import assert from 'node:assert/strict';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { freePort, isListening } from '../src/browser/ports.ts';
import { eventually, machine, needsScripts, serve, usersBrowser } from './support/browser-machine.ts';
import { startChromium } from './support/chromium.ts';

let user;
before(async () => {
  user = await startChromium();
});
after(() => user.close());

/** Passes WebSockets on to the user's browser, and leaves HTTP to `listener`. */
async function tunnel(t, listener) {
  const front = await serve(t, listener);
  const upgrades = [];
  front.server.on('upgrade', (request, socket) => {
    upgrades.push({ request, socket });
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    const back = connect(user.port, '127.0.0.1');
    back.write(`GET ${request.url} HTTP/1.1\r\n${headers.join('')}\r\n`);
    socket.pipe(back).pipe(socket);
    socket.on('error', () => {}).on('close', () => back.destroy());
    back.on('error', () => {}).on('close', () => socket.destroy());
  });
  return { ...front, upgrades };
}

const announce = (_, response) => response.end(JSON.stringify({ webSocketDebuggerUrl: user.wsUrl }));
const notFound = (_, response) => response.writeHead(404).end();

test('cdpUrl is taken in each of its usual spellings', async (t) => {
  const { httpUrl, wsUrl, port, pid } = user;
  for (const cdpUrl of [httpUrl, `${httpUrl}/`, `${httpUrl}/json/version`, `localhost:${port}`, wsUrl]) {
    assert.equal((await machine(t).browsers({ cdpUrl }).attach()).info.pid, pid, cdpUrl);
  }
});

test('a cdpUrl that is wrong or unreachable starts nothing and shows no secret', async (t) => {
  const m = machine(t);
  const address = `127.0.0.1:${await freePort()}`;
  for (const cdpUrl of [`http://me:hunter2@${address}`, `ws://${address}/devtools/browser/x?token=hunter2`]) {
    await assert.rejects(m.browsers({ cdpUrl }).connect(), ({ code, message }) => {
      return code === 'BROWSER_UNREACHABLE' && message.includes(address) && !message.includes('hunter2');
    });
  }
  await assert.rejects(m.browsers({ cdpUrl: 'ftp://127.0.0.1' }).connect(), { code: 'INVALID_CONFIG' });
  assert.ok(!existsSync(m.home));
});

test("a tunnel's address and credentials win over the address that the browser announces", async (t) => {
  const front = await tunnel(t, announce);
  const cdpUrl = `http://me:hunter2@127.0.0.1:${front.port}`;
  const browser = await machine(t).browsers({ cdpUrl }).attach();
  assert.equal(browser.info.endpoint, `127.0.0.1:${front.port}`);
  assert.equal(front.upgrades[0].request.headers.authorization, `Basic ${btoa('me:hunter2')}`);
});

test('the shared HTTP agent, which may lead to a proxy, is not used', async (t) => {
  const used = t.mock.method(http.globalAgent, 'addRequest');
  assert.ok(await machine(t).browsers({ port: user.port }).attach());
  assert.equal(used.mock.callCount(), 0);
});

test('without /json/version the endpoint comes from a DevToolsActivePort file with that port', async (t) => {
  const m = machine(t);
  const front = await tunnel(t, notFound);
  const browsers = m.browsers({ port: front.port });
  const writeFile = (port) => {
    mkdirSync(join(m.home, 'profile'), { recursive: true });
    writeFileSync(join(m.home, 'profile/DevToolsActivePort'), `${port}\n${new URL(user.wsUrl).pathname}`);
  };
  writeFile(user.port);
  await assert.rejects(browsers.connect(), { code: 'BROWSER_UNREACHABLE', message: /another port/ });
  writeFile(front.port);
  assert.equal((await browsers.connect()).browser.info.pid, user.pid);
});

test('a dropped connection fails each call in flight, and is made again once', async (t) => {
  const front = await tunnel(t, announce);
  const browsers = machine(t).browsers({ cdpUrl: front.url });
  const first = await browsers.attach();
  const session = await first.connection.attach(await first.openTab('about:blank'));
  const hang = () => session.send('Runtime.evaluate', { expression: 'new Promise(() => {})', awaitPromise: true });
  const calls = [hang(), hang()].map((call) => assert.rejects(call, { code: 'BROWSER_LOST' }));

  front.upgrades[0].socket.destroy();
  await Promise.all(calls);
  assert.ok(first.closed.aborted);
  assert.equal(browsers.current, undefined);

  const [again] = await Promise.all([browsers.attach(), browsers.connect(), browsers.connect(), browsers.restart()]);
  assert.equal(front.upgrades.length, 2);
  assert.equal(again, browsers.current);
  assert.equal(again.info.id, first.info.id);
});

test('disconnect also hangs up an attempt that is under way', async (t) => {
  const browsers = machine(t).browsers({ port: user.port });
  const attempt = browsers.attach();
  browsers.disconnect();
  const browser = await attempt;
  await eventually(() => browser.closed.aborted);
});

test('a stranger on the port of the browser that was started before is left alone', async (t) => {
  const m = machine(t);
  const socketUrl = `ws://127.0.0.1:${user.port}/devtools/browser/gone`;
  mkdirSync(m.home);
  const record = { version: 1, started: { socketUrl, name: 'Chromium', profile: 'x' } };
  writeFileSync(join(m.home, 'browser.json'), JSON.stringify(record));
  assert.equal(await m.browsers().attach(), undefined);
  assert.equal((await m.browsers({ port: user.port }).attach()).info.startedByBridge, false);
});

test('another browser, a web server and a server that hangs keep the usual ports', needsScripts, async (t) => {
  const m = machine(t);
  const others = [await serve(t, (_, response) => response.end('hello')), await serve(t, () => {})];
  const free = await freePort();
  const cometPorts = [user.port, ...others.map(({ port }) => port), free];

  const { browser, started } = await m.browsers({ path: m.install('comet'), cometPorts }).connect();

  assert.ok(started);
  assert.equal(browser.info.endpoint, `127.0.0.1:${free}`);
  assert.equal(browser.info.profile, "Comet's everyday profile");
  assert.ok(await isListening(user.port));
});

test('a Comet on a usual port is told by its pages; with only onboarding open, a tab is added', async (t) => {
  const m = machine(t);
  const comet = await usersBrowser(t, { urls: [], args: ['--no-startup-window'] });
  await fetch(`${comet.httpUrl}/json/new?chrome://perplexity-onboarding/`, { method: 'PUT' });
  await eventually(async () =>
    (await (await fetch(`${comet.httpUrl}/json/list`)).text()).includes('"chrome://perplexity'),
  );
  const cometPorts = [user.port, comet.port];
  assert.equal(await m.browsers({ cometPorts, isolated: true }).attach(), undefined);

  const browser = await m.browsers({ cometPorts }).attach();

  assert.deepEqual([browser.info.name, browser.info.pid], ['Comet', comet.pid]);
  await browser.openTab('about:blank');
  assert.equal(browser.tabs().length, 2);
});

test('a Comet on a usual port is told by its process', needsScripts, async (t) => {
  const m = machine(t);
  const port = await freePort();
  m.open(m.install('comet'), `--remote-debugging-port=${port}`);
  await eventually(() => fetch(`http://127.0.0.1:${port}/json/version`).catch(() => {}));
  const browser = await m.browsers({ cometPorts: [port] }).attach();
  assert.deepEqual([browser.info.name, browser.info.startedByBridge], ['Comet', false]);
});
