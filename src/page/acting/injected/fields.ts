import { editorInput, editorSurface, isEditableCode } from '../../injected/editor.ts';
import { matches } from '../../injected/members.ts';
import type { Field, Range, SelectOption, Submitted } from '../act-script.ts';
import { stateInClass } from './class-state.ts';
import { afterInput, forgetInput } from './drawing.ts';
import { ownerFormOf } from './tree.ts';

const CONTROL =
  'input:not([type=hidden]), textarea, select, [contenteditable]:not([contenteditable=false]), [role=checkbox], [role=switch], [role=radio], [role=combobox], [role=slider], [role=spinbutton]';
const KINDS: [Field['kind'], string][] = [
  ['select', 'select'],
  ['file', 'input[type=file]'],
  ['toggle', 'input:is([type=checkbox], [type=radio])'],
  [
    'stepped',
    'input:is([type=date], [type=time], [type=datetime-local], [type=month], [type=week], [type=range], [type=color])',
  ],
  ['text', 'textarea, input:not([type=button], [type=submit], [type=reset], [type=image])'],
  ['rich', ':read-write'],
  ['slider', '[role=slider], [role=spinbutton]'],
];
export const TEXT_INPUT =
  'textarea, input:not([type=button], [type=submit], [type=reset], [type=image], [type=checkbox], [type=radio], [type=hidden], [type=file])';
const SECRET = 'input:is([type=password], [autocomplete*=password])';

/** Of a box for one character of a code. */
export const WIDEST_BOX_PX = 70;

let muted = new AbortController();

export function control(element: Element): Element {
  const editor = editorInput(element);
  if (editor || matches(element, CONTROL)) return editor ?? element;
  const labelled = element.closest('a, button') ? null : element.closest('label')?.control;
  const inner = [element, element.shadowRoot].flatMap((root) => [...(root?.querySelectorAll(CONTROL) ?? [])]);
  return labelled ?? (inner.length === 1 ? inner[0] : undefined) ?? element;
}

export function field(element: Element): Field {
  const input = element as HTMLInputElement;
  const isEditor = editorSurface(element) !== undefined || isEditableCode(element);
  const kind = isEditor ? 'editor' : (KINDS.find(([, selector]) => matches(element, selector))?.[0] ?? 'other');
  const aria = element.ariaChecked ?? element.ariaPressed ?? element.ariaSelected;
  const hasValue = !['rich', 'other', 'slider', 'editor'].includes(kind);
  const value = hasValue ? input.value : ((editorSurface(element) ?? (element as HTMLElement)).innerText ?? '');
  return {
    kind,
    type: input.type ?? '',
    value,
    label:
      element instanceof HTMLSelectElement
        ? [...element.selectedOptions].map(({ label }) => label).join(', ')
        : (element.ariaValueNow ?? value),
    isReadOnly: input.readOnly === true,
    isDisabled: matches(element, ':disabled'),
    isSecret:
      matches(element, SECRET) ||
      (kind === 'text' && getComputedStyle(element).getPropertyValue('-webkit-text-security') !== 'none'),
    hasFocus: element === focused(),
    isAllSelected:
      kind === 'text' &&
      element === focused() &&
      value !== '' &&
      (input.selectionStart === null
        ? getSelection()?.toString() === value
        : input.selectionStart === 0 && input.selectionEnd === value.length),
    isSmall: kind === 'text' && input.offsetWidth <= WIDEST_BOX_PX,
    isMultiple: input.multiple === true,
    autocomplete: element.getAttribute('autocomplete') ?? '',
    maxLength: input.maxLength ?? -1,
    checked:
      kind === 'toggle'
        ? input.indeterminate
          ? 'mixed'
          : input.checked
        : aria === 'mixed'
          ? aria
          : aria === null
            ? null
            : aria === 'true',
    expanded: element.ariaExpanded === 'true',
  };
}

export function ownField(element: Element): Field | null {
  return control(element) === element ? field(element) : null;
}

export async function valueAfterInput(element: Element): Promise<{ value: string; changed: boolean }> {
  const changed = await afterInput();
  return { value: field(element).value, changed };
}

export function checkedState(element: Element): Field['checked'] {
  const { checked, kind } = field(element);
  return checked ?? (kind === 'other' ? stateInClass(element) : null);
}

