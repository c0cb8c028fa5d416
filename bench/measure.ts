import type { Rig } from '../scripts/rig/rig.ts';

/** The default export of each file in suites/. It gets a new rig, and throws if a result is wrong. */
export type Suite = (rig: Rig) => Promise<Row[]>;

export interface Row {
  name: string;
  samples: number[];
  unit: 'ms' | '×' | 'chars' | 'bytes' | 'calls' | 'MB';
  /** The most that the median may be. */
  goal?: number;
}

const WARM_UPS = 3;
const SAMPLES = 30;

/** Runs `once` again and again, one run at a time, and drops the first few. */
export async function sample<T>(once: (round: number) => Promise<T>, samples = SAMPLES): Promise<T[]> {
  const results: T[] = [];
  for (let round = 0; round < WARM_UPS + samples; round++) results.push(await once(round));
  return results.slice(WARM_UPS);
}

export async function timed<T>(work: () => Promise<T>): Promise<{ ms: number; result: T }> {
  const startedAt = now();
  const result = await work();
  return { ms: now() - startedAt, result };
}

/** In milliseconds, on the clock that the stand-in uses. */
export function now(): number {
  return toMs(process.hrtime.bigint());
}

export function toMs(nanoseconds: bigint): number {
  return Number(nanoseconds) / 1e6;
}
