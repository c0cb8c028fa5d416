import { diffChars } from 'diff';
import { looseName } from './loosely.ts';

const LONGEST_COMPARED = 60;
const LEAST_LIKENESS = 0.6;

/** For an error about `written`: the known name that it comes near, or else all of them. */
export function suggest(written: string, known: string[]): string {
  const wanted = looseName(written.slice(0, LONGEST_COMPARED));
  const likeness = (name: string): number => {
    const shared = diffChars(wanted, looseName(name)).filter(({ added, removed }) => !added && !removed);
    return (2 * shared.reduce((sum, { count }) => sum + count, 0)) / (wanted.length + looseName(name).length);
  };
  const [best] = known.map((name) => ({ name, share: likeness(name) })).sort((one, other) => other.share - one.share);
  if (best && best.share >= LEAST_LIKENESS) return `Did you mean "${best.name}"?`;
  return known.length > 0 ? `Use one of: ${known.join(', ')}.` : 'There are none.';
}
