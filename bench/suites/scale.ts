import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from '../../scripts/rig/agent.ts';
import type { Rig } from '../../scripts/rig/rig.ts';
import { startBrowser } from '../browser.ts';
import { type Row, sample, timed } from '../measure.ts';
import { servePages, TABLE_ROWS } from '../pages.ts';
import { quantile } from '../table.ts';

const GOALS = { tenfold: 12, crowded: 1.1 };
const USER_TABS = 100;
const PLAYBOOK_STEPS = 20;
const SAMPLES = 5;

export default async function scaleSuite(rig: Rig): Promise<Row[]> {
  const { endpoint } = await startBrowser(rig);
  const pages = await servePages();
  try {
    const agent = await rig.connect();
    const page = [await readTable(agent, pages.url, TABLE_ROWS), await readTable(agent, pages.url, 10 * TABLE_ROWS)];
    const playbook = [
      await replay(rig, agent, pages.url, PLAYBOOK_STEPS),
      await replay(rig, agent, pages.url, 10 * PLAYBOOK_STEPS),
    ];
    const alone = await work(agent, pages.url);
    for (let tab = 1; tab <= USER_TABS; tab++)
      await fetch(
        `http://${endpoint}/json/new?${pages.url.replace('127.0.0.1', 'localhost')}/${tab === USER_TABS / 2 ? 'endless' : 'form'}`,
        { method: 'PUT' },
      );
    await work(agent, pages.url);
    return [
      ratio('A table ten times as long', page, GOALS.tenfold),
      ratio('A playbook ten times as long', playbook, GOALS.tenfold),
      ratio(
        `${USER_TABS} user tabs, one in an endless loop, against none`,
        [alone, await work(agent, pages.url)],
        GOALS.crowded,
      ),
    ];
  } finally {
    await pages.close();
  }
}

function ratio(name: string, [usual = [], larger = []]: number[][], goal: number): Row {
  return { name, samples: larger.map((ms) => ms / quantile(usual, 0.5)), unit: '×', goal };
}

async function readTable(agent: Agent, origin: string, rows: number): Promise<number[]> {
  await agent.text('comet_act', {
    steps: [{ action: 'navigate', url: `${origin}/table?rows=${rows}` }, { action: 'wait' }],
  });
  return sample(async () => {
    const { ms, result } = await timed(() => agent.text('comet_read_page', { max_length: 100_000_000 }));
    assert.ok(result.includes(`Invoice ${rows}`), 'The table was not read to its end.');
    return ms;
  }, SAMPLES);
}

function replay(rig: Rig, agent: Agent, origin: string, clicks: number): Promise<number[]> {
  const steps = [
    { action: 'navigate', url: `${origin}/form` },
    ...Array(clicks).fill({ action: 'click', target: 'button "Save"' }),
    { action: 'expect', text: `Saved ${clicks} times` },
  ];
  writeFileSync(join(rig.folder, 'clicks.json'), JSON.stringify(steps));
  return sample(async () => {
    const { ms, result } = await timed(() => agent.text('comet_playbook', { action: 'run', name: 'clicks.json' }));
    assert.match(result, /^Done/);
    return ms;
  }, SAMPLES);
}

/** Opens a form, fills it, clicks and reads. */
function work(agent: Agent, origin: string): Promise<number[]> {
  const steps = [
    { action: 'navigate', url: `${origin}/form` },
    { action: 'fill', target: 'textbox "Name"', value: 'Acme' },
    { action: 'click', target: 'button "Save"' },
  ];
  return sample(async () => {
    const { ms, result } = await timed(() => agent.text('comet_act', { steps }));
    assert.match(result, /Saved 1 times/);
    return ms;
  });
}
