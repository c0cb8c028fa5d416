// The remote side of the bank job. It knows the bridge by its URL alone, so it can run in another network namespace.
import assert from 'node:assert/strict';
import { LIFECYCLE, refused, remoteClient } from './remote.ts';

const { url, tokens, signInUrl, credentials, filter, dates, csv, closedUrls } = JSON.parse(process.argv[2]);
const step = (action: string, target: string, value?: string) => ({ action, target, value, timeout: 60_000 });

for (const closed of closedUrls) await assert.rejects(fetch(closed), `${closed} must be out of reach from here`);

const clerk = remoteClient(url, tokens.clerk);
const { call, client } = await clerk.mcp();
async function send(tool: string, args: object) {
  const { text, isError } = await call(tool, args);
  assert.equal(isError, false, text);
  return text.startsWith('Status: WORKING') ? send('comet_poll', { timeout: 45_000 }) : text;
}

await send('comet_lifecycle_start', { runId: 'statements' });
const [, tabId] = /tab ([0-9A-F]{32})/i.exec(await send('comet_navigate', { url: signInUrl })) ?? [];
const extract = step('extract', 'table "Transactions"');
const reply = await send('comet_act', {
  steps: [
    step('fill', 'textbox "Username"', credentials.username),
    step('fill', 'textbox "Password"', '{{ secret.BANK }}'),
    step('click', 'button "Sign in"'),
    step('select', 'combobox "Account"', filter.account),
    step('fill', 'label=From', filter.from),
    step('fill', 'label=To', filter.to),
    step('fill', 'searchbox "Search"', filter.search),
    step(filter.moneyOutOnly ? 'check' : 'uncheck', 'checkbox "Money out only"'),
    step('click', 'button "Apply"'),
    extract,
    ...[2, 3, 4].flatMap(() => [step('click', 'button "Go to next page"'), extract]),
    { ...step('download', 'link "Export CSV"'), path: 'march.csv' },
  ],
});
assert.deepEqual(
  [...reply.matchAll(/^(\d{4}-\d\d-\d\d)\|/gm)].map(([, date]) => date),
  dates,
);
assert.match(reply, /GET \/api\/files\?path=/);
const path = /\S+march\.csv/.exec(reply)?.[0] ?? assert.fail(reply);
assert.equal(await (await clerk.fetchFile(path)).text(), csv);

for (const token of [undefined, 'comet_wrong', tokens.revoked]) {
  const nobody = remoteClient(url, token);
  await assert.rejects(nobody.mcp());
  refused(await nobody.post('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/list' }), '401 UNAUTHORIZED');
  for (const route of ['/api/read-page', '/api/files', '/api/openapi.json', LIFECYCLE])
    refused(await nobody.get(route, { tabId, path, runId: 'statements' }), '401 UNAUTHORIZED');
}

const other = remoteClient(url, tokens.other);
const othersMcp = await other.mcp();
for (const [code, tool, args] of [
  ['IDENTITY', 'comet_read_page', { agentId: 'clerk' }],
  ['IDENTITY', 'comet_task_status', { taskThreadId: 'clerk' }],
  ['OWNERSHIP', 'comet_read_page', { tabId }],
  ['OWNERSHIP', 'comet_task_status', { runId: 'statements' }],
  ['OWNERSHIP', 'comet_lifecycle_abort', { runId: 'statements' }],
] as const) {
  const { text, isError } = await othersMcp.call(tool, args);
  assert.ok(isError && text.endsWith(`Code: ${code}`), text);
}
refused(await other.get('/api/files', { path }), '400 INVALID_INPUT', /outside your folder/);

assert.equal(JSON.parse(await send('comet_lifecycle_complete', { runId: 'statements' })).route, 'http');
await Promise.all([client.close(), othersMcp.client.close()]);
