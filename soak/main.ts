// npm run soak -- [--seconds 600] [--agents 16] [--seed 1]
import { parseArgs } from 'node:util';
import { interruptibly, runCommand } from '../scripts/command.ts';
import { withRig } from '../scripts/rig/rig.ts';
import { useOwnDisplay } from '../scripts/setup/display.ts';
import { provideBrowser } from '../scripts/setup/provide.ts';
import { soak } from './soak.ts';

await runCommand(async () => {
  const number = (usual: number): { type: 'string'; default: string } => ({ type: 'string', default: String(usual) });
  const { values } = parseArgs({ options: { seconds: number(600), agents: number(16), seed: number(1) } });
  const options = { seconds: Number(values.seconds), agents: Number(values.agents), seed: Number(values.seed) };
  if (!Object.values(options).every((value) => Number.isInteger(value) && value > 0))
    throw new Error('Each option is a whole number.');
  const browser = await provideBrowser({ window: true });
  await interruptibly(async () => {
    await useOwnDisplay();
    const { counts, violations } = await withRig(browser, (rig) => soak(rig, options));
    for (const [what, count] of Object.entries(counts).sort()) console.log(`${String(count).padStart(6)}  ${what}`);
    console.log(`\n${violations.join('\n') || 'Every promise held.'}`);
    process.exitCode = Number(violations.length > 0);
  });
});
