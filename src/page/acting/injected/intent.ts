import { matches } from '../../injected/members.ts';
import type { Aim, Intent } from '../act-script.ts';
import { amountsIn } from '../same-value.ts';
import { editedField, standsForField } from './entries.ts';
import { cameWithFocus, wrapperOf } from './surroundings.ts';
import { formIndexOf, lineage } from './tree.ts';

const CHOICE = '[role=option], [role=menuitemradio], [role=menuitemcheckbox], [role=listbox]';
const OPENS_LIST = '[role=combobox], [aria-haspopup]:not([aria-haspopup=false], [aria-haspopup=dialog])';
const FIELD = `label, select, textarea, :read-write, [role=checkbox], [role=radio], [role=switch], [role=slider],
  input:not([type=submit], [type=button], [type=image], [type=reset])`;
const BUTTON = 'button, input, [role=button]';
const AWAY = '[role=tab], [type=reset], summary';
/** Where a button's words say nothing, what the page does after the click decides. */
const CANCELS = /^\W*(cancel|close|clear|reset|discard|back|undo|revert|dismiss)\b(?!.* (and|&) )|^[×✕]$/i;
const CANCELS_ABROAD = /^(abbrechen|annul(er|la|eren|ler)|cancelar|avbryt|anuluj|отмена|キャンセル|取消|취소)$/i;
const SENDS = /^\W*(add|save|send|submit|pay|apply|ok|create|update|confirm|search|post|done|next|continue)\b/i;

/** What a click on the element means for the values entered so far. `isListed`: it is known to be an item of a dropdown. */
export function aim(element: Element, isListed = false): Aim {
  const chain = lineage(element);
  const within = (selector: string): Element | undefined => chain.find((link) => matches(link, selector));
  const button = within(BUTTON);
  const words = wordsOf(button ?? element);
  const field = editedField();
  const isCommand = within('[role=menuitem]') || (button && SENDS.test(words));
  const isChoice =
    within(CHOICE) || (isListed && !isCommand) || (field && !within(FIELD) && isSuggestion(chain, field, words));
  const intents: [Intent, unknown][] = [
    ['choose', isChoice],
    ['enter', within(OPENS_LIST) || matches(button ?? within(FIELD), FIELD) || chain.some(standsForField)],
    ['send', SENDS.test(words) && !within(AWAY) && !isHelper(button)],
    ['leave', within(AWAY) || within('nav a') || CANCELS.test(words) || CANCELS_ABROAD.test(words)],
  ];
  return {
    intent: intents.find(([, applies]) => applies)?.[0] ?? 'press',
    form: formIndexOf(button ?? element),
    isBesideField: field !== undefined && wrapperOf(field).contains(element) && wrapperOf(field) !== document.body,
  };
}

/** Whether choosing this option of a `<select>` may send the form, as in a list of actions. */
export function optionSends(select: Element, label: string): boolean {
  return SENDS.test(label) || /submit/i.test(select.getAttribute('onchange') ?? '');
}

/** In a form that has a submit button, another one such as Search or "Add line" seldom sends it. */
function isHelper(button: Element | undefined): boolean {
  const { form, type } = (button ?? {}) as Partial<HTMLButtonElement>;
  return type === 'button' && [...(form?.elements ?? [])].some((each) => (each as HTMLButtonElement).type === 'submit');
}

/** A list without roles that has come up beside the field, or whose item repeats what was typed. */
function isSuggestion(chain: Element[], field: Element, words: string): boolean {
  const outside = chain.filter((link) => !lineage(field).includes(link));
  const typed = ((field as HTMLInputElement).value ?? '').trim().toLowerCase();
  // What comes up beside an amount is rather a button that the amount has enabled.
  if (amountsIn(typed).length > 0 && !words.includes(typed)) return false;
  const repeats = /\p{L}/u.test(typed) && words.toLowerCase().includes(typed);
  const isListed =
    outside.some(cameWithFocus) &&
    outside.some((link) => matches(link, 'li, td') || /absolute|fixed/.test(getComputedStyle(link).position));
  const isButton = outside.some((link) => matches(link, BUTTON));
  return !SENDS.test(words) && (isButton ? repeats && isListed : repeats || isListed);
}

function wordsOf(element: Element): string {
  const caption = element instanceof HTMLInputElement ? element.value : element.textContent;
  return (element.ariaLabel ?? caption).trim();
}
