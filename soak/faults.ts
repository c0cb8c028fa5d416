import type { Rig } from '../scripts/rig/rig.ts';
import { ignore } from '../src/base/errors.ts';
import { within } from '../src/base/wait.ts';
import type { BrowserInfo } from '../src/browser/browser.ts';
import { Connection } from '../src/cdp/connection.ts';
import type { Session } from '../src/cdp/session.ts';
import type { Random } from './findings.ts';
import type { Site } from './site.ts';
import type { Worker } from './worker.ts';

export interface Scene {
  rig: Rig;
  site: Site;
  workers: Worker[];
  random: Random;
}

const SPIN_MS = 8000;
const STALL_MS = 12_000;
const TAKES_EFFECT_MS = 300;

/** Each throws if it finds nothing to strike. Every process that is killed is the rig's own. */
export const FAULTS = {
  'kill the daemon': async ({ rig }: Scene) => kill(await daemonPid(rig)),
  'kill the browser': async ({ rig }: Scene) => kill((await browserOf(rig)).pid),
  'kill a client': async ({ workers, random }: Scene) => kill(random(workers).agent?.pid),
  'crash a renderer': (scene: Scene) => inSomeTab(scene, (tab) => tab.send('Page.crash')),
  'close a tab': (scene: Scene) => inSomeTab(scene, (tab) => tab.send('Page.close')),
  'open a dialog': (scene: Scene) =>
    inSomeTab(scene, (tab) => tab.send('Runtime.evaluate', { expression: 'alert(1)' })),
  'spin a page': (scene: Scene) =>
    inSomeTab(scene, (tab) =>
      tab.send('Runtime.evaluate', {
        expression: `setTimeout(() => { for (const end = Date.now() + ${SPIN_MS}; Date.now() < end; ); })`,
      }),
    ),
  'stall the Command Center': async ({ site }: Scene) => site.stall(STALL_MS),
} satisfies Record<string, (scene: Scene) => Promise<void>>;

export async function daemonPid(rig: Rig): Promise<number | undefined> {
  return JSON.parse(await rig.comet('daemon', 'status', '--json')).pid;
}

async function browserOf(rig: Rig): Promise<BrowserInfo> {
  const { browser } = JSON.parse(await rig.comet('session', 'status', '--json'));
  if (!browser?.startedByBridge) throw new Error('No browser of the rig is running.');
  return browser;
}

function kill(pid: number | undefined): void {
  if (!pid) throw new Error('It is not running.');
  process.kill(pid, 'SIGKILL');
}

async function inSomeTab({ rig, random }: Scene, strike: (tab: Session) => Promise<unknown>): Promise<void> {
  const version = await fetch(`http://${(await browserOf(rig)).endpoint}/json/version`);
  const connection = await Connection.open(
    ((await version.json()) as { webSocketDebuggerUrl: string }).webSocketDebuggerUrl,
  );
  try {
    const { targetInfos } = await connection.browser.send('Target.getTargets');
    const { targetId } = random(targetInfos.filter(({ type, url }) => type === 'page' && url.startsWith('http')));
    // Most of these never answer.
    await within(TAKES_EFFECT_MS, strike(await connection.attach(targetId)).catch(ignore));
  } finally {
    connection.close();
  }
}
