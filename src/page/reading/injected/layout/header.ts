import { matches } from '../../../injected/members.ts';
import { even } from '../../notation.ts';
import { parentOf } from '../dom.ts';
import { perCall } from '../kept/memo.ts';
import { elementsIn, fits, isControl, leavesIn, templateIn } from '../likeness.ts';
import { cellsOf, drawnIn, rectOf } from './cells.ts';

// Finds the line that names the columns of some rows. A row that is taken for it would be lost, so the more it looks
// like the rows, the more it must show.

/** A scroll bar or padding may shift the rows against their header. */
const SHIFT_PX = 20;
const MOST_LEVELS = 10;
const NEIGHBOURS = 3;
const LONGEST_TITLE = 50;
const SAYS_HEADER = /head|hdr|titles|(^|[\s_-])th\b/i;
const USUAL_TITLE =
  /^(amount|balance|date|description|id|name|price|qty|quantity|status|sum|total|value|betrag|datum)$/i;
const HEADING = 'h1, h2, h3, h4, h5, h6, [role=heading]';

export const wordsIn = perCall((element: Element): string =>
  even(
    leavesIn(element)
      .map((leaf) => (leaf instanceof HTMLInputElement ? '' : leaf.textContent))
      .join(' '),
  ),
);

/** `rows` are siblings, and each is a line of cells. The header may be the first of them. */
export function headerOf(rows: Element[]): Element | undefined {
  const [first, ...rest] = rows;
  if (!first) return undefined;
  const above = linesAbove(first).find((line) => !isRowOfOthers(line) && isHeader(line, rows, false));
  // A first row that says it is the header is nearer than any line above.
  const isOwn = rest.length > 0 && (!above || saysHeader(first)) && isHeader(first, rest, true);
  return isOwn ? first : above;
}

/** The nearest first. Groups of rows share the header that comes before the first group. */
function linesAbove(row: Element): Element[] {
  const linesIn = (element: Element, depth: number): Element[] => {
    const own = cellsOf(element) ? [element] : [];
    const parts = depth < NEIGHBOURS && elementsIn(element).length <= 2 * NEIGHBOURS ? drawnIn(element) : [];
    return [...own, ...parts.reverse().flatMap((part) => linesIn(part, depth + 1))];
  };
  const lines: Element[] = [];
  let inner = row;
  for (let level = 0, outer = parentOf(row); outer && level < MOST_LEVELS; level++, outer = parentOf(inner)) {
    const [siblings, index] = [elementsIn(outer), indexesIn(outer).get(inner) ?? 0];
    const near = siblings.slice(Math.max(0, index - NEIGHBOURS), index).reverse();
    for (const sibling of new Set([...near, ...siblings.slice(0, Math.min(index, NEIGHBOURS)).reverse()]))
      if (!matches(sibling, 'table, nav, [role=grid], [role=table]')) lines.push(...linesIn(sibling, 0));
    inner = outer;
  }
  return lines;
}

const indexesIn = perCall((parent: Element) => new Map(elementsIn(parent).map((child, index) => [child, index])));

function isRowOfOthers(line: Element): boolean {
  const parent = parentOf(line);
  const template = parent && templateIn(parent);
  return !!template && template.examples.length > 2 && fits(line, template) && !saysHeader(line);
}

function saysHeader(line: Element): boolean {
  const parts = [line, line.parentElement?.childElementCount === 1 ? line.parentElement : line, cellsOf(line)?.[0]];
  return parts.some(
    (part) => part && SAYS_HEADER.test(`${part.localName} ${part.className} ${part.getAttribute('data-testid')}`),
  );
}

function isHeader(line: Element, rows: Element[], isAmongRows: boolean): boolean {
  const cells = cellsOf(line) ?? [];
  const titled = cells.filter(wordsIn);
  const sample = rows.slice(0, 2 * NEIGHBOURS);
  const isNamed = saysHeader(line) && !sample.every(saysHeader);
  const isTitle = (text: string): boolean =>
    text.length <= LONGEST_TITLE && (!/\d/.test(text) || (isNamed && !/\d[.,:/-]\d/.test(text)));
  if (titled.length < 2 || !titled.map(wordsIn).every(isTitle) || !standsOver(line, titled, sample)) return false;

  const isNumeric = (index: number): boolean => areNumbers(sample.map((row) => cellsOf(row)?.[index] ?? row));
  const overNumbers = cells.filter((cell, index) => wordsIn(cell) && isNumeric(index)).length;
  const usual = titled.filter((cell) => USUAL_TITLE.test(wordsIn(cell))).length;
  const looksOther = sample.every((row) => lookOf(row) !== lookOf(line));
  const signs = Math.min(overNumbers, 2) + Math.min(usual, 2) + Number(looksOther);
  return isNamed || signs >= (isAmongRows ? 2 : 1) || (looksOther && sample.every((row) => isBolder(line, row)));
}

