export type Random = <T>(choices: readonly T[]) => T;

/** The same seed makes the same choices. */
export function seeded(seed: number): Random {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  return (choices) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return choices[Math.floor(((state >>> 0) / 2 ** 32) * choices.length)] as (typeof choices)[number];
  };
}
