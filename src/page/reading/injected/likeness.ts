import { matches } from '../../injected/members.ts';
import { childrenOf, isElement, isText } from './dom.ts';
import { kept, perCall } from './kept/memo.ts';
import { isNeverDrawn } from './visibility.ts';

// Which siblings were made from one template. A class may differ, and a badge may be missing.

const SAMPLE = 12;
const DEEPEST = 4;
const MOST_FEATURES = 80;
const CONTROL = 'button, input:not([type=hidden]), select, textarea, [role=button], [role=checkbox], [role=switch]';

export const elementsIn = kept((parent: Element): Element[] =>
  childrenOf(parent).filter((child): child is Element => isElement(child) && !isNeverDrawn(child)),
);

export function hasOwnText(element: Element): boolean {
  return childrenOf(element).some((child) => isText(child) && child.data.trim());
}

export function isControl(element: Element): boolean {
  return matches(element, CONTROL);
}

/** The controls in an element, and the outermost elements that have text of their own. */
export const leavesIn = kept((element: Element): Element[] => {
  if (isControl(element)) return [element];
  if (hasOwnText(element)) return [element, ...element.querySelectorAll(CONTROL)];
  return elementsIn(element).flatMap((child) => (isLaidOut(child) ? leavesIn(child) : []));
});

export function isLaidOut(element: Element): boolean {
  return element.checkVisibility() || getComputedStyle(element).display === 'contents';
}

/** The tags and classes at each depth. */
const featuresOf = kept((root: Element): Set<string> => {
  const features = new Set<string>();
  let level = [root];
  for (let depth = 0; depth <= DEEPEST && level.length > 0 && features.size < MOST_FEATURES; depth++) {
    for (const element of level.slice(0, MOST_FEATURES)) {
      const name = element.getAttribute('data-testid')?.replace(/\d+/g, '') ?? element.classList[0];
      if (name) features.add(`${depth}.${name}`);
      if (depth > 0) features.add(`${depth} ${element.localName}`);
    }
    level = level
      .slice(0, MOST_FEATURES)
      .flatMap((element) => (element.localName === 'svg' ? [] : elementsIn(element)));
  }
  return features;
});

function shared(features: Set<string>, template: Set<string>): number {
  let count = 0;
  for (const feature of template) if (features.has(feature)) count++;
  return count;
}

export interface Template {
  tag: string;
  features: Set<string>;
  /** Some of the children that fit it closely. */
  examples: Element[];
}

/** What most of the children that have several leaves share; undefined if they do not repeat. */
export const templateIn = perCall((parent: Element): Template | undefined => {
  const children = elementsIn(parent).filter((child) => child.firstElementChild ?? child.shadowRoot);
  if (children.length < 2) return undefined;
  // An odd step, so that children of two alternating kinds are both met.
  const step = Math.floor(children.length / SAMPLE) | 1;
  const sample = children.filter((child, index) => index % step === 0 && isLaidOut(child) && hasSeveralLeaves(child));
  if (sample.length < 2) return undefined;
  const fitsClosely = (one: Element, other: Element): boolean => {
    const [mine, theirs] = [featuresOf(one), featuresOf(other)];
    return one.localName === other.localName && shared(mine, theirs) >= 0.6 * Math.max(mine.size, theirs.size);
  };
  const examples = sample
    .slice(0, SAMPLE / 2)
    .map((one) => sample.filter((other) => fitsClosely(one, other)))
    .reduce((most, each) => (each.length > most.length ? each : most));
  const [first, second] = examples;
  if (!first || !second) return undefined;
  const isCommon = (feature: string): boolean =>
    examples.filter((each) => featuresOf(each).has(feature)).length * 2 > examples.length;
  const features = new Set([...new Set([...featuresOf(first), ...featuresOf(second)])].filter(isCommon));
  return { tag: first.localName, features, examples };
});

/** Stops early, since it is also asked of the page's largest parts. */
function hasSeveralLeaves(root: Element): boolean {
  let count = 0;
  const visit = (element: Element, depth: number): boolean => {
    if (isControl(element)) return ++count > 1;
    if (hasOwnText(element)) return ++count > 1 || element.querySelector(CONTROL) !== null;
    return depth < 5 * DEEPEST && elementsIn(element).some((child) => visit(child, depth + 1));
  };
  return visit(root, 0);
}

export function fits(element: Element, { tag, features }: Template): boolean {
  return element.localName === tag && shared(featuresOf(element), features) * 2 >= features.size;
}
