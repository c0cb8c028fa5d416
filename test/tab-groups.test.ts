import assert from 'node:assert/strict';
import { test } from 'node:test';
import { EXTENSION_PAGE } from '../src/browser/extension/files.ts';
import { newBridge } from './support/bridge.ts';
import { olderBrowser } from './support/browser-scene.ts';
import { becomes, click, failed, setUpBrowsing, succeeded, tabIdIn } from './support/browsing.ts';
import { startChromium } from './support/chromium.ts';

const { rig, call, cli, act, tryAct, read, open } = setUpBrowsing();

const groups = (action: string, args = {}) => call('comet_tab_groups', { action, ...args });
const list = async () => succeeded(await groups('list'));
const another = async () => tabIdIn(succeeded(await call('comet_tabs', { action: 'open' })));

/** A tab as `list_tabs` shows it. */
async function inStrip(tabId: string) {
  const lines = succeeded(await groups('list_tabs')).split('\n');
  const index = lines.findIndex((line) => line.includes(tabId));
  const [, id, owner, groupId] = /^Tab (\d+) \[(.+?)\].*?(?:, group (\d+))?\)$/.exec(lines[index]) ?? [];
  return { id: Number(id), owner, groupId: groupId ? Number(groupId) : undefined, index: index - 1 };
}
const ownerOf = async (tabId: string) => (await inStrip(tabId)).owner;

test('each owner’s tabs and popups gather in a group with its name and a colour', async () => {
  const [first, theirs] = [await open('<a href="/" target="_blank">More</a>'), await open('', { agentId: 'ada' })];
  const popup = /Popup, tab (\w+)/.exec(await act(click('link "More"')))?.[1] ?? '';
  const mine = await Promise.all([first.tabId, popup, await another()].map(inStrip));
  const [ada, user] = [await inStrip(theirs.tabId), await inStrip(rig.usersTab)];
  const colour = '(blue|red|yellow|green|pink|purple|cyan|orange)';
  const line = (groupId, owner, ids) => `Group ${groupId} "${owner}" \\[${owner}\\] ${colour}, tabs ${ids.join(', ')}$`;
  const inOrder = mine.toSorted((one, other) => one.index - other.index).map(({ id }) => id);
  assert.match(await list(), new RegExp(line(mine[0].groupId, rig.name, inOrder), 'm'));
  assert.match(await list(), new RegExp(line(ada.groupId, 'ada', [ada.id]), 'm'));
  assert.equal(user.groupId, undefined);
  assert.equal(await rig.user.front(), rig.usersUrl);
});

const fronts = {
  MCP: async (action: string, args: object) => succeeded(await groups(action, args)),
  async 'the command line'(action: string, { tabIds = [], groupId, index, collapsed, ...look }) {
    const flags = Object.entries(look).flatMap(([name, value]) => [`--${name}`, value]);
    const isAdding = action === 'create' && groupId;
    const words = [...tabIds, isAdding && '--group-id', groupId, index, collapsed && '--collapsed', ...flags];
    const given = words.filter((word) => word || word === 0).map(String);
    const { code, stdout, stderr } = await cli(['groups', action, ...given]);
    assert.equal(code, 0, stderr);
    return stdout.trim();
  },
};
for (const [front, run] of Object.entries(fronts)) {
  test(`a group is made, filled, changed, moved and deleted, over ${front}`, async () => {
    const tabIds = [await another(), await another(), await another()];
    const [one, two, three] = (await Promise.all(tabIds.map(inStrip))).map(({ id }) => id);
    const made = await run('create', { tabIds: [one, two], title: 'März "Q1"', color: 'cyan' });
    const groupId = Number(/^Created group (\d+)$/.exec(made)?.[1]);
    const shows = async (rest: string) =>
      assert.ok((await run('list', {})).split('\n').includes(`Group ${groupId} ${rest}`), await list());
    await shows(`"März \\"Q1\\"" [${rig.name}] cyan, tabs ${one}, ${two}`);

    assert.equal(await run('create', { tabIds: [three], groupId }), `Added to group ${groupId}`);
    assert.equal(await run('ungroup', { tabIds: [one] }), 'Ungrouped 1 tab');
    await run('update', { groupId, title: 'Done', color: 'red', collapsed: true });
    await run('move', { groupId, index: 0 });
    const moved = await Promise.all(tabIds.slice(1).map(inStrip));
    assert.deepEqual(moved.map(({ index }) => index).sort(), [0, 1]);
    await shows(
      `"Done" [${rig.name}] red, collapsed, tabs ${moved[0].index === 0 ? [two, three].join(', ') : [three, two].join(', ')}`,
    );
    await run('move', { groupId, index: -1 });
    assert.equal((await inStrip(rig.usersTab)).index, 0);

    assert.equal(await run('delete', { groupId }), `Deleted group ${groupId}`);
    assert.equal(await run('list', {}), 'There are no tab groups.');
    for (const tabId of tabIds) assert.equal(await ownerOf(tabId), rig.name);
    assert.equal(await rig.user.front(), rig.usersUrl);
  });
}

