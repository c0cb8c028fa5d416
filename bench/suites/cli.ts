import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { COMET_CLI, type Rig } from '../../scripts/rig/rig.ts';
import { startBrowser } from '../browser.ts';
import { now, type Row, sample } from '../measure.ts';

const GOAL_TIMES_BARE_NODE = 2;

export default async function cliSuite(rig: Rig): Promise<Row[]> {
  await startBrowser(rig);
  rig.site.script('tide', { answer: 'At noon.' });
  await rig.comet('ask', 'When is high tide?');

  // In turns, so that a change in the machine's load falls on all alike.
  const rounds = await sample(async () => ({
    bare: await timeNode(rig, ['-e', '0'], /^$/),
    mode: await timeNode(rig, [COMET_CLI, 'mode'], /^Current mode: search/),
    poll: await timeNode(rig, [COMET_CLI, 'poll'], /^Status: COMPLETED\n\nAt noon\./),
  }));

  return [
    { name: '`node -e 0`', samples: rounds.map(({ bare }) => bare), unit: 'ms' },
    ...(['mode', 'poll'] as const).flatMap((command): Row[] => [
      { name: `Warm \`comet ${command}\``, samples: rounds.map((round) => round[command]), unit: 'ms' },
      {
        name: `Warm \`comet ${command}\` against \`node -e 0\``,
        samples: rounds.map((round) => round[command] / round.bare),
        unit: '×',
        goal: GOAL_TIMES_BARE_NODE,
      },
    ]),
  ];
}

async function timeNode({ env, folder }: Rig, args: string[], expected: RegExp): Promise<number> {
  const child = spawn(process.execPath, args, { env, cwd: folder, stdio: ['ignore', 'pipe', 'inherit'] });
  // After the fork: its cost is this large process's, and would flatter the ratio.
  const startedAt = now();
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  const elapsed = now() - startedAt;
  assert.equal(code, 0);
  assert.match(output, expected);
  return elapsed;
}
