import { matches } from '../../../injected/members.ts';
import { ancestorsOf, closest, parentOf } from '../dom.ts';
import { isInCodeEditor } from '../editors.ts';
import { labelsOf } from '../fields.ts';
import { perCall } from '../kept/memo.ts';
import { elementsIn, fits, isControl, isLaidOut, leavesIn, templateIn } from '../likeness.ts';
import { CONTROLS, roleOf, TABLES } from '../roles.ts';
import { DEEPEST_NESTING, isSealed } from '../visibility.ts';
import { cellsOf, hasContent, placeUnder } from './cells.ts';
import { flatRowFrom, flatTableAround, flatTableIn } from './flat-table.ts';
import { headerOf, wordsIn } from './header.ts';

// The rows, columns and cards of a page that has no roles for them. The tree, the text, targets, extraction and saved
// selectors all ask this one model.

export interface GuessedTable {
  /** The smallest element around its rows. The header may be outside it. */
  element: Element;
  header: Element | undefined;
  rows: Element[];
}

export interface Card {
  /** Those of the same list, itself among them. */
  peers: Element[];
  /** Its bounds are plain without a line of its own, or it is alone. It answers to a target all the same. */
  isQuiet: boolean;
}

export interface Layout {
  tables: GuessedTable[];
  /** Headers are rows too. */
  rows: Map<Element, GuessedTable>;
  cards: Map<Element, Card>;
  /** Every element that may hold a list, for telling whether that is whole. */
  parents: Element[];
}

/** A typical part with more text is a section of the page. */
const LONGEST_CARD = 1000;
const LONGEST_NAME = 80;
const SAYS_RECORD = /(^|[\s_-])(row|card|item|tile)($|\s|__|--)/i;
const TEXT_FIELD =
  'textarea, select, input:not([type=checkbox], [type=radio], [type=hidden], [type=submit], [type=button])';
const PAGE_PART = 'table, nav, main, iframe, h1, [role=grid], [role=table], [role=navigation]';
const PROSE = /^(p|h\d|button|label|input|br|hr|tr|td|th)$/;
const HEADING = 'h2, h3, h4, h5, h6, [role=heading]';
/** These keep their own role, unless they stand under a header. */
const MAY_BE_ROW = /^(listitem|article|link|button)$/;

export const layoutOf = perCall((root: Document): Layout => layoutIn(root, () => true));

/** Only the lists that the element is in. A step asks about one element, which a whole page's layout would slow. */
const layoutAround = perCall((element: Element): Layout => {
  const ancestors = new Set(ancestorsOf(element).slice(1));
  return layoutIn(document, (each) => ancestors.has(each));
});

function layoutIn(root: Document, isWanted: (parent: Element) => boolean): Layout {
  const layout: Layout = { tables: [], rows: new Map(), cards: new Map(), parents: [] };
  const visit = (element: Element, depth: number): void => {
    if (!(element.firstElementChild ?? element.shadowRoot) && element.localName !== 'slot') return;
    if (element.localName === 'p' || isSealed(element) || layout.rows.has(element) || depth > DEEPEST_NESTING) return;
    const role = roleOf(element);
    if (holdsNoList(element, role) || !isLaidOut(element)) return;
    const children = elementsIn(element);
    if (children.length > 1) layout.parents.push(element);
    // Only the rows of a table that lays out the page have lists in them.
    if (children.length > 2 && children.slice(0, 3).some((child) => roleOf(child) === 'row') && hasHeader(element))
      return;
    if (!TABLES.has(role) && role !== 'row' && !flatTableIn(element)) addRecords(element, layout);
    for (const child of children) if (isWanted(child)) visit(child, depth + 1);
  };
  if (root.body) visit(root.body, 0);
  return layout;
}

function holdsNoList(element: Element, role: string): boolean {
  if (isInCodeEditor(element)) return true;
  if (CONTROLS.has(role)) return role !== 'listbox' && role !== 'combobox';
  return role === 'heading' || /^(svg|pre|code|thead|label)$/.test(element.localName);
}

function hasHeader(rows: Element): boolean {
  return rows.localName !== 'tbody' || rows.childElementCount > 20 || !!rows.parentElement?.querySelector('th');
}

