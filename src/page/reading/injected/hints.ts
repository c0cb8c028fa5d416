import { matches } from '../../injected/members.ts';

// What tells a nameless control from the others.

const MEANING_ATTRIBUTES = [
  'data-action',
  'data-icon',
  'data-tooltip',
  'data-tooltip-content',
  'data-testid',
  'data-test',
  'data-cy',
];
/** Counters and hashes, as frameworks and CSS-in-JS make them. */
const GENERATED =
  /^(css|sc|jsx|jss|svelte|emotion|ng-tns|makeStyles)-|^jss\d|\d[a-z]+\d|[a-z]\d+[a-z]{2}|\d{4}|^(?:[a-z]{1,2}[A-Z]{1,2}){2,}[a-z]?$/;
const ICON_CLASS =
  /^(fa|bi|mdi|octicon|lucide|icon|ti|pi|ri|glyphicon|codicon|feather)-(?!(solid|regular|light|fw|lg|sm|xs|btn|button|only|\dx)$)/;

function isTame(word: string): boolean {
  return /^[a-z][\w-]{0,39}$/i.test(word) && !/\be\d+\b/.test(word);
}

function isTelling(word: string): boolean {
  return isTame(word) && !GENERATED.test(word);
}

/** `#id.class` */
export function selectorHint(element: Element): string {
  const id = [element.getAttribute('id') ?? ''].filter(isTelling).map((word) => `#${word}`);
  const classes = [...element.classList].filter(isTelling).map((word) => `.${word}`);
  return [...id, ...classes.slice(0, 2)].join('');
}

/** What the page calls the control or its icon; failing that, its id and classes. */
export function hintOf(control: Element): string {
  const icons = control.textContent.trim() ? [] : [...control.querySelectorAll('svg, use, i, img, span')];
  const parts = [control, ...icons.slice(0, 4)];
  for (const part of parts) {
    const attributes = MEANING_ATTRIBUTES.map((name) => part.getAttribute(name)?.trim().replaceAll(' ', '-'));
    const icon = [...part.classList].find((name) => ICON_CLASS.test(name));
    const file =
      matches(part, 'use, img') &&
      (part.getAttribute('href') ?? part.getAttribute('xlink:href') ?? part.getAttribute('src'));
    const picture = file && !file.startsWith('data:') && /([\w-]+)(\.\w+)?(\?.*)?$/.exec(file.slice(-100))?.[1];
    const word = [...attributes, icon, picture].find((each) => each && isTelling(each));
    if (word) return word;
  }
  return selectorHint(control);
}