/** For cells that have no element around them. Labels beside their values, or above their fields, are no titles. */
export function areTitlesOver(cells: Element[], rows: (Element | undefined)[][]): boolean {
  const titled = cells.filter(wordsIn);
  const isTitle = (cell: Element): boolean =>
    wordsIn(cell).length <= LONGEST_TITLE &&
    !/\d[.,:/-]\d|^\d{1,3}$|:$/.test(wordsIn(cell)) &&
    !matches(cell, 'label, dt');
  const kindOf = (cell: Element): string => `${cell.localName} ${saysHeader(cell)} ${lookOf(cell)}`;
  const kinds = new Set(titled.map(kindOf));
  if (titled.length < 2 || kinds.size > 1 || !titled.every(isTitle)) return false;
  const below = (column: number): Element[] => rows.flatMap((row) => row[column] ?? []).filter(wordsIn);
  const overNumbers = cells.filter((cell, column) => wordsIn(cell) && areNumbers(below(column)) && !areNumbers([cell]));
  const usual = titled.filter((cell) => USUAL_TITLE.test(wordsIn(cell)));
  const [first = [], second = []] = rows.map((row) => row.filter((cell): cell is Element => !!cell && !!wordsIn(cell)));
  const standsOut = first.length > 1 && [...first, ...second].every((cell) => !kinds.has(kindOf(cell)));
  const hasSign = overNumbers.length + usual.length > 0 || titled.every(saysHeader);
  return standsOut
    ? hasSign
    : cells.length > 2 && rows.length > 1 && overNumbers.length > 0 && overNumbers.length + usual.length > 1;
}

function areNumbers(cells: Element[]): boolean {
  const texts = cells.map(wordsIn).filter(Boolean);
  return texts.length > 0 && texts.every((text) => (text.match(/\d/g)?.length ?? 0) * 3 > text.length);
}

/** A title on the left and a button on the right also line up with a list, but only by their outer edges. */
function standsOver(line: Element, titled: Element[], rows: Element[]): boolean {
  const split = (cell: Element): Element[] => [cell, ...(cellsOf(cell) ?? [])];
  const rects = rows
    .flatMap((row) => cellsOf(row) ?? [])
    .flatMap(split)
    .map(rectOf);
  const edges = titled.map(rectOf).map(({ left, right }) => {
    const sharedEdges = rects.map(
      (rect) => Number(Math.abs(rect.left - left) <= SHIFT_PX) + Number(Math.abs(rect.right - right) <= SHIFT_PX),
    );
    return Math.max(...sharedEdges);
  });
  const share = (least: number): number => edges.filter((count) => count >= least).length / edges.length;
  if (line.querySelector(HEADING) && titled.length < 3) return false;
  const hasControls = leavesIn(line).some((leaf) => isControl(leaf) || leaf.closest('a'));
  const isSameCount = cellsOf(line)?.length === cellsOf(rows[0] ?? line)?.length;
  return share(2) >= 0.6 || (isSameCount && !hasControls && share(1) >= 0.5) || (titled.length > 3 && share(1) >= 0.8);
}

function styleOf(line: Element): CSSStyleDeclaration {
  return getComputedStyle(leavesIn(line).findLast((leaf) => leaf.textContent.trim()) ?? line);
}

function lookOf(line: Element): string {
  const { fontWeight, fontSize, textTransform } = styleOf(line);
  return [fontWeight, fontSize, textTransform, getComputedStyle(line).position === 'sticky'].join();
}

function isBolder(line: Element, row: Element): boolean {
  const { fontWeight, textTransform } = styleOf(line);
  return Number(fontWeight) > Number(styleOf(row).fontWeight) || textTransform === 'uppercase';
}
