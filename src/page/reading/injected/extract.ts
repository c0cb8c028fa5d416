import type { Extracted } from '../reading-script.ts';
import { type Box, contentsOf, findBoxes, isBox, plainText } from './boxes.ts';
import { closest } from './dom.ts';
import { isTable } from './grid.ts';
import { itemRows, itemsIn } from './item-rows.ts';
import { roleOf, TABLES } from './roles.ts';
import { tableRows } from './table-rows.ts';

/** Null if the elements are several tables, or one that holds several. */
export function extract(elements: Element[]): Extracted | null {
  const rows = elements.flatMap((element) => {
    if (element.localName === 'tbody') return [...element.children];
    return roleOf(element) === 'row' ? [element] : [];
  });
  const tables = new Set(rows.map((row) => closest(row, (outer) => TABLES.has(roleOf(outer)))));
  const [table] = tables.size === 1 ? [...tables].flatMap(boxesOf) : [];
  if (table) return tableRows(table, new Set(rows));

  const boxes = elements.flatMap(boxesOf);
  const [only] = boxes;
  if (!only || boxes.length > 1) return boxes.some(isTable) ? null : itemRows(boxes);

  const inner = findBoxes([only], isTable);
  const mostlyTables = inner[0] === only || plainText(inner).length * 2 > plainText([only]).length;
  if (!inner[0] || !mostlyTables) return itemRows(itemsIn(only));
  return inner.length === 1 ? tableRows(inner[0]) : null;
}

function boxesOf(element: Element | undefined): Box[] {
  return contentsOf(element ?? null, 'visible').filter(isBox);
}
