import { setTimeout as delay } from 'node:timers/promises';
import { FAULTS, type Fault, type Scene } from './faults.ts';
import type { Findings } from './findings.ts';
import type { Random } from './random.ts';

export interface Schedule {
  end: number;
  /** From then on the daemon is left alive. */
  sparedFrom: number;
  /** The usual pause between two faults. */
  pauseMs: number;
  random: Random;
}

const KINDS = Object.keys(FAULTS) as Fault[];
/** A fault can miss: there is no tab just after the browser has died. */
const MOST_TRIES = 20;
const NEXT_TRY_MS = 500;

/** Strikes in rounds, each with every kind of fault once. The first round is finished however late it is. */
export async function strike(scene: Scene, findings: Findings, schedule: Schedule): Promise<void> {
  const { end, sparedFrom, pauseMs, random } = schedule;
  for (let round = 0; Date.now() < end; round++) {
    for (const fault of shuffled(KINDS, random)) {
      await delay(pauseMs * random([0.2, 1, 1.8]));
      if (round > 0 && Date.now() >= end) return;
      if (fault === 'kill the daemon' && Date.now() >= sparedFrom) continue;
      findings.expect('progress', await tryHard(fault, scene, findings), `The fault "${fault}" did not strike`);
    }
  }
}

async function tryHard(fault: Fault, scene: Scene, findings: Findings): Promise<boolean> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const hasStruck = await FAULTS[fault](scene).catch(() => false);
    findings.tell(`${hasStruck ? 'FAULT' : 'MISSED'}: ${fault}`);
    if (hasStruck) {
      findings.count(`fault: ${fault}`);
      return true;
    }
    await delay(NEXT_TRY_MS);
  }
  return false;
}

function shuffled<T>(items: T[], random: Random): T[] {
  if (items.length === 0) return [];
  const first = random(items);
  const rest = items.filter((item) => item !== first);
  return [first, ...shuffled(rest, random)];
}
