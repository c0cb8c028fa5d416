import { matches } from '../../injected/members.ts';
import { isElement, parentOf } from './dom.ts';
import { noteChanged } from './kept/keeping.ts';
import { live } from './kept/memo.ts';

const listening = new WeakSet<Element>();

export function noteListeners(...nodes: Node[]): void {
  for (const element of nodes.filter(isElement)) {
    listening.add(element);
    noteChanged(element);
  }
}

export function hasListener(element: Element): boolean {
  return listening.has(element) || element.hasAttribute('onclick');
}

/** Why an element without a role seems to take clicks. A mere listener may be there for the sake of its children. */
export type ClickSign = 'cursor' | 'listener';

export function clickSign(element: Element, style: CSSStyleDeclaration): ClickSign | undefined {
  const sign = signOn(element, style);
  return sign && element !== document.body && element !== document.documentElement ? sign : undefined;
}

function signOn(element: Element, { cursor }: CSSStyleDeclaration): ClickSign | undefined {
  if (cursor === 'pointer' || cursor === 'grab' || cursor === 'move') {
    if (element instanceof HTMLLabelElement && live(() => element.control)) return undefined;
    const parent = parentOf(element);
    if (!parent || getComputedStyle(parent).cursor !== cursor) return 'cursor';
    // An icon in something that takes clicks has the same cursor, but says that it does something else.
    if (
      matches(element, '[data-action], [aria-label], [title]') &&
      !element.textContent.trim() &&
      !matches(element, 'img')
    )
      return 'listener';
  }
  if (listening.has(element)) return 'listener';
  if (!element.hasAttributes()) return undefined;
  if (element.getAttribute('draggable') === 'true') return 'cursor';
  return element.hasAttribute('onclick') || /^\d/.test(element.getAttribute('tabindex') ?? '') ? 'listener' : undefined;
}

export function scrolls(element: Element, style: CSSStyleDeclaration): boolean {
  if (!/auto|scroll/.test(style.overflow) || element === document.documentElement) return false;
  return live(() => element.scrollHeight > element.clientHeight + 1 || element.scrollWidth > element.clientWidth + 1);
}
