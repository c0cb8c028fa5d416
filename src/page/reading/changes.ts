/** What differs between two trees, in at most about `budget` characters. */
export function describeChanges(before: string, after: string, budget: number): string {
  const old = new Set(before.split('\n'));
  const added = after.split('\n').filter((line) => !old.has(line));
  return added
    .map((line) => `+ ${line}`)
    .join('\n')
    .slice(0, budget);
}
