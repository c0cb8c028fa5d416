import { EVERYTHING } from '../../../injected/change.ts';
import { matches } from '../../../injected/members.ts';
import { isElement, parentOf, shadowOf } from '../dom.ts';
import { changedPageWide, forget, forgetAll, withKept } from './memo.ts';
import { restyledElements, styleTextLength } from './styles.ts';

// Finds out what has changed since the last reading or search, so that the next one works out only that.

/** A page with more style text than this for each element is read afresh sooner than that text is looked through. */
const MOST_STYLE_TEXT = 100;
/** A page that nobody reads may go on changing for days. */
const MOST_CHANGES = 20_000;

/** Elements that have changed with all that is in them. */
const changed = new Set<Element>();
/** Elements of which only the text, the children, the labels or the focus have changed. */
const edited = new Set<Element>();
/** Undefined once elements have come or gone. */
let elements: Element[] | undefined;
let observer: MutationObserver | undefined;
let isInside = false;

/** Runs a reading or a search with the results of earlier ones. It must not change the page. */
export function keeping<T>(work: () => T): T {
  if (isInside) return work();
  isInside = true;
  try {
    return forgetChanged() ? withKept(work) : work();
  } finally {
    isInside = false;
  }
}

/** For a change that the page does not show, such as a new listener. */
export function noteChanged(element: Element): void {
  if (observer) changed.add(element);
}

/** Those of the document itself, and not the ones in shadow trees. */
export function shadowHosts(): Element[] {
  note(observer?.takeRecords() ?? []);
  const all = elements ?? elementsIn(document);
  if (observer) elements = all;
  return all.filter(shadowOf);
}

/** False where nothing is to be kept. */
function forgetChanged(): boolean {
  note(observer?.takeRecords() ?? []);
  const count = elements?.length ?? document.getElementsByTagName('*').length;
  const isWorthIt = styleTextLength() < count * MOST_STYLE_TEXT;
  const restyled = isWorthIt ? restyledElements() : 'unknown';
  if (restyled === 'unknown') {
    startOver();
    return false;
  }
  for (const element of changedPageWide('element')) edited.add(element);
  for (const element of changedPageWide('subtree')) changed.add(element);
  if (restyled === 'all' || !observer) forgetAll();
  else {
    // Shadow trees have nodes and styles of their own, and can be attached unseen. So they always count as changed.
    forgetAround([...changed, ...restyled, ...shadowHosts()]);
  }
  changed.clear();
  edited.clear();
  if (!observer) {
    observer = new MutationObserver(note);
    observer.observe(document, EVERYTHING);
  }
  return true;
}

function note(records: MutationRecord[]): void {
  for (const { type, target, addedNodes, removedNodes } of records) {
    const element = isElement(target) ? target : target.parentElement;
    // An attribute can switch a style sheet on, and leave the sheet as it was.
    if (type === 'attributes' && matches(element, 'link, style')) changed.add(document.documentElement);
    if (element) (type === 'attributes' ? changed : edited).add(element);
    for (const node of addedNodes) if (isElement(node)) changed.add(node);
    if (elements && [...addedNodes, ...removedNodes].some(isElement)) elements = undefined;
  }
  if (changed.size + edited.size > MOST_CHANGES) startOver();
}

function startOver(): void {
  observer?.disconnect();
  [observer, elements] = [undefined, undefined];
  changed.clear();
  edited.clear();
  forgetAll();
}

/** What is kept for an element rests on its ancestors, and on all that is in it. */
function forgetAround(roots: Element[]): void {
  const emptied = new Set<Element>();
  const forgetInside = (root: Element | ShadowRoot): void => {
    for (const element of root instanceof ShadowRoot ? elementsIn(root) : [root, ...elementsIn(root)]) {
      forget(element);
      emptied.add(element);
      const shadow = shadowOf(element);
      if (shadow) forgetInside(shadow);
    }
  };
  for (const root of roots) if (!emptied.has(root)) forgetInside(root);

  const passed = new Set<Element>();
  for (const start of [...roots, ...edited]) {
    for (let outer: Element | undefined = start; outer && !passed.has(outer); outer = parentOf(outer)) {
      forget(outer);
      passed.add(outer);
    }
  }
}

/** Several times as quick as spreading the list. */
function elementsIn(root: Node): Element[] {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
  const found: Element[] = [];
  for (let node = walker.nextNode(); node; node = walker.nextNode()) found.push(node as Element);
  return found;
}
