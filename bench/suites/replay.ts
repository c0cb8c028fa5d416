import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Rig } from '../../scripts/rig/rig.ts';
import { type Bank, FOUR_PAGES, startBank } from '../../test-sites/bank/index.ts';
import { startBrowser } from '../browser.ts';
import { type Row, sample, timed } from '../measure.ts';

const SAMPLES = 5;

/** The bank job as a playbook. */
export default async function replaySuite(rig: Rig): Promise<Row[]> {
  const bank = await startBank();
  try {
    Object.assign(rig.env, { COMET_SECRET_BANK: bank.credentials.password, COMET_SECRET_BANK_SITES: bank.url });
    writeFileSync(join(rig.folder, 'bank.json'), JSON.stringify(playbookFor(bank)));
    await startBrowser(rig);
    const agent = await rig.connect();
    const replays = await sample(async (round) => {
      bank.reset();
      agent.replies.length = 0;
      const inputs = { path: `statement-${round}.csv` };
      const { ms, result } = await timed(() =>
        agent.text('comet_playbook', { action: 'run', name: 'bank.json', inputs }),
      );
      assert.match(result, new RegExp(`^Done.*^transactions: ${bank.rowsFor(FOUR_PAGES).length}$`, 'ms'));
      assert.equal(readFileSync(join(rig.folder, inputs.path), 'utf8'), bank.csvFor(FOUR_PAGES));
      return { ms, calls: agent.replies.length, chars: result.length };
    }, SAMPLES);
    return [
      { name: 'The bank job, replayed', samples: replays.map(({ ms }) => ms), unit: 'ms' },
      { name: 'The bank job, replayed: calls', samples: replays.map(({ calls }) => calls), unit: 'calls', goal: 1 },
      { name: 'The bank job, replayed: size', samples: replays.map(({ chars }) => chars), unit: 'chars' },
    ];
  } finally {
    await bank.close();
  }
}

function playbookFor({ signInUrl, credentials }: Bank): object {
  const extract = { action: 'extract', target: 'table', as: 'rows', append: true };
  return {
    inputs: { path: { required: true } },
    steps: [
      { action: 'navigate', url: signInUrl },
      { action: 'fill', target: 'textbox "Username"', value: credentials.username },
      { action: 'fill', target: 'textbox "Password"', value: '{{ secret.BANK }}' },
      { action: 'click', target: 'button "Sign in"' },
      { action: 'select', target: 'combobox "Account"', value: FOUR_PAGES.account },
      { action: 'fill', target: 'label=From', value: FOUR_PAGES.from },
      { action: 'fill', target: 'label=To', value: FOUR_PAGES.to },
      { action: 'click', target: 'button "Apply"' },
      { action: 'repeat', next: 'button "Go to next page"', steps: [extract] },
      { action: 'download', target: 'link "Export CSV"', path: '{{ path }}' },
    ],
    outputs: { transactions: '{{ rows | count }}' },
  };
}
