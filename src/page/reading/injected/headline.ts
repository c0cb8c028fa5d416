import { clip, even, quote } from '../notation.ts';
import { fieldValue } from './fields.ts';
import { refMark } from './ids.ts';
import { CONTROLS } from './roles.ts';
import { statesOf } from './states.ts';

export const LONGEST_NAME = 200;
const LONGEST_VALUE = 2000;
const MOST_OPTIONS = 25;

export interface Headline {
  role: string;
  name: string;
  hasRef: boolean;
  value?: string;
  scrollable?: boolean;
}

export function roleAndName(role: string, name: string): string {
  return name ? `${role} ${quote(clip(name, LONGEST_NAME))}` : role;
}

/** As in `textbox "From" e7 = "2026-01-01" [date, required]`. */
export function headline(element: Element, { role, name, hasRef, value, scrollable }: Headline): string {
  const shownValue = value ?? fieldValue(element);
  const states = statesOf(element, role);
  if (scrollable) states.push('scrollable');
  const hint = !name && (CONTROLS.has(role) || role === 'clickable') && selectorHint(element);
  if (hint) states.push(hint);
  return [
    roleAndName(role, name),
    hasRef && refMark(element),
    shownValue && `= ${quote(clip(shownValue, LONGEST_VALUE))}`,
    states.length > 0 && `[${states.join(', ')}]`,
    element instanceof HTMLSelectElement && optionsOf(element),
  ]
    .filter(Boolean)
    .join(' ');
}

/** `#id.class`, which is often all that tells what a nameless icon does. */
export function selectorHint(element: Element): string {
  const isTame = (word: string): boolean => /^[a-z][\w-]{0,29}$/i.test(word) && !/\be\d+\b/.test(word);
  const id = [element.getAttribute('id') ?? ''].filter(isTame).map((word) => `#${word}`);
  const classes = [...element.classList].filter(isTame).map((word) => `.${word}`);
  return [...id, ...classes.slice(0, 2)].join('');
}

function optionsOf(select: HTMLSelectElement): string {
  const options = [...select.options].filter((option) => !option.hidden && option.style.display !== 'none');
  const labels = options.slice(0, MOST_OPTIONS).map(({ label }) => quote(clip(even(label), LONGEST_NAME)));
  if (options.length > MOST_OPTIONS) labels.push(`and ${options.length - MOST_OPTIONS} more`);
  return options.length > 0 ? `options: ${labels.join(', ')}` : '';
}
