import { matches } from '../../injected/members.ts';
import { parentOf } from './dom.ts';
import { live, perCall } from './kept/memo.ts';
import { elementsIn } from './likeness.ts';

// The state of a control that tells it only by a class, a data attribute or its look.

const STATE =
  /^(checked|ticked|selected|active|current|on|toggled|pressed|open|expanded|saved|bookmarked|starred|liked|favou?rited|done|completed|unread|disabled|chosen|picked|pinned|flagged|following|enabled)$/;
const DENIAL = /^(not|un|no|non|in)$/;
/** `bg-selected` names a colour, and `on-hover` a moment. */
const STYLING = /[:[]|^(bg|text|border|icon|fa|octicon|bi|mdi|ring|can|show|js)-/;
const TICK = /(^|[\s_-])(check|checkmark|tick)($|\s)/i;
const MOST_PARTS = 8;
const MAY_TELL = '[class], [data-state], [data-checked], [data-selected], [data-active]';
const DECLARED = '[aria-selected], [aria-pressed], [aria-current], [aria-checked], [aria-expanded]';

/** As in `.active`. The words are our own: nothing is copied from the page. */
export function classStatesOf(control: Element): string[] {
  const parent = parentOf(control);
  const isWrapped = parent?.localName === 'li' && live(() => parent.childElementCount === 1);
  if (!control.firstElementChild && !isWrapped && !matches(control, MAY_TELL)) return [];
  if (matches(control, DECLARED)) return [];
  const inner = [...control.querySelectorAll(':not(svg *)')];
  const isOwn = (part: Element): boolean =>
    !part.closest('button, a, input') || part.closest('button, a, input') === control;
  const parts = inner.length <= MOST_PARTS ? inner.filter(isOwn) : [];
  const states = [...(isWrapped ? [parent] : []), control, ...parts].flatMap(statesIn);
  if (states.length === 0 && control.textContent.trim() && parts.some(isTick)) states.push('checked');
  if (states.length > 0) return [...new Set(states)].map((state) => `.${state}`);
  const item = isWrapped ? parent : control;
  const list = parentOf(item);
  return list && item.hasAttribute('class') && oddOneIn(list) === item ? ['highlighted'] : [];
}

function statesIn(part: Element): string[] {
  const flags = ['checked', 'selected', 'active'].filter((name) =>
    /^(|true|1)$/.test(part.getAttribute(`data-${name}`) ?? 'false'),
  );
  return [...[...part.classList, part.getAttribute('data-state') ?? ''].flatMap(stateIn), ...flags];
}

const stateIn = perCall((name: string): string[] => {
  if (STYLING.test(name)) return [];
  // A CSS module ends its names with a hash.
  const words = name
    .replace(/_+(?=[a-z-]*\d)[a-z\d-]{5,}$/i, '')
    .split(/[-_]+|(?<=[a-z])(?=[A-Z])/)
    .map((word) => word.toLowerCase());
  const last = words.at(-1) ?? '';
  const isVerb = /^(open|on)$/.test(last) && words.length > 1 && !/--|^is|switch|toggle/i.test(name);
  return STATE.test(last) && !isVerb && !DENIAL.test(words.at(-2) ?? '') ? [last] : [];
});

/** On a button it is an icon. */
function isTick(part: Element): boolean {
  if (!TICK.test(part.getAttribute('class') ?? '') || part.closest('button') || part.textContent.trim()) return false;
  return matches(part, 'svg, i, img') && part.checkVisibility({ opacityProperty: true, visibilityProperty: true });
}

/** Of three or more like controls, the one whose other classes make it look different, as the current tab does. */
const oddOneIn = perCall((list: Element): Element | undefined => {
  const items = elementsIn(list);
  const usual = items[0]?.className === items[1]?.className ? items[0] : items[2];
  if (!usual || items.length < 3 || items.some(({ localName }) => localName !== usual.localName)) return undefined;
  const [odd, other] = items.filter(({ className }) => className !== usual.className);
  if (!odd || other || /primary|danger|submit|cta|delete|last|first/i.test(String(odd.className))) return undefined;
  const lookOf = (item: Element): string => {
    const { backgroundColor, fontWeight, borderBottomColor } = getComputedStyle(item);
    return [backgroundColor, fontWeight, borderBottomColor].join();
  };
  return !odd.closest('form, dialog, [role=dialog]') && lookOf(odd) !== lookOf(usual) ? odd : undefined;
});
