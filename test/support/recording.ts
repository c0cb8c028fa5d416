import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'node:test';
import { type Bridge, newBridge } from './bridge.ts';
import { eventually } from './browser-machine.ts';
import { lifecycleClient, TOKEN } from './runs.ts';

/** A bridge that needs no browser, and ends with the test. */
export function bridgeFor(t: TestContext, options: Parameters<typeof newBridge>[0] = {}) {
  const bridge = newBridge({ ...options, env: { COMET_CDP_URL: 'http://127.0.0.1:9', ...options.env } });
  t.after(() => bridge.close());
  return bridge;
}

/** Runs `comet serve` until the daemon is stopped. */
export async function serve(bridge: Bridge, env: Record<string, string> = {}) {
  const serving = bridge.startCli(['serve'], { env: { COMET_HTTP_PORT: '0', COMET_BRIDGE_TOKEN: TOKEN, ...env } });
  const url = await eventually(() => /^Lifecycle: (.+)\n/m.exec(serving.output.stdout)?.[1]);
  return { ...serving, ...lifecycleClient(url as string) };
}

export function jsonOf(reply) {
  assert.equal(reply.isError, false, reply.text);
  return JSON.parse(reply.text);
}

export async function allRuns(bridge: Bridge) {
  const { code, stderr, json } = await bridge.cli(['runs', 'export']);
  assert.equal(code, 0, stderr);
  return json().runs;
}

/** The files of a home that hold this text. */
export function filesWith(text: string, home: string) {
  return readdirSync(home, { recursive: true, encoding: 'utf8' }).filter((name) => {
    const path = join(home, name);
    return statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(text);
  });
}
