import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Rig, withRig } from '../../scripts/rig/rig.ts';
import { messageOf } from '../../src/base/errors.ts';
import { startBank } from '../../test-sites/bank/index.ts';
import { startBrowser } from '../browser.ts';
import { servePages } from '../pages.ts';
import { asMarkdown, formatted, quantile } from '../table.ts';
import { agentBrowser } from './agent-browser.ts';
import { cometBridge } from './comet-bridge.ts';
import { type Results, runCourse } from './course.ts';
import { devtools } from './devtools.ts';
import type { Arena, Contender } from './driver.ts';
import { playwright } from './playwright.ts';

/** By each tool's name, ours first. */
export type Comparison = Record<string, Results>;

export const CONTENDERS: Record<string, Contender> = {
  comet: cometBridge,
  playwright,
  devtools,
  'agent-browser': agentBrowser,
};

/** How many times better than the best peer it is to be. */
const GOALS: Record<string, number> = {
  'Start to first read': 1.5,
  'Read the form': 2,
  'Read the article': 2,
  'Read the table': 5,
  'Read the table: size': 2,
  Click: 1,
  Fill: 1,
  Screenshot: 1,
  'The bank job': 2,
  'The bank job: size': 3,
  'Memory of eight agents': 2,
};

/** Each tool gets a new browser, since some leave its download settings changed. */
export async function compare(browser: string, contenders: Contender[], signal: AbortSignal): Promise<Comparison> {
  const [pages, bank] = await Promise.all([servePages(), startBank()]);
  const comparison: Comparison = {};
  try {
    for (const contender of contenders) {
      console.error(`Measuring ${contender.name}…`);
      const run = (): Promise<Results> =>
        withRig(browser, async (rig) => runCourse(contender, { arena: await arenaIn(rig), pagesUrl: pages.url, bank }));
      comparison[contender.name] = await run().catch((error) => {
        // A peer's mishap is not ours to mend, so it gets a second try. We get none.
        if (contender === cometBridge || signal.aborted) throw error;
        console.error(`${messageOf(error)}\n${contender.name} failed, and starts over…`);
        return run();
      });
    }
    return comparison;
  } finally {
    await Promise.all([pages.close(), bank.close()]);
  }
}

export function comparisonTable(comparison: Comparison): string {
  const [ours = {}, ...peers] = Object.values(comparison);
  const rows = Object.entries(ours).map(([work, { unit, samples }]) => {
    const cell = (results: Results): string => {
      const at = (share: number): string => formatted(quantile(results[work]?.samples ?? [], share), unit);
      return unit === 'ms' ? `${at(0.5)} (${at(0.1)}–${at(0.9)})` : at(0.5);
    };
    const ratio = Math.min(...peers.map((peer) => quantile(peer[work]?.samples ?? [], 0.5))) / quantile(samples, 0.5);
    const goal = GOALS[work];
    const verdict =
      peers.length > 0
        ? [`${ratio.toFixed(2)}×`, goal ? `${goal}×: ${ratio >= goal ? 'met' : 'MISSED'}` : '']
        : ['', ''];
    return [work.endsWith(unit) ? work : `${work}, ${unit}`, ...[ours, ...peers].map(cell), ...verdict];
  });
  return asMarkdown(['Work', ...Object.keys(comparison), 'Against the best', 'Goal'], rows);
}

async function arenaIn(rig: Rig): Promise<Arena> {
  const downloads = join(rig.folder, 'Downloads');
  const profile = join(rig.home, 'profile', 'Default');
  for (const folder of [downloads, profile]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(profile, 'Preferences'), JSON.stringify({ download: { default_directory: downloads } }));
  const { endpoint } = await startBrowser(rig);
  // So that a peer has the browser to itself.
  await rig.comet('daemon', 'stop');
  return { rig, downloads, endpoint };
}
