import { matches } from '../../injected/members.ts';
import { focusedElement, parentOf } from './dom.ts';
import { checkedState } from './fields.ts';
import { apart, live, pageWide, perCall } from './kept/memo.ts';
import { overlayOf } from './layout/overlay.ts';
import { CONTROLS, FIELDS, TOGGLES } from './roles.ts';

/** Inputs whose role does not tell what they take. */
const NOTABLE_TYPES = /^(password|file|color|date|time|datetime-local|month|week)$/;
const isFocused = pageWide('element', () => new Map([focusedElement() ?? []].flat().map((element) => [element, true])));

/** Only our own words: nothing here is copied from the page. */
export function statesOf(element: Element, role: string): string[] {
  const aria = (name: string): string | null => element.getAttribute(`aria-${name}`);
  const is = (name: string): boolean => aria(name) === 'true';
  const takesInput = FIELDS.has(role) || TOGGLES.has(role) || element.localName === 'input';
  const expanded =
    element.localName === 'summary' ? String(element.parentElement?.hasAttribute('open')) : aria('expanded');
  return [
    element instanceof HTMLInputElement && NOTABLE_TYPES.test(element.type) && element.type,
    role === 'heading' && `level ${levelOf(element)}`,
    TOGGLES.has(role) && checkedState(element),
    is('pressed') && 'pressed',
    (is('selected') || (element instanceof HTMLOptionElement && live(() => element.selected))) && 'selected',
    !/^(false)?$/.test(aria('current') ?? '') && 'current',
    expanded === 'true' && 'expanded',
    expanded === 'false' && 'collapsed',
    /^(ascending|descending)$/.exec(aria('sort') ?? '')?.[0],
    CONTROLS.has(role) && isDisabled(element) && 'disabled',
    takesInput && (is('readonly') || element.hasAttribute('readonly')) && 'readonly',
    takesInput && (is('required') || element.hasAttribute('required')) && 'required',
    takesInput &&
      (!/^(false)?$/.test(aria('invalid') ?? '') || live(() => matches(element, ':user-invalid'))) &&
      'invalid',
    takesInput && (is('multiselectable') || element.hasAttribute('multiple')) && 'multiple',
    role.endsWith('dialog') &&
      (is('modal') || matches(element, ':modal') || element === overlayOf(document)?.dialog) &&
      'modal',
    is('busy') && 'busy',
    !!isFocused(element) && role !== 'iframe' && 'focused',
  ].filter((state) => typeof state === 'string');
}

export function levelOf(heading: Element): number {
  return Number(/^[1-9]$/.exec(heading.getAttribute('aria-level') ?? heading.localName.slice(1))?.[0] ?? 2);
}

function isDisabled(element: Element): boolean {
  // The attributes of ancestors need no asking again.
  return matches(element, ':disabled') || apart(() => isInDisabled(element));
}

const isInDisabled = perCall((element: Element): boolean => {
  const parent = parentOf(element);
  return element.getAttribute('aria-disabled') === 'true' || (!!parent && isInDisabled(parent));
});
