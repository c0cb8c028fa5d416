import assert from 'node:assert/strict';
import type { Agent } from '../../scripts/rig/agent.ts';
import type { Rig } from '../../scripts/rig/rig.ts';
import { startBrowser } from '../browser.ts';
import { now, type Row, sample, timed } from '../measure.ts';
import { PARAGRAPHS, servePages, TABLE_ROWS } from '../pages.ts';

const GOAL_TOOLS_BYTES = 14_000;
/** The last thing on each page. */
const ENDS = { form: 'Saved 0 times', article: `Note ${PARAGRAPHS}`, table: `Invoice ${TABLE_ROWS}` };

export default async function pagesSuite(rig: Rig): Promise<Row[]> {
  await startBrowser(rig);
  const pages = await servePages();
  try {
    const agent = await rig.connect();
    const listBytes = Buffer.byteLength(JSON.stringify(await agent.client.listTools()));
    return [
      await firstRead(rig, `${pages.url}/form`),
      ...(await reading(agent, pages.url)),
      ...(await acting(agent, `${pages.url}/form`)),
      { name: '`tools/list`', samples: [listBytes], unit: 'bytes', goal: GOAL_TOOLS_BYTES },
    ];
  } finally {
    await pages.close();
  }
}

async function firstRead(rig: Rig, url: string): Promise<Row> {
  const samples = await sample(async (round) => {
    const agentId = `newcomer-${round}`;
    const startedAt = now();
    const agent = await rig.connect();
    const text = await agent.text('comet_navigate', { url, agentId });
    const ms = now() - startedAt;
    assert.ok(text.includes(ENDS.form), text);
    await agent.text('comet_tabs', { action: 'close', agentId });
    await agent.client.close();
    return ms;
  });
  return { name: "A client's start → first read of a new tab", samples, unit: 'ms' };
}

async function reading(agent: Agent, origin: string): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [page, end] of Object.entries(ENDS)) {
    await agent.text('comet_navigate', { url: `${origin}/${page}` });
    const reads = await sample(() => timed(() => agent.text('comet_read_page', { max_length: 10_000_000 })));
    for (const { result } of reads) assert.ok(result.includes(end), `The ${page} was not read to its end.`);
    rows.push(
      { name: `Read the ${page}, whole`, samples: reads.map(({ ms }) => ms), unit: 'ms' },
      { name: `Read the ${page}, whole: size`, samples: reads.map(({ result }) => result.length), unit: 'chars' },
    );
  }
  return rows;
}

async function acting(agent: Agent, url: string): Promise<Row[]> {
  await agent.text('comet_navigate', { url });
  const step = async (written: object, effect: string): Promise<number> => {
    const { ms, result } = await timed(() => agent.text('comet_act', { steps: [written] }));
    assert.ok(result.includes(effect), result);
    return ms;
  };
  const shoot = async (): Promise<number> => {
    const { ms, result } = await timed(() => agent.client.callTool({ name: 'comet_screenshot' }));
    assert.equal(result.content[0]?.type, 'image');
    return ms;
  };
  const samples = {
    'Click, and see its effect': await sample((round) =>
      step({ action: 'click', target: 'button "Save"' }, `Saved ${round + 1} times`),
    ),
    'Fill, and see its effect': await sample((round) =>
      step({ action: 'fill', target: 'textbox "Name"', value: `Payee ${round}` }, `= "Payee ${round}"`),
    ),
    Screenshot: await sample(shoot),
  };
  return Object.entries(samples).map(([name, each]) => ({ name, samples: each, unit: 'ms' }));
}
