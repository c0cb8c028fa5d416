/** What a soak has seen: how often each thing happened, and each promise that was broken. */
export class Findings {
  readonly counts: Record<string, number> = {};
  readonly violations: string[] = [];

  count(what: string): void {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  }

  expect(holds: unknown, violation: string): void {
    if (!holds) this.violations.push(violation);
  }
}

export type Random = <T>(choices: readonly T[]) => T;

/** The same seed makes the same choices. */
export function seeded(seed: number): Random {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  return (choices) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return choices[(state >>> 0) % choices.length] as (typeof choices)[number];
  };
}
