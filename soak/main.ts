// npm run soak -- [--seconds 600] [--agents 16] [--seed 1] [--verbose]
import { parseArgs } from 'node:util';
import { interruptibly, runCommand } from '../scripts/command.ts';
import { withRig } from '../scripts/rig/rig.ts';
import { useOwnDisplay } from '../scripts/setup/display.ts';
import { provideBrowser } from '../scripts/setup/provide.ts';
import { type Findings, PROMISES, type Promised } from './findings.ts';
import { soak } from './soak.ts';

const SHOWN_VIOLATIONS = 10;

function print({ figures, violations, unjudged }: Findings): void {
  for (const [what, figure] of Object.entries(figures).sort()) console.log(`${String(figure).padStart(7)}  ${what}`);
  console.log();
  for (const [name, promise] of Object.entries(PROMISES) as [Promised, string][]) {
    const broken = violations.filter((violation) => violation.promise === name);
    if (broken.length > 0) console.log(`✖ ${promise}: broken ${broken.length} times`);
    else console.log(unjudged.has(name) ? `- ${promise}: the soak was too short to tell` : `✔ ${promise}`);
    for (const { text } of broken.slice(0, SHOWN_VIOLATIONS)) console.log(text.replace(/^/gm, '    '));
  }
}

await runCommand(async () => {
  const number = (usual: number): { type: 'string'; default: string } => ({ type: 'string', default: String(usual) });
  const { values } = parseArgs({
    options: { seconds: number(600), agents: number(16), seed: number(1), verbose: { type: 'boolean' } },
  });
  const options = { seconds: Number(values.seconds), agents: Number(values.agents), seed: Number(values.seed) };
  if (!Object.values(options).every((value) => Number.isInteger(value) && value > 0))
    throw new Error('--seconds, --agents and --seed each take a whole number above 0.');
  const browser = await provideBrowser({ window: true });
  await interruptibly(async () => {
    await useOwnDisplay();
    console.log(`${options.agents} agents work for ${options.seconds} s, with seed ${options.seed}.\n`);
    const onEvent = values.verbose ? console.log : undefined;
    const findings = await withRig(browser, (rig) => soak(rig, { ...options, onEvent }));
    print(findings);
    process.exitCode = Number(findings.violations.length > 0);
  });
});