test('bad input is named, and changes nothing', async () => {
  const { id, groupId } = await inStrip(await another());
  const before = await list();
  for (const [action, args, message] of [
    ['create', {}, /create needs tabIds/],
    ['create', { tabIds: [] }, /at least one tab/],
    ['create', { tabIds: [id, 7] }, /no tab 7\./],
    ['create', { tabIds: [id], color: 'mauve' }, /grey.*orange/],
    ['update', { groupId: 7, title: 'x' }, /no group 7\./],
    ['update', { groupId }, /update needs title, color or collapsed/],
    ['move', { groupId }, /move needs index/],
    ['move', { groupId, index: -2 }, /no index/],
    ['delete', {}, /delete needs groupId/],
  ] as const) {
    const reply = await groups(action, args);
    assert.ok(reply.isError, reply.text);
    assert.match(reply.text, message);
  }
  assert.equal(await list(), before);
});

test('the user’s groups keep their titles to themselves, and take no tab of an agent', async () => {
  const { id, groupId: mine } = await inStrip(await another());
  const usersTab = await rig.user.open(rig.pages.serve(''));
  const groupId = await rig.user.group(usersTab, { title: 'Divorce' });
  assert.doesNotMatch((await list()) + (await cli(['groups', '--json'])).stdout, /Divorce/);
  failed(await groups('create', { tabIds: [id], groupId }), 'OWNERSHIP', /belongs to the user/);
  const { id: usersId } = await inStrip(usersTab);
  failed(await groups('create', { tabIds: [usersId], groupId: mine }), 'OWNERSHIP', /belongs to the user/);
  assert.equal(await ownerOf(usersTab), 'the user');
});

test('the user lends a tab by dragging it into a group, and takes it back by dragging it out', async () => {
  const { groupId } = await inStrip(await another());
  const { groupId: adas } = await inStrip((await open('', { agentId: `ada-${rig.name}` })).tabId);
  const tabId = await rig.user.open(rig.pages.serve('<title>Form</title><h1>Tax</h1>'));
  await rig.user.group(tabId, { groupId });
  await becomes(() => ownerOf(tabId), rig.name);
  assert.match(await read({ tabId }), /heading "Tax"/);

  await rig.user.group(tabId, { groupId: adas });
  await becomes(() => ownerOf(tabId), `ada-${rig.name}`);
  await rig.user.group(tabId, { groupId });
  await becomes(() => ownerOf(tabId), rig.name);

  const steps = [{ action: 'wait', text: 'never', timeout: 100_000 }];
  assert.match(succeeded(await call('comet_act', { tabId, steps, timeout: 1 })), /WORKING/);
  await rig.user.ungroup(tabId);
  failed(await call('comet_poll', { timeout: 15_000 }), 'OWNERSHIP', /belongs to the user/);
  await becomes(() => rig.user.evaluate(tabId, 'document.title'), 'Form');
});

test('a lent tab stays the agent’s when the agent ungroups it, and leaves its group when released', async () => {
  const [kept, released] = [await rig.user.open(rig.pages.serve('')), await rig.user.open(rig.pages.serve(''))];
  for (const tabId of [kept, released]) await rig.bridge.cli(['tabs', 'give', tabId, rig.name]);
  succeeded(await groups('ungroup', { tabIds: [(await inStrip(kept)).id] }));
  succeeded(await call('comet_tabs', { action: 'release', tabId: released }));
  assert.equal(await list(), 'There are no tab groups.');
  assert.deepEqual([await ownerOf(kept), await ownerOf(released)], [rig.name, 'the user']);
});

test('the extension has no worker to fall asleep, and calls and drags work after its page is gone', async () => {
  const { groupId } = await inStrip(await another());
  const { browser } = rig.user.connection;
  const { targetInfos } = await browser.send('Target.getTargets');
  const parts = targetInfos.filter(({ url }) => url.startsWith(EXTENSION_PAGE.replace(/[^/]*$/, '')));
  assert.deepEqual(
    parts.map(({ url }) => url),
    [EXTENSION_PAGE],
  );
  await browser.send('Target.closeTarget', { targetId: parts[0].targetId });
  assert.match(await list(), new RegExp(`^Group ${groupId} `));
  const tabId = await rig.user.open(rig.pages.serve(''));
  await rig.user.group(tabId, { groupId });
  await becomes(() => ownerOf(tabId), rig.name);
});

test('with tabGroups off, tabs stay out of groups', async () => {
  rig.bridge.configure({ tabGroups: false });
  await open('<button>Pay</button>');
  succeeded(await tryAct(click('button "Pay"')));
  assert.equal(await list(), 'There are no tab groups.');
});

test('without the extension, group calls say how to load it, and everything else works', async (t) => {
  const chromium = await startChromium();
  const cleanUps: (() => unknown)[] = [];
  const cdpUrl = await olderBrowser({ after: (cleanUp) => cleanUps.push(cleanUp) }, chromium.wsUrl);
  const bridge = newBridge({ env: { COMET_CDP_URL: cdpUrl } });
  t.after(async () => {
    await bridge.close();
    await Promise.all([chromium.close(), ...cleanUps.map((cleanUp) => cleanUp())]);
  });
  const client = await bridge.mcp();
  const url = rig.pages.serve(`<a href="/" target="_blank">More</a>`);
  const tabId = tabIdIn(succeeded(await client.call('comet_navigate', { url })));
  assert.match(succeeded(await client.call('comet_act', { steps: [click('link "More"')] })), /^Popup, tab/m);
  failed(await client.call('comet_tab_groups', { action: 'list' }), 'EXTENSION_MISSING', /"Load unpacked" and pick /);
  failed(await client.call('comet_read_page', { tabId, agentId: 'ada' }), 'OWNERSHIP');
  succeeded(await client.call('comet_tabs', { action: 'release', tabId }));
  assert.equal(succeeded(await client.call('comet_tabs')).match(/\[the user\]/g)?.length, 2);
});