function addRecords(parent: Element, layout: Layout): void {
  const children = elementsIn(parent);
  if (children.every(({ localName }) => PROSE.test(localName)) && !isSpread(children[1])) return;
  const template = templateIn(parent);
  const examples = template?.examples ?? children.filter(saysRecord).slice(0, 2);
  const [example] = examples;
  if (!example) return;
  const role = isSpread(example) ? '' : roleOf(example);
  if ((role && !MAY_BE_ROW.test(role)) || (/^(tbody|thead|label|span)$/.test(example.localName) && !isBlock(example)))
    return;
  if (isMostly(examples, (each) => each.querySelector(PAGE_PART) || isLong(each))) return;

  const alike = template
    ? children.filter((child) => fits(child, template) && isShown(child))
    : examples.filter(isShown);
  if (isMostly(examples, cellsOf) && addTable(parent, alike, layout)) return;
  if (role || isMostly(examples, (each) => isFormField(each) || !hasData(each))) return;
  const isRepeated = alike.length > 2 || (alike.length === 2 && haveSameControl(alike));
  if (!isRepeated && !alike.every((each) => saysRecord(each) && !/\brow\b/.test(each.className))) return;
  const isQuiet = !isRepeated || !(isMostly(examples, needsGroup) || haveSameAction(examples));
  for (const card of alike) layout.cards.set(card, { peers: alike, isQuiet });
}

function addTable(parent: Element, alike: Element[], layout: Layout): boolean {
  const lines = alike.filter(cellsOf);
  const members = new Set(alike);
  const header = headerOf(lines);
  const width = cellsOf(header ?? lines.at(lines.length / 2) ?? parent)?.length;
  // A row that is being edited may have nothing in common with the others but its place.
  const isRow = (child: Element): boolean =>
    members.has(child) ? isOneRecord(child) : lines.length > 1 && isShown(child) && cellsOf(child)?.length === width;
  const siblings = elementsIn(parent);
  const rows = siblings.slice(header ? siblings.indexOf(header) + 1 : 0).filter(isRow);
  if (rows.length === 0 || (!header && !isPlainGrid(rows, width))) return false;

  const known = header && layout.rows.get(header);
  const table = known ?? { element: parent, header, rows: [] };
  if (known) known.element = closest(known.element, (outer) => closest(parent, (each) => each === outer)) ?? parent;
  else layout.tables.push(table);
  for (const row of rows) table.rows.push(row);
  for (const row of header ? [header, ...rows] : rows) layout.rows.set(row, table);
  return true;
}

/** A row may have its details open below it. A group has rows of its own. */
function isOneRecord(element: Element): boolean {
  if (cellsOf(element)) return true;
  const parts = elementsIn(element).filter(hasContent);
  return parts.length > 1 && parts.filter(cellsOf).length === 1 && !!cellsOf(parts[0] as Element);
}

/** Without a header, only short cells that are the same in number make a table. */
function isPlainGrid(rows: Element[], width: number | undefined): boolean {
  const isPlain = (row: Element): boolean => {
    const cells = cellsOf(row) ?? [];
    // A link with a count beside its words stays a link.
    if (cells[0]?.parentElement?.closest('a, button, label, [role=button], [role=link]')) return false;
    const isShort = (cell: Element): boolean => leavesIn(cell).filter((leaf) => !isControl(leaf)).length <= 1;
    const hasText = cells.filter(hasContent).length > 1 && hasData(row) && !row.querySelector(HEADING);
    return cells.length === width && cells.every(isShort) && cells.some(isBlock) && hasText && !isFormField(row);
  };
  return rows.length > 2 && !roleOf(rows[0] as Element) && isMostly(rows.slice(0, 20), isPlain);
}

function isMostly(elements: Element[], test: (element: Element) => unknown): boolean {
  return elements.filter(test).length * 2 > elements.length;
}

function isShown(element: Element): boolean {
  return isLaidOut(element) && hasContent(element);
}

function isBlock(element: Element): boolean {
  return getComputedStyle(element).display !== 'inline';
}

/** A paragraph that is laid out as a row. */
function isSpread(element: Element | undefined): boolean {
  return element?.localName === 'p' && /flex|grid/.test(getComputedStyle(element).display);
}

function isLong(element: Element): boolean {
  const { length } = element.textContent;
  return length > 100 * LONGEST_CARD || (length > LONGEST_CARD && wordsIn(element).length > LONGEST_CARD);
}

function saysRecord(element: Element): boolean {
  const names = `${element.getAttribute('class') ?? ''} ${element.getAttribute('data-testid') ?? ''}`;
  return (
    element.childElementCount > 0 && (SAYS_RECORD.test(names) || /\btop:/.test(element.getAttribute('style') ?? ''))
  );
}

function hasData(element: Element): boolean {
  return leavesIn(element).length > 1 && leavesIn(element).some((leaf) => !isControl(leaf));
}

