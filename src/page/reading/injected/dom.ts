import { firstChild, nextSibling, nodeType, parentNode, shadowRoot } from '../../injected/members.ts';
import { kept } from './kept/memo.ts';

const closedRoots = new WeakMap<Element, ShadowRoot>();

export function noteShadowRoots(...roots: ShadowRoot[]): void {
  for (const root of roots) if (root.ownerDocument === document) closedRoots.set(root.host, root);
}

export function shadowOf(element: Element): ShadowRoot | undefined {
  return shadowRoot(element) ?? closedRoots.get(element);
}

export function isElement(node: Node): node is Element {
  return nodeType(node) === Node.ELEMENT_NODE;
}

export function isText(node: Node): node is Text {
  return nodeType(node) === Node.TEXT_NODE;
}

/** The children as they are drawn: those of the shadow root, or what a slot was given. */
export function childrenOf(element: Element): Node[] {
  const children = element.localName === 'slot' && element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (children.length > 0) return children;
  for (let child = firstChild(shadowOf(element) ?? element); child; child = nextSibling(child)) children.push(child);
  return children;
}

/** The inverse of `childrenOf`. */
export function parentOf(node: Node): Element | undefined {
  const parent = parentNode(node);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!parent || !isElement(parent)) return undefined;
  const slots = shadowOf(parent)?.querySelectorAll('slot');
  return (slots && [...slots].find((slot) => slot.assignedNodes().includes(node))) ?? parent;
}

/** The element itself, or its nearest ancestor, that passes `test`. */
export function closest(start: Element | undefined, test: (element: Element) => unknown): Element | undefined {
  let element = start;
  while (element && !test(element)) element = parentOf(element);
  return element;
}

/** Beginning with the element itself. */
export function ancestorsOf(element: Element): Element[] {
  const found: Element[] = [];
  for (let outer: Element | undefined = element; outer; outer = parentOf(outer)) found.push(outer);
  return found;
}

/** Gives the function that lists those of an element and its descendants that pass `test`. It walks only what has changed. */
export function keptFilter(test: (element: Element) => boolean): (element: Element) => Element[] {
  const withSelf = kept((element: Element): Element[] => {
    const found = test(element) ? [element] : [];
    for (const child of childrenOf(element)) if (isElement(child)) for (const each of withSelf(child)) found.push(each);
    return found;
  });
  return withSelf;
}

/** The element and its descendants. */
export const subtreeOf: (element: Element) => Element[] = keptFilter(() => true);

export function descendantsOf(element: Element, found: Element[] = []): Element[] {
  for (const child of childrenOf(element)) {
    if (!isElement(child)) continue;
    found.push(child);
    descendantsOf(child, found);
  }
  return found;
}

export function focusedElement(): Element | undefined {
  let element = document.activeElement ?? undefined;
  for (let inner = element; inner; inner = shadowOf(inner)?.activeElement ?? undefined) element = inner;
  return element;
}
