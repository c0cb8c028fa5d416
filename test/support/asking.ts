import assert from 'node:assert/strict';
import { after, afterEach, before, beforeEach } from 'node:test';
import { pollUntil } from '../../src/base/wait.ts';
import { type StandIn, startStandIn } from '../../stand-in/index.ts';
import { type Agent, type Bridge, newBridge } from './bridge.ts';
import { startChromium } from './chromium.ts';
import { connectAsUser } from './user.ts';

export const LONG = 60_000;

/** For a file of tests: the stand-in, the user's browser and one daemon. Each test gets a new agent with no tab. */
export function setUpAsking() {
  const rig = {} as {
    site: StandIn;
    browser: Awaited<ReturnType<typeof startChromium>>;
    user: Awaited<ReturnType<typeof connectAsUser>>;
    bridge: Bridge;
    agent: Agent;
    /** The agent's name, for a CLI call on its behalf. */
    name: string;
  };
  let count = 0;
  let firstTab = '';

  before(async () => {
    [rig.site, rig.browser] = await Promise.all([startStandIn(), startChromium()]);
    rig.user = await connectAsUser(rig.browser.wsUrl);
    firstTab = await rig.user.findTab(() => true);
    rig.bridge = newBridge({ env: { COMET_CDP_URL: rig.browser.httpUrl, COMET_PERPLEXITY_URL: rig.site.url } });
  });
  beforeEach(async () => {
    rig.name = `agent-${++count}`;
    rig.agent = await rig.bridge.mcp({ env: { COMET_AGENT_ID: rig.name } });
  });
  afterEach(async () => {
    await rig.agent.close();
    const opened = (await rig.user.tabs().catch(() => [])).filter(({ targetId }) => targetId !== firstTab);
    await Promise.all(opened.map(({ targetId }) => rig.user.close(targetId).catch(() => {})));
    rig.site.reset();
    rig.bridge.configure();
  });
  after(async () => {
    rig.user.leave();
    await rig.bridge.close();
    await Promise.all([rig.browser.close(), rig.site.close()]);
  });

  const ask = (prompt: string, more = {}) => rig.agent.call('comet_ask', { prompt, timeout: LONG, ...more });
  const poll = (args = {}) => rig.agent.call('comet_poll', args);

  /** Polls until the reply matches. */
  async function pollFor(pattern: RegExp, args = {}) {
    let reply;
    await pollUntil(async () => {
      reply = await poll(args);
      return pattern.test(reply.text);
    }, 30_000);
    assert.match(reply.text, pattern);
    return reply;
  }
  return { rig, ask, poll, pollFor };
}

export function assertAnswer(reply, answer: string) {
  assert.equal(reply.text.slice(0, answer.length + 2), `${answer}\n\n`, reply.text);
  assert.equal(reply.isError, false);
}

export function assertFailure(reply, code: string) {
  assert.match(reply.text, new RegExp(`^Error: .+\\nCode: ${code}$`, 'm'));
  assert.ok(reply.isError && reply.text.startsWith('Error: '));
}

export function threadOf(reply): string {
  assert.equal(reply.isError, false, reply.text);
  return /^Thread: (.+)$/m.exec(reply.text)?.[1] ?? assert.fail(`No thread in: ${reply.text}`);
}
