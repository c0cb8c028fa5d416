// A form's fields hide its members of the same name: with <input name="parentNode">, a walk upwards would never end.
// These read past the fields.

function getter<Of extends Node, Name extends keyof Of>(prototype: Of, name: Name): (node: Of) => Of[Name] {
  const get = Object.getOwnPropertyDescriptor(prototype, name)?.get as () => Of[Name];
  return (node) => get.call(node);
}

type Link<From, To> = (node: From) => To | null;

export const nodeType: (node: Node) => number = getter(Node.prototype, 'nodeType');
export const firstChild: Link<Node, Node> = getter(Node.prototype, 'firstChild');
export const nextSibling: Link<Node, Node> = getter(Node.prototype, 'nextSibling');
export const parentNode: Link<Node, Node> = getter(Node.prototype, 'parentNode');
export const parentElement: Link<Node, HTMLElement> = getter(Node.prototype, 'parentElement');
export const assignedSlot: Link<Element, HTMLSlotElement> = getter(Element.prototype, 'assignedSlot');
export const shadowRoot: Link<Element, ShadowRoot> = getter(Element.prototype, 'shadowRoot');

export function matches(element: Element | null | undefined, selector: string): boolean {
  return !!element && Element.prototype.matches.call(element, selector);
}
