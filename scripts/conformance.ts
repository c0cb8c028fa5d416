// npm run conformance
// Runs the official MCP conformance suite against `comet serve`. It downloads the suite, which needs Node 22 or later.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { Tokens } from '../src/guards/tokens.ts';
import { runCommand } from './command.ts';
import { COMET_CLI, type Rig, withRig } from './rig/rig.ts';
import { provideBrowser } from './setup/provide.ts';

/** The server offers tools with text, images and progress. The other scenarios are for what it does not announce. */
const COMMON = [
  'tools-list',
  'tools-call-simple-text',
  'tools-call-image',
  'tools-call-error',
  'tools-call-with-progress',
  'dns-rebinding-protection',
];
const SUITES = [
  { release: '0.1.16', revision: '2025-11-25', scenarios: ['server-initialize', 'ping', ...COMMON] },
  {
    release: '0.2.0-alpha.12',
    revision: '2026-07-28',
    scenarios: ['server-stateless', 'caching', 'http-header-validation', 'server-sse-multiple-streams', ...COMMON],
  },
];

/** Checks within those scenarios that need sampling, prompts or resources. */
const NOT_OFFERED = [
  'sep-2575-server-rejects-undeclared-capability',
  'sep-2575-missing-capability-http-400',
  'sep-2549-prompts-list-caching-hints',
  'sep-2549-resources-list-caching-hints',
  'sep-2549-resources-templates-list-caching-hints',
];

interface Check {
  id: string;
  status: string;
  errorMessage?: string;
}

/** The suite calls tools by fixed names. Each stands for a real call here. */
const FIXTURES: Record<string, { name: string; arguments: object }> = {
  test_simple_text: { name: 'comet_task_status', arguments: {} },
  test_image_content: { name: 'comet_screenshot', arguments: {} },
  test_error_handling: { name: 'comet_ask', arguments: { prompt: '' } },
  test_tool_with_progress: { name: 'comet_ask', arguments: { prompt: 'Step by step', timeout: 25_000 } },
};

async function serve({ env }: Rig): Promise<string> {
  const { stdout } = spawn(process.execPath, [COMET_CLI, 'serve', '--port', '0'], {
    env,
    stdio: ['ignore', 'pipe', 2],
  });
  for await (const line of createInterface(stdout as NodeJS.ReadableStream)) return line.replace('Serving on ', '');
  throw new Error('comet serve did not start.');
}

/** The suite cannot send a token. This adds one, and renames the fixtures; all else passes as it is, Host included. */
async function startProxy(target: string, token: string): Promise<string> {
  const server = createServer(async (incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const [body, renamed] = withRealTool(await text(incoming));
    if (renamed) Object.assign(headers, { 'content-length': Buffer.byteLength(body) });
    if (renamed && 'mcp-name' in headers) headers['mcp-name'] = renamed;
    const forwarded = request(target + incoming.url, { method: incoming.method, headers }, (response) => {
      response.pipe(outgoing.writeHead(response.statusCode ?? 502, response.headers));
    });
    forwarded.on('error', () => outgoing.destroy()).end(body);
    outgoing.once('close', () => forwarded.destroy());
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}

function withRealTool(body: string): [body: string, name?: string] {
  const fixture = FIXTURES[/"name":"(test_\w+)"/.exec(body)?.[1] ?? ''];
  if (!fixture) return [body];
  const message = JSON.parse(body);
  return [JSON.stringify({ ...message, params: { ...message.params, ...fixture } }), fixture.name];
}

async function runScenario({ folder }: Rig, words: string): Promise<Check[]> {
  const results = mkdtempSync(join(folder, 'results-'));
  const line = `npx --yes @modelcontextprotocol/conformance@${words} --output-dir .`;
  const child = spawn(line, { cwd: results, shell: true, stdio: ['ignore', 'ignore', 'pipe'] });
  const [errors] = await Promise.all([text(child.stderr), once(child, 'close')]);
  const [saved] = readdirSync(results);
  if (!saved) throw new Error(`${line} gave no results.\n${errors}`);
  return JSON.parse(readFileSync(join(results, saved, 'checks.json'), 'utf8'));
}

async function check(rig: Rig): Promise<void> {
  const identity = { agentId: 'suite', taskThreadId: 'suite' };
  const url = await startProxy(await serve(rig), new Tokens(rig.home).create({ ...identity, secrets: [] }));
  await rig.comet('connect', '--agent', identity.agentId);
  const failed: string[] = [];
  for (const { release, revision, scenarios } of SUITES) {
    rig.site.script('Step by step', { answer: 'Done.', steps: ['Searching', 'Reading', 'Writing'], chunkDelayMs: 150 });
    for (const scenario of scenarios) {
      const checks = await runScenario(
        rig,
        `${release} server --url ${url} --spec-version ${revision} --scenario ${scenario}`,
      );
      const counted = checks.filter(({ id }) => !NOT_OFFERED.includes(id));
      const passes = counted.filter(({ status }) => status === 'SUCCESS').length;
      const faults = counted.filter(({ status }) => status === 'FAILURE' || status === 'WARNING');
      console.log(
        `${revision} ${scenario}: ${passes} passed, ${faults.length} failed, ${checks.length - counted.length} for what is not offered`,
      );
      for (const { id, errorMessage } of faults) console.log(`  ${id}: ${errorMessage}`);
      if (passes === 0 || faults.length > 0) failed.push(`${scenario} (${revision})`);
    }
  }
  if (failed.length > 0) throw new Error(`These failed: ${failed.join(', ')}.`);
}

await runCommand(async () => {
  if (Number.parseInt(process.versions.node, 10) < 22) throw new Error('The suite needs Node 22 or later.');
  await withRig(await provideBrowser({ window: false }), check);
});
