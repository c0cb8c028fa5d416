import assert from 'node:assert/strict';
import type { Agent } from '../../scripts/rig/agent.ts';
import { checkAnswer } from '../../scripts/rig/answers.ts';
import type { Rig } from '../../scripts/rig/rig.ts';
import { defaultSources } from '../../stand-in/script.ts';
import { startBrowser } from '../browser.ts';
import { now, type Row, sample, toMs } from '../measure.ts';

const GOALS_MS = { delivery: 20, followUp: 150 };
/** The stand-in pauses before one step and 16 chunks. */
const CHUNK_DELAYS_MS = { '500 ms answer': 30, 'instant answer': 0 };
const PARAGRAPH = 'The tide rises and falls **twice a day** on most coasts.[1] Its range depends on the shore.[2][3]';

interface Timing {
  thread: string;
  /** From the call to the request's arrival at the server. */
  submit: number;
  /** From the stream's last byte to the reply at the MCP client. */
  delivery: number;
}

export default async function askSuite(rig: Rig): Promise<Row[]> {
  await startBrowser(rig);
  const agent = await rig.connect();
  const rows: Row[] = [];
  for (const [kind, chunkDelayMs] of Object.entries(CHUNK_DELAYS_MS)) {
    const timings = await sample((round) => timeAsk(rig, agent, round, chunkDelayMs));
    assert.equal(new Set(timings.map(({ thread }) => thread)).size, 1, 'A follow-up went to another thread.');
    const row = (name: string, ms: (timing: Timing) => number, goal?: number): Row => ({
      name: `${name} (${kind})`,
      samples: timings.map(ms),
      unit: 'ms',
      goal,
    });
    rows.push(
      row('Call → request at the server', ({ submit }) => submit),
      row('Last byte → answer at the client', ({ delivery }) => delivery, GOALS_MS.delivery),
      row('Added to a follow-up in all', ({ submit, delivery }) => submit + delivery, GOALS_MS.followUp),
    );
  }
  return rows;
}

/** The first round, a warm-up, opens the thread that the others follow up in. */
async function timeAsk({ site }: Rig, agent: Agent, round: number, chunkDelayMs: number): Promise<Timing> {
  const prompt = `And what about the tides on day ${round}?`;
  const expected = { answer: [`On day ${round}:`, ...Array(15).fill(PARAGRAPH)].join('\n\n'), sources: defaultSources };
  const turn = site.script(prompt, { ...expected, chunkDelayMs });
  const arrival = turn.asked.then(now);

  const calledAt = now();
  const reply = await agent.call('comet_ask', { prompt, newChat: round === 0 });
  const repliedAt = now();

  const thread = checkAnswer(reply, expected);
  assert.equal((await turn.asked).query_str, prompt);
  return { thread, submit: (await arrival) - calledAt, delivery: repliedAt - toMs((await turn.ended).lastByteAt) };
}
