import type { Row } from './measure.ts';

const HEADINGS = ['Measure', 'Median', '10% to 90%', 'Worst', 'Goal'];
const DECIMALS: Partial<Record<Row['unit'], number>> = { ms: 1, '×': 2 };

/** Markdown that also reads well in a terminal. */
export function table(rows: Row[]): string {
  const body = rows.map(cells);
  const widths = HEADINGS.map((heading, column) =>
    Math.max(heading.length, ...body.map((line) => line[column]?.length ?? 0)),
  );
  return [HEADINGS, widths.map((width) => '-'.repeat(width)), ...body]
    .map((line) => `| ${line.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}

export function missesGoal({ samples, goal = Number.POSITIVE_INFINITY }: Row): boolean {
  return !(quantile(samples, 0.5) <= goal);
}

function cells(row: Row): string[] {
  const { name, samples, unit, goal } = row;
  const at = (share: number): string => quantile(samples, share).toFixed(DECIMALS[unit] ?? 0);
  const verdict = goal === undefined ? '' : `${goal} ${unit}: ${missesGoal(row) ? 'MISSED' : 'met'}`;
  return [name, `${at(0.5)} ${unit}`, `${at(0.1)} to ${at(0.9)}`, at(1), verdict];
}

/** Interpolates between the two nearest samples. */
function quantile(samples: number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * share;
  const [below = Number.NaN, above = below] = sorted.slice(Math.floor(position));
  return below + (above - below) * (position % 1);
}
