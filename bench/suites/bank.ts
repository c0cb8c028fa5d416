import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from '../../scripts/rig/agent.ts';
import type { Rig } from '../../scripts/rig/rig.ts';
import { type Bank, FOUR_PAGES, startBank } from '../../test-sites/bank/index.ts';
import { startBrowser } from '../browser.ts';
import { type Row, sample, timed } from '../measure.ts';

const SAMPLES = 10;
const GOAL_CALLS = 6;

export default async function bankSuite(rig: Rig): Promise<Row[]> {
  await startBrowser(rig);
  const bank = await startBank();
  try {
    const agent = await rig.connect();
    const jobs = await sample(async (round) => {
      bank.reset();
      const path = join(rig.folder, `statement-${round}.csv`);
      const job = await timed(() => doTheJob(agent, bank, path));
      const dates = [...job.result.join().matchAll(/^(\d{4}-\d\d-\d\d)\|/gm)].map(([, date]) => date);
      assert.deepEqual(
        dates,
        bank.rowsFor(FOUR_PAGES).map(({ date }) => date),
      );
      assert.equal(readFileSync(path, 'utf8'), bank.csvFor(FOUR_PAGES));
      return job;
    }, SAMPLES);
    return [
      { name: 'The bank job', samples: jobs.map(({ ms }) => ms), unit: 'ms' },
      {
        name: 'The bank job: calls',
        samples: jobs.map(({ result }) => result.length),
        unit: 'calls',
        goal: GOAL_CALLS,
      },
      { name: 'The bank job: size', samples: jobs.map(({ result }) => result.join('').length), unit: 'chars' },
    ];
  } finally {
    await bank.close();
  }
}

/** Each call names only what the reply before it has shown. Gives the replies. */
async function doTheJob(agent: Agent, { signInUrl, credentials }: Bank, path: string): Promise<string[]> {
  const act = (...steps: object[]): Promise<string> => agent.text('comet_act', { steps });
  const extract = { action: 'extract', target: 'table' };
  const turn = [{ action: 'click', target: 'button "Go to next page"' }, extract];
  return [
    await agent.text('comet_navigate', { url: signInUrl }),
    await act(
      { action: 'fill', target: 'textbox "Username"', value: credentials.username },
      { action: 'fill', target: 'textbox "Password"', value: credentials.password },
      { action: 'click', target: 'button "Sign in"' },
    ),
    await act(
      { action: 'select', target: 'combobox "Account"', value: FOUR_PAGES.account },
      { action: 'fill', target: 'label=From', value: FOUR_PAGES.from },
      { action: 'fill', target: 'label=To', value: FOUR_PAGES.to },
      { action: 'click', target: 'button "Apply"' },
      extract,
    ),
    await act(...turn, ...turn, ...turn, { action: 'download', target: 'link "Export CSV"', path }),
  ];
}
