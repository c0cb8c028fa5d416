import { matches } from '../../injected/members.ts';
import { FRAME_MARK, REF_MARK } from '../notation.ts';
import { Exposure } from '../reading-script.ts';
import { type Box, type Content, findBoxes, isBox, plainText } from './boxes.ts';
import { classStatesOf } from './class-states.ts';
import { fieldValue, hrefOf } from './fields.ts';
import { cellsByColumn, type GridRow, gridOf, isTable, rowOf } from './grid.ts';
import { headline, LONGEST_NAME, roleAndName } from './headline.ts';
import { frameMark } from './ids.ts';
import { dependOn, kept, live } from './kept/memo.ts';
import { labelBeside } from './layout/label-beside.ts';
import { cardName } from './layout/model.ts';
import { anyRef, asCell, Flow, flatten, type Line, print, wordsOf } from './lines.ts';
import { nameOf } from './names.ts';
import { type ClickSign, hasListener } from './pointing.ts';
import { CELLS, CONTROLS, FIELDS, isEditor, NAMED_BY_CONTENT, TABLES, TEXTUAL, TOGGLES } from './roles.ts';
import { exposureOf } from './visibility.ts';

interface Context {
  links: boolean;
  /** A name that the tree shows nearby. Words that are part of it are not repeated. */
  said: string;
  /** The control that this is inside of. */
  control?: Element;
  rows?: Map<Box, GridRow>;
}

/** Beside the controls, what one may want to read by itself, extract or act on. */
const WITH_REF = new Set([...TABLES, ...'list form dialog alertdialog iframe video audio canvas'.split(' ')]);
const IN_SENTENCES = /^(link|img|clickable)$/;
const MARKS_AND_DIGITS = new RegExp(String.raw`[${REF_MARK}\d]`, 'g');
/** A cell with more lines is a part of the page's layout. */
const MOST_LINES_IN_CELL = 15;

export function treeOf(contents: Content[], links: boolean): string {
  return print(linesOf(contents, { links, said: '' })).join('\n');
}

function linesOf(contents: Content[], context: Context): Line[] {
  const flow = new Flow();
  pour(contents, context, flow);
  return flow.finish();
}

function pour(contents: Content[], context: Context, flow: Flow): void {
  for (const content of contents) {
    if (isBox(content)) addBox(content, context, flow);
    else if (!context.said.includes(content.trim()) || !content.trim()) flow.addWords(content);
  }
}

function addBox(box: Box, outer: Context, flow: Flow): void {
  const { element, layout, isScrollable: scrollable } = box;
  // The layout may have brought it here from elsewhere.
  dependOn(element);
  if (box.remark) {
    const children = linesOf(box.children, outer);
    if (children.length > 0 || box.children.length === 0)
      flow.addBlock([{ text: box.remark, children, hasRef: anyRef(children) }]);
    return;
  }
  const role = TEXTUAL.has(box.role) || CELLS.has(box.role) ? '' : box.role;
  const context = element instanceof HTMLLabelElement ? inLabel(element, outer) : outer;
  const sign = context.control && !actsApart(box, context.control) ? undefined : box.sign;

  if (!role && !sign && !scrollable) {
    const separate = (): void => (layout === 'block' ? flow.break() : flow.addWords(layout === 'spaced' ? ' ' : ''));
    separate();
    pour(box.children, context, flow);
    separate();
    return;
  }
  const lines =
    role === 'row'
      ? rowLines(element, context.rows?.get(box) ?? rowOf(box), sign, { ...context, rows: undefined })
      : elementLines(element, box, { role, sign, scrollable }, context);
  const [only] = lines;
  if (!only) return;
  const fitsSentence = layout !== 'block' && IN_SENTENCES.test(role || 'clickable');
  if (fitsSentence && lines.length === 1 && !only.label && only.children.length === 0) flow.addInline(only);
  else flow.addBlock(lines);
}

/** As the cross of a tab does: it has a listener of its own, and is a small part of the control. */
function actsApart({ element }: Box, control: Element): boolean {
  const isSmall = (): boolean => element.getBoundingClientRect().width < control.getBoundingClientRect().width / 2;
  return hasListener(element) && !matches(control, 'button') && live(isSmall);
}

function inLabel(label: HTMLLabelElement, context: Context): Context {
  const control = live(() => (label.control && exposureOf(label.control) === Exposure.Shown ? label.control : null));
  return control ? { ...context, said: nameOf(control) } : context;
}

interface Traits {
  role: string;
  sign: ClickSign | undefined;
  scrollable: boolean;
}

