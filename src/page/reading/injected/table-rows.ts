import { even } from '../notation.ts';
import type { Extracted } from '../reading-script.ts';
import { type Box, findBoxes, plainText } from './boxes.ts';
import { checkedState } from './fields.ts';
import { type GridRow, gridOf } from './grid.ts';
import { nameOf } from './names.ts';
import { TOGGLES } from './roles.ts';

/** With `only`, just those rows of the table. */
export function tableRows(table: Box, only?: Set<Element>): Extracted {
  const grid = joinPinned(gridOf(table));
  const firstData = grid.findIndex(({ isHeader }) => !isHeader);
  const headers = grid.slice(0, firstData < 0 ? undefined : firstData);
  const body = grid.filter((row, index) => index >= headers.length && !repeatsHeader(row, headers));
  const aside = new Set(only ? [] : asideIn(body, headers));
  const values = body
    .filter((row) => (only ? only.has(row.box.element) : !aside.has(row)))
    .map(({ slots }) => Array.from(slots, (cell, column) => (cell === slots[column - 1] ? '' : cellValue(cell))))
    .filter((cells) => cells.some(Boolean));

  const width = grid.reduce((most, { slots }) => Math.max(most, slots.length), 0);
  const used = Array.from({ length: width }, (_, column) => ({ column, title: titleOf(headers, column) })).filter(
    ({ column, title }) => title || values.some((cells) => cells[column]),
  );
  const columns = distinct(used.map(({ column, title }) => title || `column ${column + 1}`));
  const rows = values.map((cells) =>
    Object.fromEntries(used.map(({ column }, index) => [columns[index], cells[column] ?? ''])),
  );
  const total = Number(table.element.getAttribute('aria-rowcount')) - headers.length;
  const texts = [...aside].map(({ box }) => plainText([box])).filter(Boolean);
  return { columns, rows, ...(!only && total > body.length && { total }), ...(texts.length > 0 && { aside: texts }) };
}

/** The footer, and a lone row across all columns. A sum or a loop would take them for data. */
function asideIn(body: GridRow[], headers: GridRow[]): GridRow[] {
  const isFooter = ({ box }: GridRow): boolean => box.element.parentElement?.localName === 'tfoot';
  const [first, second] = body.filter((row) => !isFooter(row));
  const isNotice = !second && headers.length > 0 && first?.cells.length === 1 && first.slots.length > 1;
  return isNotice ? body : body.filter(isFooter);
}

/** A grid with pinned columns has each row in parts, and a virtual one keeps its rows in any order. */
function joinPinned(rows: GridRow[]): GridRow[] {
  const indexOf = ({ element }: Box, name: string): number => Number(element.getAttribute(name));
  if (!rows.every(({ box }) => indexOf(box, 'aria-rowindex'))) return rows;
  const joined = new Map<number, GridRow>();
  for (const row of rows) {
    const index = indexOf(row.box, 'aria-rowindex');
    const slots = [...(joined.get(index)?.slots ?? []), ...row.slots];
    slots.sort((a, b) => (a && b ? indexOf(a, 'aria-colindex') - indexOf(b, 'aria-colindex') : 0));
    joined.set(index, { ...row, slots });
  }
  return [...joined].sort(([a], [b]) => a - b).map(([, row]) => row);
}

function repeatsHeader(row: GridRow, headers: GridRow[]): boolean {
  return row.isHeader && headers.some(({ box }) => plainText([box]) === plainText([row.box]));
}

function titleOf(headers: GridRow[], column: number): string {
  // A title across the whole table names no column.
  const naming = headers.filter(({ cells, slots }) => headers.length === 1 || cells.length > 1 || slots.length === 1);
  const cells = new Set(naming.flatMap(({ slots }) => slots[column] ?? []));
  return even([...cells].map((cell) => plainText([cell]) || nameOf(cell.element)).join(' '));
}

/** Its text; failing that, the state of its checkbox or the name of its icon. */
export function cellValue(cell: Box | undefined): string {
  if (!cell) return '';
  const text = plainText([cell]);
  const [inner] = text ? [] : findBoxes([cell], ({ role }) => TOGGLES.has(role) || role === 'img');
  if (!inner) return text;
  return inner.role === 'img' ? nameOf(inner.element) : String(checkedState(inner.element) === 'checked');
}

/** Numbers the names that come again. */
export function distinct(names: string[]): string[] {
  const taken = new Set<string>();
  return names.map((name) => {
    let free = name;
    for (let number = 2; taken.has(free); number++) free = `${name} ${number}`;
    taken.add(free);
    return free;
  });
}
