import { assignedSlot, parentNode } from '../../injected/members.ts';

/** The parent as the page is drawn: through slots and out of shadow roots. */
export function parentOf(node: Node): Element | null {
  const parent = (node instanceof Element ? assignedSlot(node) : (node as Text).assignedSlot) ?? parentNode(node);
  return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
}

export function lineage(element: Element): Element[] {
  const chain: Element[] = [];
  for (let link: Element | null = element; link; link = parentOf(link)) chain.push(link);
  return chain;
}

export function labelsOf(element: Element): HTMLLabelElement[] {
  return [...((element as HTMLInputElement).labels ?? [])];
}

/** On a form, `form` would be a field of that name. */
export function ownerFormOf(element: Element): HTMLFormElement | null | undefined {
  return element instanceof HTMLFormElement ? element : (element as HTMLInputElement).form;
}

/** The place of the element's form among the document's; -1 without one. */
export function formIndexOf(element: Element): number {
  const form = ownerFormOf(element) ?? element.closest('form');
  return [...document.forms].indexOf(form as HTMLFormElement);
}