const elementLines = kept(
  (element: Element, box: Box, { role, sign, scrollable }: Traits, context: Context): Line[] => {
    const label = !role || FIELDS.has(role) || TOGGLES.has(role) ? labelBeside(element) : '';
    let name = label || nameOf(element);
    let children = (WITH_REF.has(role) ? keptLinesInside : linesInside)(element, box, name, context);
    const clickable = sign === 'cursor' || (sign === 'listener' && !anyRef(children));
    const hasRef = clickable || scrollable || CONTROLS.has(role) || (WITH_REF.has(role) && !isPlainGrid(box));
    if (hasRef && !scrollable && onlyWraps(box, name, children)) return children;
    // A card that takes clicks is grouped by that.
    const isCard = role === 'group' && !!box.isGuessed;
    if (isCard && clickable)
      return elementLines(element, { ...box, role: '', isGuessed: false }, { role: '', sign, scrollable }, context);
    if (isCard && children.length < 2) return children;
    if (isCard && children[0]?.words === cardName(element)) name ||= cardName(element);

    if (!hasRef) {
      const adds = name && !context.said.includes(name);
      if (!role || (!adds && (role === 'img' || children.length === 0))) return children;
      if (!name && /^(listitem|group|figure|document)$/.test(role) && children.length === 1) return children;
    }
    if (role === 'list' && children.length === 0) return [];

    let value = role === 'link' && context.links ? hrefOf(element) : undefined;
    const words = wordsOf(children);
    if (words && role !== 'listbox' && FIELDS.has(role)) [value, children] = [fieldValue(element) ?? words, []];
    else if (words && clickable && !name && words.length <= LONGEST_NAME) [name, children] = [words, []];
    else if (name && children[0]?.words === name) children = children.slice(1);

    const shownRole = role || (clickable ? 'clickable' : 'scrollable');
    const text = headline(element, {
      role: shownRole,
      name,
      hasRef,
      value,
      scrollable: scrollable && shownRole !== 'scrollable',
      isGuessed: box.isGuessed || label !== '',
    });
    const isBare = !name && children.length === 0 && /^(clickable|button|link)$/.test(shownRole);
    const kind = isBare ? text.replace(MARKS_AND_DIGITS, '') : undefined;
    return [{ text, children, hasRef: hasRef || anyRef(children), label, kind }];
  },
);

/** A control inside something that says the same and is drawn in the same place would be shown twice. */
function onlyWraps(box: Box, name: string, lines: Line[]): boolean {
  if (lines.length !== 1 || !/^(button|link)?$/.test(box.role)) return false;
  const [inner, other] = findBoxes(box.children, ({ role }) => CONTROLS.has(role));
  if (!inner || other || plainText([inner]) !== plainText([box]) || (name && name !== nameOf(inner.element)))
    return false;
  const widthOf = ({ element }: Box): number => element.getBoundingClientRect().width;
  const hasState =
    matches(box.element, 'a[href], [aria-expanded], [aria-pressed], [aria-current]') ||
    classStatesOf(box.element).length > 0;
  return !hasState && (!!box.role || live(() => widthOf(inner) * 2 > widthOf(box)));
}

/** Labels with their values are the usual kind, and nobody extracts those. */
function isPlainGrid({ role, isGuessed, children }: Box): boolean {
  return (
    role === 'table' && !!isGuessed && !children.some((row) => isBox(row) && row.role === 'row' && rowOf(row).isHeader)
  );
}

/** A container's ref rests on the text around it. A change there is no reason to go through all its rows again. */
const keptLinesInside = kept(linesInside);

function linesInside(element: Element, box: Box, name: string, context: Context): Line[] {
  const { role } = box;
  const frame = frameMark(element);
  if (frame) return [{ text: frame, children: [], hasRef: true }];
  if (isEditor(element)) return [];
  const lines = linesOf(box.children, {
    ...context,
    said: NAMED_BY_CONTENT.has(role) && name.length <= LONGEST_NAME ? name : context.said,
    control: CONTROLS.has(role) && NAMED_BY_CONTENT.has(role) && role !== 'treeitem' ? element : context.control,
    rows: isTable(box) ? new Map(gridOf(box).map((row) => [row.box, row])) : context.rows,
  });
  if (role === 'img') return lines.filter(({ hasRef }) => hasRef);
  // Such as the × of a button named Close.
  if (name && role === 'link' && lines.length === 1 && lines[0]?.text.startsWith(roleAndName('button', name)))
    return [];
  return name && CONTROLS.has(role) ? lines.filter(({ words }) => !words || /[\p{L}\p{N}]/u.test(words)) : lines;
}

const rowLines = kept((element: Element, row: GridRow, sign: Traits['sign'], context: Context): Line[] => {
  const cells =
    row.cells.length > 0
      ? cellsByColumn(row).map((cell) => (cell ? cellLines(cell, context) : []))
      : [linesOf(row.box.children, context)];
  const all = cells.flat();
  if (all.length === 0) return [];

  const ownRef = sign !== undefined || element.hasAttribute('aria-selected') || element.hasAttribute('aria-expanded');
  const hasRef = ownRef || anyRef(all);
  const head = (): string => headline(element, { role: 'row', name: '', hasRef: ownRef });
  if (cells.some(isLayout)) return [{ text: head(), children: all, hasRef }];
  const start = row.isHeader ? 'header ' : ownRef ? `${head()} ` : '';
  return [{ text: `${start}|${cells.map(asCell).join('|')}`, children: [], hasRef }];
});

function cellLines(cell: Box, context: Context): Line[] {
  const { element, role } = cell;
  const isActive = CELLS.has(role) && (element.hasAttribute('aria-sort') || cell.sign === 'cursor');
  if (!isActive) return linesOf([cell], context);
  const lines = linesOf(cell.children, context);
  const name = wordsOf(lines);
  const text = headline(element, { role, name: name ?? '', hasRef: true });
  return [{ text, children: name === undefined ? lines : [], hasRef: true }];
}

function isLayout(cell: Line[]): boolean {
  const lines = cell.some(({ children }) => children.length > 0) ? flatten(cell) : cell;
  return lines.length > MOST_LINES_IN_CELL || lines.some(({ text }) => text[0] === '|' || text[0] === FRAME_MARK);
}
