import { matches } from '../../injected/members.ts';
import { even } from '../notation.ts';
import { childrenOf, isElement, isText, parentOf } from './dom.ts';
import { kept, live, perCall } from './kept/memo.ts';
import { fits, templateIn } from './likeness.ts';
import { lasting } from './pieces.ts';
import { CONTROLS, roleOf } from './roles.ts';
import { isNeverDrawn } from './visibility.ts';

// Virtual and keyless lists put other data into the same elements. This tells when that has happened.

const RECORD_ROLES = /^(row|listitem|option|treeitem|article)$/;
/** Anything longer is a part of the page's layout. */
const LONGEST_RECORD = 2000;
const NEAR_LEVELS = 6;

const edited = new WeakSet<EventTarget>();
addEventListener('input', (event) => edited.add(event.composedPath()[0] ?? window), { capture: true, passive: true });

/** The row, item or card that an element is, or is in. */
export function recordOf(element: Element): Element | undefined {
  let outer: Element | undefined = element;
  // What is kept for a row then rests on nothing outside the row.
  for (let level = 0; outer && level < NEAR_LEVELS; level++, outer = parentOf(outer)) if (isRecord(outer)) return outer;
  return outer && farRecordOf(outer);
}

const farRecordOf = perCall((element: Element): Element | undefined => {
  if (isRecord(element)) return element;
  const parent = parentOf(element);
  return parent && farRecordOf(parent);
});

const isRecord = kept((element: Element): boolean => RECORD_ROLES.test(roleOf(element)) || isRepeated(element));

function isRepeated(element: Element): boolean {
  const placed = /\b(top|transform|position):/.test(element.getAttribute('style') ?? '');
  if (!placed && element.childElementCount < (element.getAttribute('class') ? 1 : 2)) return false;
  if (/^(t[dh]|label)$/.test(element.localName) || /cell|header/.test(roleOf(element))) return false;
  if (!placed && CONTROLS.has(roleOf(element))) return false;
  const parent = element.parentElement;
  return !!parent && live(() => isLikeSiblings(element, parent));
}

function isLikeSiblings(element: Element, parent: Element): boolean {
  if ((shapesIn(parent).get(shapeOf(element)) ?? 0) >= 3) return true;
  const template = parent.childElementCount > 2 ? templateIn(parent) : undefined;
  return !!template && template.examples.length > 2 && fits(element, template);
}

export const shapeOf = kept((element: Element): string =>
  [element.localName, element.classList[0], element.childElementCount, element.firstElementChild?.localName].join(),
);

const shapesIn = perCall((parent: Element): Map<string, number> => {
  const counts = new Map<string, number>();
  for (const shape of childrenOf(parent).filter(isElement).map(shapeOf))
    counts.set(shape, (counts.get(shape) ?? 0) + 1);
  return counts;
});

/** The pieces of text in an element: those of its buttons and lists, and the rest. */
const piecesOf = kept((record: Element): { data: string[]; controls: string[] } => {
  const [data, controls]: [string[], string[]] = [[], []];
  if (record.textContent.length > LONGEST_RECORD && even(record.textContent).length > LONGEST_RECORD)
    return { data, controls };
  const visit = (element: Element, into: string[]): void => {
    let [own, place] = ['', 0];
    for (const child of childrenOf(element)) {
      if (!own.trim()) place = into.length;
      if (isText(child)) own += child.data;
      else if (isElement(child) && !isNeverDrawn(child)) visit(child, isWidget(child) ? controls : into);
    }
    if (own.trim()) into.splice(place, 0, own.trim());
  };
  visit(record, data);
  return { data, controls };
});

export function dataIn(element: Element): string[] {
  return piecesOf(element).data;
}

/** Its words change with its state, as from Play to Pause. */
function isWidget(element: Element): boolean {
  return matches(element, 'button, select, textarea, [role=button], [role=combobox], [role=menu], [contenteditable]');
}

/** The pieces of text in the element's record; none if it is in no record. */
export function recordText(element: Element): string[] {
  const record = recordOf(element);
  if (!record) return [];
  const { data, controls } = piecesOf(record);
  return data.length > 0 ? data : controls;
}

/** Like `recordText`, but never the words of controls. */
export function recordData(element: Element): string[] {
  const record = recordOf(element);
  return record && !isWidget(record) ? dataIn(record) : [];
}

/**
 * A record may gain text, and change one piece such as its status, but not the piece that it leads with. Once a field in
 * it has been edited, its amounts may change too, as the totals of an invoice's line do.
 */
export function isSameRecord(earlier: string[], later: string[], element: Element): boolean {
  if (earlier.every((piece, index) => piece === later[index])) return true;
  const fields = [...(recordOf(element)?.querySelectorAll('input:not([type=checkbox], [type=radio]), select') ?? [])];
  const isEdited = fields.some((field) => edited.has(field));
  const [before = [], now = []] = [earlier, later].map((pieces) =>
    isEdited ? pieces.map(lasting).filter(Boolean) : pieces,
  );
  const lost = before.filter((piece) => !now.includes(piece));
  const leading = [before[0], before.find((piece) => /\p{L}/u.test(piece))];
  return lost.length <= 1 && !lost.some((piece) => leading.includes(piece));
}