export function range(element: Element): Range {
  const { ariaValueNow: now, ariaValueMin: min, ariaValueMax: max, ariaValueText: text } = element;
  const isSlider = element.role === 'slider';
  const [least, most] = isSlider ? [0, 100] : [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER];
  return { now: Number(now), min: Number(min ?? least), max: Number(max ?? most), text: text ?? '' };
}

export function focused(): Element | null {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  const isElsewhere = !document.hasFocus() || matches(element, 'iframe, frame, body:read-only');
  return isElsewhere ? null : element;
}

export function blur(element: Element): void {
  (element as HTMLElement).blur();
}

/** What takes the focus for the element. */
function hostOf(element: Element): HTMLElement {
  return element.closest<HTMLElement>('[contenteditable]:not([contenteditable=false])') ?? (element as HTMLElement);
}

export function hasFocus(element: Element): boolean {
  const { activeElement } = element.getRootNode() as Document | ShadowRoot;
  return document.hasFocus() && hostOf(element).contains(activeElement ?? null);
}

export function focus(element: Element, caret: 'all' | 'end' | 'keep'): boolean {
  const host = hostOf(element);
  const hadFocus = hasFocus(element);
  forgetInput();
  host.focus({ preventScroll: true });
  if (!hasFocus(element)) return false;
  if (caret === 'keep' || (caret === 'end' && hadFocus)) return true;

  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) element.select();
  else if (host.isContentEditable) getSelection()?.selectAllChildren(element);
  // Unlike setSelectionRange, this also works in inputs for numbers and e-mail addresses.
  if (caret === 'end') getSelection()?.modify('move', 'forward', 'documentboundary');
  return true;
}

export function setMuted(element: Element, value: string): string {
  const input = element as HTMLInputElement;
  const before = input.value;
  input.value = value;
  const taken = input.value;
  if (taken !== value) input.value = before;

  unmute();
  muted = new AbortController();
  const signal = AbortSignal.any([muted.signal, AbortSignal.timeout(5000)]);
  for (const type of ['input', 'change', 'keydown', 'keyup']) {
    for (const root of [window, element.getRootNode()]) {
      root.addEventListener(type, (event) => event.stopImmediatePropagation(), { capture: true, signal });
    }
  }
  return taken;
}

export function unmute(): void {
  muted.abort();
}

export function options(select: Element): SelectOption[] {
  return [...(select as HTMLSelectElement).options].map((option) => ({
    label: option.label.replace(/\s+/g, ' ').trim(),
    value: option.value,
    disabled: matches(option, ':disabled'),
    selected: option.selected,
  }));
}

export function choose(select: Element, indexes: number[]): void {
  const { options: all } = select as HTMLSelectElement;
  all.selectedIndex = indexes[0] ?? -1;
  for (const index of indexes) (all[index] as HTMLOptionElement).selected = true;
}

export function announce(element: Element): void {
  forgetInput();
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

export function secretValues(): string[] {
  const inputs = [...secretFieldsIn(document), focused()].filter((input) => matches(input, SECRET));
  return inputs.map((input) => (input as HTMLInputElement).value);
}

export function siteOf(_element: Element): string {
  return self.origin;
}

export function concealFocused(_element: Element): boolean {
  const input = focused() as HTMLInputElement | null;
  if (!input || field(input).kind !== 'text') return false;
  // This also keeps the value out of the clipboard, and outlasts the daemon.
  input.style.setProperty('-webkit-text-security', 'disc', 'important');
  // Else the browser would remember it, and fill it in again on the way back.
  if (input.type !== 'password') input.autocomplete = 'off';
  return true;
}

function secretFieldsIn(root: ParentNode): Element[] {
  const shadows = [...root.querySelectorAll('*')].flatMap(({ shadowRoot }) => shadowRoot ?? []);
  return [...root.querySelectorAll(SECRET), ...shadows.flatMap(secretFieldsIn)];
}

const ALWAYS_SENT =
  ':is(input, select, textarea)[name]:enabled:not([type=hidden], [type=checkbox], [type=radio], [type=file], [type=submit], [type=button], [type=reset], [type=image], [multiple])';

export function submittedBy(element: Element): Submitted {
  const { value, checked } = field(element);
  const form = ownerFormOf(element);
  const beside = [...document.querySelectorAll(ALWAYS_SENT)].filter((each) => form && ownerFormOf(each) === form);
  return {
    names: [element.getAttribute('name') ?? '', element.id],
    value,
    isTicked: checked === null ? undefined : checked === true,
    namesBeside: beside.map((each) => each.getAttribute('name') ?? ''),
  };
}
