import { isDeepStrictEqual } from 'node:util';
import { toCsv } from '../base/csv.ts';
import { CometError } from '../base/errors.ts';
import { isRecord } from '../base/json.ts';

/** An object puts keys such as 2025 first, and an empty list has none, so the order of the columns is kept apart. */
const columnsOf = new WeakMap<unknown[], string[]>();

/** A new list, since a loop may be going through the old one. */
export function appended(earlier: unknown, { columns, rows }: { columns: string[]; rows: unknown[] }): unknown[] {
  const before = Array.isArray(earlier) ? earlier : [];
  const all = before.concat(rows);
  columnsOf.set(all, [...new Set([...(columnsOf.get(before) ?? []), ...columns])]);
  return all;
}

/** Else a page that has not turned would count twice, and a sign-in form would pass for the last page. */
export function checkTurned(before: object[] = [], now: object[]): void {
  const [first] = before;
  if (!first || !now[0]) return;
  if (!Object.keys(now[0]).some((column) => Object.hasOwn(first, column)))
    throw new CometError(
      'ACTION_FAILED',
      'These rows have no column of the page before. The site may have signed you out.',
    );
  if (isDeepStrictEqual(before, now.slice(0, before.length)))
    throw new CometError(
      'ACTION_FAILED',
      'The rows of the page before are still there. If next adds to the list, leave append out. If the page is slow, give this step retries.',
    );
}

export function asFile(value: unknown, format: string): string {
  if (format === 'json') return `${JSON.stringify(value, null, 2)}\n`;
  const list = Array.isArray(value) ? value : [value];
  if (!list.every(isRecord)) return toCsv(list.map((item) => [item].flat()));
  const columns = [...new Set([...(columnsOf.get(list) ?? []), ...list.flatMap((row) => Object.keys(row))])];
  return toCsv([
    columns,
    ...list.map((row) => columns.map((column) => (Object.hasOwn(row, column) ? row[column] : ''))),
  ]);
}
