import { matches } from '../../injected/members.ts';
import { amountsIn, keepsMeaning } from '../same-value.ts';
import { TEXT_INPUT } from './fields.ts';
import { lineage } from './tree.ts';

// What a page shows around a field as it is edited: tags, suggestions and choices.

const LEVELS = { wrapper: 3, around: 5 };

/** From before the field's first edit. */
const textsBefore = new WeakMap<Element, string[]>();
let touched = new WeakSet<Node>();
const observer = new MutationObserver(noteTouched);

addEventListener(
  'focusin',
  (event) => {
    const [target] = event.composedPath();
    if (!(target instanceof Element) || !matches(target, `${TEXT_INPUT}, :read-write`)) return;
    touched = new WeakSet();
    observer.disconnect();
    for (const root of new Set([document, target.getRootNode()]))
      observer.observe(root, { subtree: true, childList: true, attributeFilter: ['hidden', 'style', 'class'] });
  },
  { capture: true, passive: true },
);

function noteTouched(records: MutationRecord[]): void {
  for (const { type, target, addedNodes } of records)
    for (const node of type === 'attributes' ? [target] : addedNodes) touched.add(node);
}

/** Whether it was added, or perhaps revealed, since a text field last got the focus. */
export function cameWithFocus(element: Element): boolean {
  noteTouched(observer.takeRecords());
  return touched.has(element);
}

export function noteSurroundings(field: Element): void {
  textsBefore.set(field, rawTextsIn(areaOf(field)));
}

/** Whether the page has moved the text out of the field and shows it as a whole nearby, as a tag or as a choice. */
export function showsBeside(field: Element, text: string): boolean {
  const rest = bare((field as HTMLInputElement).value ?? field.textContent);
  const before = textsBefore.get(field)?.map(bare) ?? [];
  const [now, near] = [textsIn(areaOf(field)), textsIn(wrapperOf(field))];
  const isNew = (piece: string): boolean => countOf(piece, now) > countOf(piece, before);
  // A summary repeats an amount, wherever the field has gone.
  if (amountsIn(text).length > 0 && /[.,]/.test(text)) return isNew(bare(text)) && near.includes(bare(text));
  return [/\n/, /[,;\n]/, /[,;\s]/].some((separator) => {
    const moved = text
      .split(separator)
      .map(bare)
      .filter((piece) => piece && piece !== rest);
    return moved.length > 0 && moved.every(isNew);
  });
}

/** What shows the digits that were entered as another amount, such as 1.250,00 for 12.50, unless something shows the right one. */
export function misreadAmount(wrapper: Element, entered: string): Element | undefined {
  if (!/\d[.,]\d/.test(entered)) return undefined;
  const digitsOf = (text: string): string => text.replace(/\D/g, '').replace(/^0+|0+$/g, '');
  const alike = [wrapper, ...wrapper.querySelectorAll('*')]
    .filter((each) => each.childElementCount === 0 && digitsOf(each.textContent) === digitsOf(entered))
    .filter((each) => each.checkVisibility() && amountsIn(each.textContent).length > 0);
  // A ledger may show the sign by its column.
  const unsigned = (text: string): string => text.replace(/[-−()]/g, '');
  return alike.some((each) => keepsMeaning(unsigned(entered), unsigned(each.textContent))) ? undefined : alike[0];
}

/** Before a click. Gives what tells whether the click has picked the element: by its state, or by its words elsewhere. */
export function watchChoice(element: Element): () => boolean {
  const words = bare(element.textContent);
  const pageTexts = (): string[] =>
    rawTextsIn(document.body).concat([...document.querySelectorAll('input')].map(({ value }) => value));
  const repeatsIn = (texts: string[]): number => texts.filter((text) => words && bare(text).endsWith(words)).length;
  const state = (): string =>
    lineage(element)
      .slice(0, LEVELS.wrapper)
      .map((link) => [
        link.ariaPressed,
        link.ariaSelected,
        link.ariaChecked,
        /selected|chosen/.test(`${link.className}`),
      ])
      .join();
  const isRedrawn = (): boolean =>
    [...document.getElementsByTagName(element.localName)].some(
      (other) => other.classList[0] === element.classList[0] && bare(other.textContent) === words,
    );
  const before = { texts: pageTexts(), state: state() };
  return () => {
    const [then = 0, now = 0] = [before.texts, pageTexts()].map(repeatsIn);
    return element.isConnected ? now !== then || state() !== before.state : now >= Math.max(1, then) && !isRedrawn();
  };
}

/** The largest of the nearest ancestors that holds no other text field. */
export function wrapperOf(field: Element): Element {
  const around = lineage(field)
    .slice(0, LEVELS.wrapper + 1)
    .filter((link) => link !== document.documentElement);
  return around.findLast((link) => link.querySelectorAll(TEXT_INPUT).length <= 1) ?? field;
}

/** Within the field's own tree, since a walk does not enter shadow roots. */
function areaOf(field: Element): Element {
  const around = lineage(field).slice(0, LEVELS.around + 1);
  return (
    around.findLast((link) => link.getRootNode() === field.getRootNode() || link.shadowRoot?.contains(field)) ?? field
  );
}

function textsIn(root: Element): string[] {
  return rawTextsIn(root).map(bare);
}

/** Taken before each input and seldom looked at, so the slow part is left for then. */
function rawTextsIn(root: Element): string[] {
  const walker = document.createTreeWalker(root.shadowRoot ?? root, NodeFilter.SHOW_TEXT);
  const texts: string[] = [];
  for (let node = walker.nextNode(); node; node = walker.nextNode()) texts.push((node as Text).data);
  return texts;
}

function countOf(text: string, texts: string[]): number {
  return texts.filter((each) => each === text).length;
}

/** Without the # before a tag and the × after it. */
function bare(text: string): string {
  return text.toLowerCase().replace(/\sx\s*$|[^\p{L}\p{N}]/gu, '');
}
