import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { EXTENSION_ID, EXTENSION_PAGE } from '../src/browser/extension/files.ts';
import { eventually, machine, needsWindow } from './support/browser-machine.ts';
import { scene } from './support/browser-scene.ts';

const stripTab = async ({ groups }, id) => (await groups.tabs()).find(({ targetId }) => targetId === id);

test('tab groups', needsWindow, async (t) => {
  const { browser, user, home, connect, openTab } = await scene(t);
  const { groups } = browser;
  const send = (method, params?) => user.connection.browser.send(method, params);
  const newTab = async () => stripTab(browser, await browser.openTab('about:blank#agent'));
  const hiddenPages = () => [...browser.targets.values()].filter(({ url }) => url === EXTENSION_PAGE);
  const events = [];
  groups.onTabGrouped((event) => events.push(event));

  await t.test('the extension loads unseen, and attaches to no tab', async () => {
    const [only, ...others] = await groups.tabs();
    assert.deepEqual(others, []);
    assert.deepEqual(
      browser.tabs().map(({ targetId, attached }) => [targetId, attached]),
      [[only.targetId, false]],
    );
    assert.equal(await user.front(), 'about:blank');
  });

  await t.test('a group is made, changed, moved and ended', async () => {
    const [first, second] = [await newTab(), await newTab()];
    const groupId = await groups.group([first.tabId]);
    assert.equal(await groups.group([second.tabId], groupId), groupId);
    const look = { title: 'a "b" 日本', color: 'cyan', collapsed: true };
    await groups.update(groupId, look);
    await groups.update(groupId, {});
    assert.deepEqual(await groups.list(), [{ groupId, ...look, windowId: first.windowId }]);
    await groups.move(groupId, 0);
    assert.deepEqual(await stripTab(browser, second.targetId), { ...second, index: 1, groupId });
    await groups.ungroup([first.tabId, second.tabId]);
    assert.deepEqual(await groups.list(), []);
    assert.equal(await user.front(), 'about:blank');
  });

  await t.test('bad input is named', async () => {
    const { tabId } = await newTab();
    const groupId = await groups.group([tabId]);
    for (const [call, message] of [
      [() => groups.group([]), /at least one/],
      [() => groups.group([tabId, 7]), /no tab 7\./],
      [() => groups.group([tabId], 7), /no group 7\./],
      [() => groups.ungroup([1.5]), /no tab 1\.5/],
      [() => groups.update(2 ** 40, {}), /no group/],
      [() => groups.update(groupId, { color: 'mauve' }), /grey, blue/],
      [() => groups.move(7, 0), /no group 7\./],
      [() => groups.move(groupId, -2), /no index/],
    ]) {
      await assert.rejects(call, { code: 'INVALID_INPUT', message });
    }
  });

  await t.test('a tab that is moved into a group is told from one that is born there', async () => {
    const tab = await openTab();
    const { tabId } = await stripTab(browser, tab.id);
    const groupId = await (await connect()).groups.group([tabId]);
    await tab.click('open("/born")');
    const born = await user.findTab((url) => url.endsWith('/born'));
    await groups.ungroup([tabId]);
    const seen = () => events.filter(({ targetId }) => [tab.id, born].includes(targetId));
    await eventually(() => seen().length === 3);
    assert.deepEqual(seen(), [
      { targetId: tab.id, groupId, isNew: false },
      { targetId: born, groupId, isNew: true },
      { targetId: tab.id, groupId: undefined, isNew: false },
    ]);
  });

  await t.test('a background tab lands in no group, even from inside one', async () => {
    await groups.group((await groups.tabs()).map(({ tabId }) => tabId));
    assert.equal((await newTab()).groupId, undefined);
  });

  await t.test("a new group stays in its tabs' window", async () => {
    const tab = await newTab();
    await send('Target.createTarget', { url: 'about:blank', newWindow: true });
    await groups.group([tab.tabId]);
    assert.equal((await stripTab(browser, tab.targetId)).windowId, tab.windowId);
  });

  await t.test('a call works after the extension was stopped, reloaded or removed', async () => {
    const before = await groups.list();
    for (const stop of [
      () => Promise.all(hiddenPages().map(({ targetId }) => send('Target.closeTarget', { targetId }))),
      () => send('Extensions.loadUnpacked', { path: join(home, 'extension') }),
      () => send('Extensions.uninstall', { id: EXTENSION_ID }),
    ]) {
      await stop();
      assert.deepEqual(await groups.list(), before);
    }
  });
});

test('where the extension cannot be loaded, each call says how to, and works once that is done', async (t) => {
  const { browser, user, home } = await scene(t, { older: true });
  const path = join(home, 'extension');
  const missing = (error) => error.code === 'EXTENSION_MISSING' && error.message.endsWith(`pick ${path}`);
  await assert.rejects(browser.groups.list(), missing);
  await assert.rejects(browser.groups.tabs(), missing);
  assert.equal(browser.tabs().length, 1);

  await user.connection.browser.send('Extensions.loadUnpacked', { path });
  assert.deepEqual(await browser.groups.list(), []);
});

test('a browser that the bridge starts is offered the extension, and quits with it', async (t) => {
  const { home, browsers, programs } = machine(t);
  const started = browsers();
  const { browser } = await started.connect();
  const { commandLine } = await browser.connection.browser.send('SystemInfo.getInfo');
  assert.ok(commandLine.includes(`--load-extension=${join(home, 'extension')}`));
  assert.deepEqual(await browser.groups.list(), []);
  await started.quit();
  assert.deepEqual(await programs(), []);
});
