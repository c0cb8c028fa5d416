// npm run bench -- [names of suites and of tools]
import { readdirSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { basename } from 'node:path';
import { interruptibly, runCommand } from '../scripts/command.ts';
import { withRig } from '../scripts/rig/rig.ts';
import { useOwnDisplay } from '../scripts/setup/display.ts';
import { provideBrowser } from '../scripts/setup/provide.ts';
import { startBrowser } from './browser.ts';
import type { Row, Suite } from './measure.ts';
import { chart } from './peers/chart.ts';
import { CONTENDERS, compare, comparisonTable } from './peers/compare.ts';
import { installPeers } from './peers/install.ts';
import { table } from './table.ts';

const SUITES = new URL('suites/', import.meta.url);
const CHART = new URL('../docs/benchmarks.svg', import.meta.url);

function chooseSuites(wanted: string[]): string[] {
  const known = readdirSync(SUITES)
    .flatMap((file) => (file.endsWith('.ts') ? basename(file, '.ts') : []))
    .concat(Object.keys(CONTENDERS));
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no suite "${unknown}". There are: ${known.join(', ')}.`);
  return wanted.length > 0 ? wanted : known;
}

async function describeMachine(browser: string): Promise<string> {
  const load = loadavg()[0]?.toFixed(1);
  const { name, version } = await withRig(browser, startBrowser);
  const hardware = `${cpus()[0]?.model}, ${availableParallelism()} cores, load ${load}`;
  return `${hardware}; ${process.platform}, Node ${process.versions.node}, ${name} ${version}`;
}

async function measure(suites: string[], browser: string): Promise<Row[]> {
  const rows: Row[] = [];
  for (const name of suites) {
    console.error(`Measuring ${name}…`);
    const suite: Suite = (await import(new URL(`${name}.ts`, SUITES).href)).default;
    rows.push(...(await withRig(browser, suite)));
  }
  return rows;
}

await runCommand(async () => {
  const chosen = chooseSuites(process.argv.slice(2));
  const suites = chosen.filter((name) => !CONTENDERS[name]);
  const contenders = Object.entries(CONTENDERS).flatMap(([name, each]) => (chosen.includes(name) ? each : []));
  const peers = contenders.some((each) => each !== CONTENDERS.comet) ? installPeers() : [];
  const browser = await provideBrowser({ window: true });
  await interruptibly(async (signal) => {
    await useOwnDisplay();
    console.log(`\n${[await describeMachine(browser), ...peers].join('; ')}\n`);
    if (suites.length > 0) console.log(`\n${table(await measure(suites, browser))}\n`);
    if (contenders.length === 0) return;
    const comparison = await compare(browser, contenders, signal);
    console.log(`\n${comparisonTable(comparison)}`);
    if (contenders.length === Object.keys(CONTENDERS).length) writeFileSync(CHART, chart(comparison));
  });
});