/** A field with its label, and perhaps a hint. */
function isFormField(element: Element): boolean {
  const leaves = leavesIn(element);
  const texts = leaves.filter((leaf) => !isControl(leaf) && !leaf.closest('label'));
  const fields = leaves.filter((leaf) => matches(leaf, TEXT_FIELD));
  const hasLabel = leaves.some((leaf) => leaf.closest('label') ?? (isControl(leaf) && labelsOf(leaf).length > 0));
  if (leaves.some((leaf) => leaf.localName === 'button' && leaf.textContent.trim())) return false;
  return hasLabel ? texts.length <= 1 : fields.length > 0 && texts.length <= fields.length;
}

function haveSameControl(pair: Element[]): boolean {
  const [one = [], other = []] = pair.map((card) =>
    [...card.querySelectorAll('button, a, [role=button]')].map(({ textContent }) => textContent.trim()),
  );
  return one.some((words) => words && other.includes(words));
}

/** A link or a clickable text that stands by itself in each, such as "Stop". */
function haveSameAction(cards: Element[]): boolean {
  const isAction = (leaf: Element): boolean => getComputedStyle(leaf).cursor === 'pointer' && !leaf.closest('li');
  const [one = [], other = []] = cards.slice(0, 2).map((card) => leavesIn(card).filter(isAction).map(wordsIn));
  return one.some((words) => other.includes(words));
}

/** Text under headings needs no more structure. */
function needsGroup(card: Element): boolean {
  const leaves = leavesIn(card);
  if (leaves.some(isControl)) return true;
  return !card.querySelector(`${HEADING}, ul, ol`) && leaves.filter(isBlock).length > 2;
}

/** Its heading, or else its first words that the cards beside it do not have too. */
export const cardName = perCall((card: Element): string => {
  const peers = layoutOf(document).cards.get(card)?.peers.slice(0, 4) ?? [];
  const others = peers.filter((peer) => peer !== card).map(textsIn);
  const heading = card.querySelector(HEADING);
  const texts = [...(heading ? [wordsIn(heading)] : []), ...textsIn(card)].filter(
    (text) => /\p{L}.*\p{L}|\d{3}/u.test(text) && text.length <= LONGEST_NAME,
  );
  return texts.find((text) => !others.some((other) => other.includes(text))) ?? texts[0] ?? '';
});

export function textsIn(record: Element): string[] {
  const ownWords = (leaf: Element): string =>
    [...leaf.childNodes].map((node) => (node instanceof Element && isControl(node) ? ' ' : node.textContent)).join('');
  return leavesIn(record).flatMap((leaf) => (isControl(leaf) ? [] : ownWords(leaf).replace(/\s+/g, ' ').trim()));
}

/** The row or card that the element is, or is in. */
export function guessedRecordOf(element: Element | undefined): Element | undefined {
  if (!element) return undefined;
  const { rows, cards } = layoutAround(element);
  return closest(element, (outer) => rows.has(outer) || cards.get(outer)?.isQuiet === false);
}

/** The column of each part of a guessed row. */
export const columnsIn = perCall((row: Element): Map<Element, number> => {
  const table = layoutOf(document).rows.get(row);
  const pattern = table && (table.header ?? table.rows.at(table.rows.length / 2));
  const [own, columns = []] = [cellsOf(row), pattern && cellsOf(pattern)];
  const isInOrder = own && (columns.length === 0 || (!table?.header && own.length === columns.length));
  return isInOrder ? new Map(own.map((cell, index) => [cell, index])) : placeUnder(columns, row);
});

export const tablesByElement = perCall(
  (root: Document): Map<Element, GuessedTable> => new Map(layoutOf(root).tables.map((table) => [table.element, table])),
);

/** `row`, `group` or `table` for what the layout makes one, and `cell` for the parts of such a row. */
export function hasGuessedRole(element: Element, role: string): boolean {
  if (!/^(row|group|table|cell|columnheader)$/.test(role)) return false;
  const { rows, cards } = layoutOf(document);
  if (role === 'group') return cards.has(element);
  if (role === 'row') return rows.has(element) || !!flatRowFrom(element);
  if (role === 'table') return tablesByElement(document).has(element) || !!flatTableIn(element);
  const flat = flatTableAround(element);
  if (flat) return flat.header.includes(element) === (role === 'columnheader');
  const row = closest(parentOf(element), (outer) => rows.has(outer));
  return !!row && columnsIn(row).has(element) && (rows.get(row)?.header === row) === (role === 'columnheader');
}
