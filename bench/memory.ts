import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import type { Rig } from '../scripts/rig/rig.ts';

/** Summed, so a program's shared pages count once for each of its processes. */
export function residentMb(pids: (number | undefined)[]): number {
  const distinct = [...new Set(pids)];
  const sizes = execFileSync('ps', ['-o', 'rss=', '-p', distinct.join()], { encoding: 'utf8' }).trim().split(/\s+/);
  assert.equal(sizes.length, distinct.length);
  return sizes.reduce((sum, kb) => sum + Number(kb) / 1024, 0);
}

export async function daemonMb(rig: Rig): Promise<number> {
  return residentMb([await rig.daemonPid()]);
}
