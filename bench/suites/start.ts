import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Rig } from '../../scripts/rig/rig.ts';
import { now, type Row, sample } from '../measure.ts';

export default async function startSuite(rig: Rig): Promise<Row[]> {
  const cold = await sample(async () => {
    await rig.comet('daemon', 'stop');
    return timeStart(rig);
  });
  const warm = await sample(() => timeStart(rig));

  const { running } = JSON.parse(await rig.comet('session', 'status', '--json'));
  assert.ok(running === false && !existsSync(join(rig.home, 'profile')), 'Listing the tools started a browser.');

  return Object.entries({ cold, warm }).flatMap(([daemon, timings]) =>
    (['initialize', 'tools/list'] as const).map((step) => ({
      name: `\`comet-mcp\` start → \`${step}\` (${daemon} daemon, no browser)`,
      samples: timings.map((timing) => timing[step]),
      unit: 'ms',
    })),
  );
}

async function timeStart(rig: Rig): Promise<Record<'initialize' | 'tools/list', number>> {
  const startedAt = now();
  const { client } = await rig.connect();
  const initialize = now() - startedAt;
  const { tools } = await client.listTools();
  const listed = now() - startedAt;
  await client.close();
  assert.ok(
    tools.some(({ name }) => name === 'comet_ask'),
    'comet_ask is not listed.',
  );
  return { initialize, 'tools/list': listed };
}
