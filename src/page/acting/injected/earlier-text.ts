import { withAttribute } from '../../injected/attributes.ts';

/** Laying out the text of a larger page would slow each input, so its hidden text counts too. */
const MOST_ELEMENTS = 3000;
const COMPLAINT =
  /(?<!\b(?:0|no|without) )\b(declined|rejected|denied|failed|error|insufficient|invalid|could not|unable to)\b/gi;

/** The class or id that marks a failure in any language. */
const WARNING = /error|danger|fail/i;
const NOTICE = '[role=alert], [role=status], [aria-live]';
const LONGEST_WARNING = 300;

let earlier: { text: string; isLarge: boolean; warnings: string[] } | undefined;
/** From before the first input. */
let original: string | undefined;

export function rememberText(): void {
  const isLarge = document.getElementsByTagName('*').length > MOST_ELEMENTS;
  earlier = { text: pageText(isLarge), isLarge, warnings: warnings() };
  original ??= earlier.text;
}

/** `isOutcome`: it is known to tell of a success. Other text does not if the page had it from the start, or shows it as an error. */
export function isOldText(text: string, isOutcome: boolean): boolean {
  const wanted = squeezed(text);
  if (!earlier || !wanted || text.match(COMPLAINT)) return false;
  if (!isOutcome && [original ?? '', ...warnings()].some((each) => squeezed(each).includes(wanted))) return false;
  const count = (all: string): number => squeezed(all).split(wanted).length - 1;
  const before = count(earlier.text);
  return before > 0 && count(pageText(earlier.isLarge)) <= before;
}

/** Words of failure, or a message that looks like one, that the page has gained since the last input. */
export function newComplaint(): string | undefined {
  if (!earlier) return undefined;
  const [before, now] = [earlier.text, pageText(earlier.isLarge)].map((text): string[] => text.match(COMPLAINT) ?? []);
  const count = (all: string[] = [], word: string): number => all.filter((each) => each === word).length;
  const isNew = (warning: string): boolean => !earlier?.warnings.includes(warning);
  return now?.find((word) => count(now, word) > count(before, word)) ?? warnings().find(isNew);
}

/** The messages that are styled as errors, without their numbers. Red alone counts only in a notice, as debits are red too. */
function warnings(): string[] {
  const isRed = (element: Element): boolean => {
    const { color, backgroundColor } = getComputedStyle(element);
    return [color, backgroundColor].some((each) => {
      const [red = 0, green = 0, blue = 0, alpha = 1] = each.match(/[\d.]+/g)?.map(Number) ?? [];
      return alpha > 0 && red > 100 && red > 2 * Math.max(green, blue);
    });
  };
  const notices = [...document.querySelectorAll(NOTICE)].filter(isRed);
  return [...withAttribute('class', WARNING), ...withAttribute('id', WARNING), ...notices]
    .filter((each) => each.textContent.length < LONGEST_WARNING && /\p{L}{4}|\p{Lo}/u.test(each.textContent))
    .filter((each) => !each.closest('button, a, td, [role=row]') && !each.querySelector('input'))
    .filter((each) => each.checkVisibility({ opacityProperty: true, visibilityProperty: true }))
    .map((each) => each.textContent.replace(/[\d\s]+/g, ' ').trim());
}

function pageText(isLarge: boolean): string {
  const { body } = document;
  return isLarge ? (body?.textContent ?? '') : [body, ...inShadowRoots(document)].map(shownText).join('');
}

function inShadowRoots(root: ParentNode): Element[] {
  const shadows = [...root.querySelectorAll('*')].flatMap(({ shadowRoot }) => shadowRoot ?? []);
  return shadows.flatMap((shadow) => [...shadow.children, ...inShadowRoots(shadow)]);
}

/** Without the messages that wait in the page, faded out, for their moment. */
function shownText(element: Element | null): string {
  if (!(element instanceof HTMLElement) || !element.checkVisibility()) return '';
  const notices = [...element.querySelectorAll<HTMLElement>(NOTICE)];
  const faded = notices.filter((each) => each.checkVisibility() && !each.checkVisibility({ opacityProperty: true }));
  return faded.reduce((text, { innerText }) => text.replace(innerText, ''), element.innerText);
}

/** A reading spaces its words in its own way, and a style may change their case. */
function squeezed(text: string): string {
  return text.toLowerCase().replace(/[\s|]+/g, '');
}
