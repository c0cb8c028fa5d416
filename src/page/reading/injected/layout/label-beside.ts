import { matches } from '../../../injected/members.ts';
import { even } from '../../notation.ts';
import { childrenOf, closest, isElement, isText, parentOf } from '../dom.ts';
import { perCall } from '../kept/memo.ts';
import { isControl } from '../likeness.ts';
import { nameOf } from '../names.ts';
import { CELLS, FIELDS, roleOf, TABLES, TOGGLES } from '../roles.ts';
import { isVisible } from '../visibility.ts';
import { flatTableAround } from './flat-table.ts';
import { layoutOf } from './model.ts';

const MOST_LEVELS = 5;
const LONGEST_LABEL = 60;
const FARTHEST_ABOVE_PX = 40;
const FIELD = 'input:not([type=hidden]), select, textarea, [role=combobox], [role=textbox], [role=switch]';
const SAYS_TOGGLE = /switch|toggle|checkbox/i;

/** The text that a person takes for the label of a field that has none; '' for other elements. */
export const labelBeside = perCall((field: Element): string => {
  const role = roleOf(field);
  const isToggle = TOGGLES.has(role) || (!role && SAYS_TOGGLE.test(field.getAttribute('class') ?? ''));
  if (!isToggle && (!FIELDS.has(role) || (role === 'listbox' && field.localName !== 'select'))) return '';
  const name = nameOf(field);
  if ((name && name !== even(field.getAttribute('placeholder') ?? '')) || (!role && field.textContent.trim()))
    return '';
  if (closest(field, isInDataTable)) return '';
  // The page's layout is slow to work out, and so is asked last.
  const label = nearestLabel(field, name, isToggle);
  return label && !closest(field, isUnderGuessedHeader) ? label : '';
});

function nearestLabel(field: Element, name: string, isToggle: boolean): string {
  let [inner, nearest] = [field, ''];
  for (let level = 0, outer = parentOf(field); outer && level < MOST_LEVELS; level++, outer = parentOf(inner)) {
    const { siblings, indexes } = presentIn(outer);
    const index = indexes.get(inner) ?? -1;
    const [earlier, previous, next] = [-2, -1, 1].map((offset) => siblings[index + offset]);
    // A hint may stand between a label and its field, and a floating label comes after its field.
    const before = !isToggle && isLabel(earlier) && !isLabel(previous) && !holdsField(previous) ? earlier : previous;
    const after = isToggle || (!previous && isLabel(next) && !holdsField(siblings[index + 2])) ? next : undefined;
    // In a line of boxes and words, the words follow their box unless the line begins with words.
    const leadsWithBox = siblings[0] === inner || holdsField(siblings[0]) || isOnOneLine(after, field);
    const label = (
      leadsWithBox && !(isOnOneLine(before, field) && isLabelLike(before)) ? [after, before] : [before, after]
    )
      .filter((node) => node && isLabelFor(field, node))
      .find((node) => !name || isLabelLike(node));
    const text = label ? textOf(label).replace(/\s*[:*][\s:*]*$/, '') : '';
    // Other words may be a unit, such as EUR, with the label further out.
    if (isLabel(label) || (label && !nearest && (isToggle || isLabelLike(label)))) return text;
    nearest ||= text;
    if (siblings.some((node) => node !== inner && holdsField(node))) break;
    inner = outer;
  }
  return nearest;
}

/** Asked once for each field of a long list. */
const presentIn = perCall((parent: Element): { siblings: Node[]; indexes: Map<Node, number> } => {
  const siblings = childrenOf(parent).filter(isPresent);
  return { siblings, indexes: new Map(siblings.map((node, index) => [node, index])) };
});

const hasTitles = perCall((table: Element): boolean => !!table.querySelector('thead, th + th, [role=columnheader]'));

function isLabel(node: Node | undefined): boolean {
  return node instanceof HTMLLabelElement;
}

/** There the cell before it holds data, and the column's title is its label. */
function isInDataTable(element: Element): boolean {
  if (!CELLS.has(roleOf(element))) return false;
  const table = closest(element, (outer) => TABLES.has(roleOf(outer)));
  return (!!table && hasTitles(table)) || (element.parentElement?.childElementCount ?? 0) > 4;
}

function isUnderGuessedHeader(element: Element): boolean {
  return Boolean(layoutOf(document).rows.get(element)?.header || flatTableAround(element));
}

function isPresent(node: Node): boolean {
  if (!isElement(node)) return isText(node) && /[\p{L}\p{N}]/u.test(node.data);
  return (
    (holdsField(node) || SAYS_TOGGLE.test(node.className) || /[\p{L}\p{N}]/u.test(node.textContent)) && isVisible(node)
  );
}

function holdsField(node: Node | undefined): boolean {
  return !!node && isElement(node) && (matches(node, FIELD) || node.querySelector(FIELD) !== null);
}

function textOf(node: Node): string {
  return even(node instanceof HTMLElement ? node.innerText : (node.textContent ?? ''));
}

function isLabelLike(node: Node | undefined): boolean {
  if (!node) return false;
  return /:\s*\*?$/.test(textOf(node)) || (isElement(node) && /label/i.test(`${node.localName} ${node.className}`));
}

function isLabelFor(field: Element, node: Node): boolean {
  if (isElement(node)) {
    const isOthers = node instanceof HTMLLabelElement && node.control;
    if (
      isOthers ||
      holdsField(node) ||
      isControl(node) ||
      !/^(|paragraph|heading|cell|rowheader|columnheader)$/.test(roleOf(node))
    )
      return false;
    if (
      matches(node, 'h1, h2, h3, legend') ||
      node.querySelector('a[href], h1, h2, h3, [role]:not([role=img], [role=presentation])')
    )
      return false;
  }
  if ((node.textContent?.trim().length ?? 0) > 4 * LONGEST_LABEL) return false;
  const text = textOf(node);
  if (text.length > LONGEST_LABEL || !/\p{L}/u.test(text) || /[.!]$/.test(text.replace(/\b\w{1,4}\.$/, '')))
    return false;
  const [label, own] = [rectOf(node), rectOf(field)];
  const gap = own.top - label.bottom;
  return isOnOneLine(node, field) || (gap > -2 && gap < FARTHEST_ABOVE_PX && label.left < own.right);
}

function isOnOneLine(node: Node | undefined, field: Element): boolean {
  if (!node) return false;
  const [label, own] = [rectOf(node), rectOf(field)];
  return label.top < own.bottom - 2 && label.bottom > own.top + 2;
}

/** A field that is hidden is where its stand-in is. */
function rectOf(node: Node): DOMRect {
  const range = new Range();
  range.selectNode(node);
  const rect = range.getBoundingClientRect();
  return rect.height > 1 || !node.parentElement ? rect : node.parentElement.getBoundingClientRect();
}
