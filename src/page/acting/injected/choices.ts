import { matches } from '../../injected/members.ts';
import { even } from '../../reading/notation.ts';
import type { Choice } from '../act-script.ts';
import { isTickedByClass } from './class-state.ts';
import { isShown } from './click-point.ts';
import { lineage, parentOf } from './tree.ts';

const OPTION = '[role=option], [role^=menuitem], [role=treeitem]';
const LIST = '[role=listbox], [role=menu], [role=tree], [role=grid]';
/** What a list without options is made of. The first kind that it holds counts. */
const ITEMS = [OPTION, '[role=row]:not(:has([role=columnheader])), tr:not(:has(th))', 'li:not(:has(li))'];
/** A dropdown's input is often empty, with the choice drawn beside it. */
const LEVELS_AROUND = 4;
const VISIBLE = { visibilityProperty: true, opacityProperty: true };

let shownBefore = new WeakSet<Element>();
let listed: Element[] = [];

export function isChoice(element: Element, trigger: Element | null): boolean {
  const isOnTrigger = trigger !== null && lineage(element).includes(trigger) && !element.closest(`${OPTION}, ${LIST}`);
  return isShown(element) && !isOnTrigger && !element.closest('select');
}

export function holdsOptions(element: Element): boolean {
  return [...element.querySelectorAll(OPTION)].some(isShown);
}

export function noteShown(trigger: Element): void {
  shownBefore = new WeakSet(elementsAround(trigger).filter((element) => element.checkVisibility(VISIBLE)));
}

export function isNewlyShown(element: Element): boolean {
  return !shownBefore.has(element);
}

export function choices(trigger: Element): Choice[] {
  listed = [...new Set(listsOf(trigger).flatMap(itemsIn))].filter((item) => isShown(item) && textOf(item));
  return listed.map((item) => ({ text: textOf(item), lead: leadOf(item) }));
}

export function choiceAt(index: number): Element | undefined {
  return listed[index];
}

export function isChosen(option: Element, trigger: Element): boolean {
  if (option.ariaChecked === 'true' || option.querySelector('input:checked') || isTickedByClass(option)) return true;
  // In a list that takes one choice, `aria-selected` often marks only the option that Enter would take.
  const isKept = option.closest('[aria-multiselectable=true]') || (matches(trigger, LIST) && trigger.contains(option));
  return option.ariaSelected === 'true' && Boolean(isKept);
}

export function textAround(trigger: Element): string | null {
  if (
    !trigger.isConnected ||
    matches(trigger, ':is([aria-haspopup=menu], [aria-haspopup=true], [role=menu]):not([role=combobox])')
  )
    return null;
  const hasOneControl = (box: Element): boolean => box.querySelectorAll('[role=combobox], select').length <= 1;
  const around = lineage(trigger).slice(0, LEVELS_AROUND).findLast(hasOneControl) ?? trigger;
  const values = [trigger, ...trigger.querySelectorAll('input')].map((input) => (input as HTMLInputElement).value);
  return [(around as HTMLElement).innerText, ...values].join(' ').replace(/\s+/g, ' ');
}

/** The lists that the trigger names or holds, or else whatever has come into view since `noteShown`. */
function listsOf(trigger: Element): Element[] {
  const root = trigger.getRootNode() as Document | ShadowRoot;
  const owners = [trigger, ...trigger.querySelectorAll('[role=combobox]')];
  const ids = owners.flatMap((owner) =>
    ['aria-controls', 'aria-owns'].flatMap((name) => owner.getAttribute(name)?.split(/\s+/) ?? []),
  );
  const own = [...ids.flatMap((id) => root.getElementById(id) ?? []), ...trigger.querySelectorAll(LIST)];
  if (holdsOptions(trigger)) return [trigger];
  if (own.some(isShown)) return own;
  const isNew = (element: Element | null): boolean =>
    element !== null && !shownBefore.has(element) && element.checkVisibility(VISIBLE);
  const fresh = elementsAround(trigger).filter((element) => isNew(element) && !isNew(parentOf(element)));
  const withOptions = fresh.filter((element) => matches(element, OPTION) || holdsOptions(element));
  return withOptions.length > 0
    ? withOptions
    : fresh.filter((element) => !matches(element, '[role=alert], [role=status], [role=tooltip]'));
}

function itemsIn(list: Element): Element[] {
  for (const kind of ITEMS) {
    const items = matches(list, kind) ? [list] : [...list.querySelectorAll(kind)];
    if (items.length > 0) return items;
  }
  return plainItemsIn(list);
}

/** An item is what a list stacks, and holds one line of its own. */
function plainItemsIn(element: Element): Element[] {
  const children = [...element.children].filter((child) => textOf(child) && child.checkVisibility());
  const hasOwnText = [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
  const [first, second] = children.map((child) => child.getBoundingClientRect());
  const isOneLine = first && second && second.top < first.bottom - first.height / 2;
  const isItem = hasOwnText || !first || isOneLine || matches(element, 'a, button, label');
  return isItem ? [element] : children.flatMap(plainItemsIn);
}

/** An option's name, where a second text such as a balance or an address stands apart from it. */
function leadOf(item: Element): string {
  const walker = document.createTreeWalker(item, NodeFilter.SHOW_TEXT);
  let [lead, looks] = ['', ''];
  while (walker.nextNode()) {
    const { parentElement: parent, data } = walker.currentNode as Text;
    if (!parent?.checkVisibility()) continue;
    if (data.trim()) {
      // Letters that match a search are marked by weight, background or colour, and stay a part of the name.
      const block = lineage(parent).find((link) => link === item || getComputedStyle(link).display !== 'inline');
      const runsOn = !looks && parent !== block && /^ ?\p{L}/u.test((parent.nextSibling as Text | null)?.data ?? '');
      const marked = runsOn || matches(parent, 'b, strong, em, mark, u') ? (parent.parentElement ?? parent) : parent;
      const { fontSize, color } = getComputedStyle(marked);
      const own = [[...item.querySelectorAll('*')].indexOf(block as Element), fontSize, color].join();
      if (looks && own !== looks) break;
      looks = own;
    }
    lead += data;
  }
  return even(lead);
}

function textOf(element: Element): string {
  return even((element as HTMLElement).innerText ?? element.textContent);
}

function elementsAround(trigger: Element): Element[] {
  const roots = new Set([document, trigger.getRootNode() as ParentNode, trigger.shadowRoot ?? document]);
  return [...roots].flatMap((root) => [...root.querySelectorAll('*')]);
}
