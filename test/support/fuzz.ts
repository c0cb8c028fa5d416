import fc from 'fast-check';

/** For `fc.assert`. COMET_FUZZ_SEED picks other cases, and COMET_FUZZ_TIMES that many times more of them. */
export function cases(numRuns: number) {
  const { COMET_FUZZ_SEED = 1, COMET_FUZZ_TIMES = 1 } = process.env;
  return { seed: Number(COMET_FUZZ_SEED), numRuns: numRuns * Number(COMET_FUZZ_TIMES) };
}

/** Texts made of these pieces, with now and then any other character. */
export function textOf(...pieces: string[]) {
  const any = fc.string({ unit: 'binary', minLength: 1, maxLength: 1 });
  return fc.string({ unit: fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 9 }, any) });
}

/** Where to cut bytes, in thousandths of their length. */
export const cuts = fc.array(fc.nat(1000), { maxLength: 40 });

export function cutUp(bytes: Buffer, at: number[]) {
  const ends = [...at.map((share) => Math.floor((share * bytes.length) / 1000)).sort((a, b) => a - b), bytes.length];
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
}
