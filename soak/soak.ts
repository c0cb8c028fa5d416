import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Rig } from '../scripts/rig/rig.ts';
import { pollUntil } from '../src/base/wait.ts';
import type { Run } from '../src/runs/run.ts';
import { daemonPid, FAULTS, type Scene } from './faults.ts';
import { Findings, seeded } from './findings.ts';
import { type Site, startSite } from './site.ts';
import { PLAYBOOK, Worker } from './worker.ts';

export interface Options {
  seconds: number;
  agents: number;
  seed: number;
  /** The usual pause between two faults. */
  pauseMs?: number;
}

type Fault = keyof typeof FAULTS;

/** One daemon lives through the second half, so that its memory can be followed. A short soak cannot tell. */
const MEMORY = { leastSeconds: 240, mostGrowth: 1.2 };
const SYNC_PATIENCE_MS = 60_000;
const EXIT_PATIENCE_MS = 15_000;

/** Agents work while faults strike. Closes the rig, to see what it leaves. */
export async function soak(rig: Rig, { seconds, agents, seed, pauseMs = 6000 }: Options): Promise<Findings> {
  const findings = new Findings();
  const site = await startSite();
  rig.env.COMET_CC_LIFECYCLE_URL = `${site.url}/lifecycle`;
  writeFileSync(join(rig.folder, 'order.json'), JSON.stringify(PLAYBOOK));
  const workers = Array.from(
    { length: agents },
    (_, index) => new Worker(`agent-${index}`, rig, site.url, seeded(seed * 1000 + index), findings),
  );
  try {
    await rig.comet('session', 'start');
    const end = Date.now() + seconds * 1000;
    const watchedFrom = seconds < MEMORY.leastSeconds ? end : end - seconds * 500;
    const [memory] = await Promise.all([
      strike({ rig, site, workers, random: seeded(seed) }, findings, { end, watchedFrom, pauseMs }, seeded(-seed)),
      ...workers.map((worker) => worker.workUntil(() => Date.now() > end)),
    ]);
    checkMemory(memory, findings);
    checkOrders(rig, site, workers, findings);
    await checkRuns(rig, site, workers, findings);
    await rig.close();
    await pollUntil(() => processesIn(rig).length === 0, EXIT_PATIENCE_MS, 250);
    for (const command of processesIn(rig)) findings.expect(false, `A process is left: ${command.slice(0, 200)}`);
    return findings;
  } finally {
    await site.close();
  }
}

/** Every kind comes once before any comes again. Gives the daemon's memory, in KB, from `watchedFrom` on. */
async function strike(
  scene: Scene,
  findings: Findings,
  { end, watchedFrom, pauseMs }: Record<'end' | 'watchedFrom' | 'pauseMs', number>,
  order: Scene['random'],
): Promise<number[]> {
  const memory: number[] = [];
  for (let left: Fault[] = []; Date.now() < end; ) {
    await delay(pauseMs * order([0.5, 1, 1.5]));
    if (left.length === 0) left = Object.keys(FAULTS) as Fault[];
    const fault = order(left);
    left = left.filter((other) => other !== fault);
    const isWatched = Date.now() >= watchedFrom && watchedFrom < end;
    if (isWatched) memory.push(Number(execFileSync('ps', ['-o', 'rss=', '-p', String(await daemonPid(scene.rig))])));
    if (isWatched && fault === 'kill the daemon') continue;
    findings.count(
      await FAULTS[fault](scene).then(
        () => `fault: ${fault}`,
        () => 'fault: found nothing to strike',
      ),
    );
  }
  return memory;
}

/** The first third is the daemon warming up. */
function checkMemory(samples: number[], findings: Findings): void {
  if (samples.length === 0) return;
  const third = Math.floor(samples.length / 3);
  const median = (part: number[]): number => Math.round((part.toSorted((a, b) => a - b)[part.length >> 1] ?? 0) / 1024);
  const [before, after] = [median(samples.slice(third, -third)), median(samples.slice(-third))];
  Object.assign(findings.counts, {
    'memory: MB of the daemon, earlier': before,
    'memory: MB of the daemon, later': after,
  });
  findings.expect(after <= before * MEMORY.mostGrowth, `The daemon has grown from ${before} to ${after} MB`);
}

function checkOrders(rig: Rig, { orders }: Site, workers: Worker[], findings: Findings): void {
  const seen = new Set<string>();
  for (const reference of [...orders.map((order) => order.reference), ...rig.site.asks.map((ask) => ask.query_str)]) {
    findings.expect(!seen.has(reference), `"${reference}" was sent twice`);
    seen.add(reference);
  }
  for (const { reference, pageOf } of orders)
    findings.expect(reference.startsWith(`${pageOf}-`), `"${reference}" was sent from a page of ${pageOf}`);
  for (const reference of workers.flatMap(({ confirmed }) => confirmed))
    findings.expect(seen.has(reference), `${reference} was reported as done, and never arrived`);
}

async function checkRuns(rig: Rig, site: Site, workers: Worker[], findings: Findings): Promise<void> {
  site.stall(0);
  let stored = new Map<string, string>();
  const unsynced = async (): Promise<string[]> => {
    const { runs }: { runs: Run[] } = JSON.parse(await rig.comet('runs', 'export'));
    stored = new Map(runs.map(({ runId, status }) => [runId, status]));
    return [...stored.keys()].filter((runId) => site.statuses.get(runId) !== stored.get(runId));
  };
  await pollUntil(async () => (await unsynced()).length === 0, SYNC_PATIENCE_MS, 1000);
  for (const runId of await unsynced())
    findings.expect(false, `The Command Center has ${runId} as ${site.statuses.get(runId)}, not ${stored.get(runId)}`);
  for (const [runId, told] of workers.flatMap(({ acknowledged }) => [...acknowledged])) {
    // The reply to its end may have been lost.
    findings.expect(
      told === 'running' ? stored.has(runId) : stored.get(runId) === told,
      `${runId} was acknowledged as ${told}, and is ${stored.get(runId)}`,
    );
  }
  findings.counts['runs on record'] = stored.size;
}

function processesIn({ folder }: Rig): string[] {
  return execFileSync('ps', ['-xww', '-o', 'command='], { encoding: 'utf8' })
    .split('\n')
    .filter((command) => command.includes(folder));
}
