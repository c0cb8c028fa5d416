import { withAttribute } from './attributes.ts';
import { EVERYTHING } from './change.ts';
import { afterFrame } from './frame.ts';
import { isNotedTimer, MOST_TIMERS, noteTimer } from './timer-ids.ts';

// Whether a part of the page shows the result of the last input. Text is compared, since a page may draw old data anew.

const INPUT_EVENTS = ['pointerdown', 'click', 'keydown', 'beforeinput'];
/** Should no step follow, a person's own input must not be slowed for good. */
const LONGEST_EXPECTED_MS = 60_000;
const HEADER = 'th:not([scope=row]), [role=columnheader]';
const BUSY = '[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:indeterminate';
const BUSY_CLASS = /spinner|skeleton/i;
const SAYS_BUSY = /loading|please wait|…|\.\.\./i;
const LONGEST_NOTICE = 200;

let before: string | undefined;
/** `animations` are those that ran already. */
let sinceNews: { hasChanged: boolean; animations: Animation[] } | undefined;
let expecting = new AbortController();
/** The timers up to this one have been told of, or are older than the first input. */
let lastTimer: number | undefined;
/** Undefined until it is listened for. */
let hasHadMessage: boolean | undefined;

/** The text is taken at the input itself, since a step may first wait for a page that is still filling. */
export function expectInput(): void {
  if (hasHadMessage === undefined) addEventListener('message', () => (hasHadMessage = true), { capture: true });
  hasHadMessage ??= false;
  before = undefined;
  expecting.abort();
  expecting = new AbortController();
  const signal = AbortSignal.any([expecting.signal, AbortSignal.timeout(LONGEST_EXPECTED_MS)]);
  const note = ({ isTrusted }: Event): void => {
    if (!isTrusted) return;
    before = document.body?.textContent;
    lastTimer ??= noteOwnTimers();
  };
  for (const type of INPUT_EVENTS) addEventListener(type, note, { capture: true, passive: true, signal });
}

export async function showsNews(...elements: Element[]): Promise<boolean> {
  const news = newsIn(elements);
  // A long list may be drawn a part in each frame.
  if (news === undefined || (await afterFrame()) || newsIn(elements) !== news) return false;
  const since = { hasChanged: false, animations: document.getAnimations() };
  new MutationObserver((_, observer) => {
    since.hasChanged = true;
    observer.disconnect();
  }).observe(document, EVERYTHING);
  sinceNews = since;
  return true;
}

export async function hasStayedStill(): Promise<boolean> {
  await afterFrame();
  return (
    sinceNews?.hasChanged === false && document.getAnimations().every((each) => sinceNews?.animations.includes(each))
  );
}

export function standsApart(): boolean {
  return hasHadMessage === false && window.frameElement === null;
}

export function takeOthersTimers(): number[] {
  if (lastTimer === undefined) return [];
  const from = lastTimer;
  lastTimer = setTimeout(() => {});
  const ids = Array.from({ length: Math.min(lastTimer - from, MOST_TIMERS) }, (_, index) => from + 1 + index);
  return ids.filter((id) => !isNotedTimer(id));
}

/** For all scripts of this world. Gives the id of the latest timer. */
function noteOwnTimers(): number {
  self.setTimeout = new Proxy(setTimeout, { apply: (start, _, args) => noteTimer(Reflect.apply(start, self, args)) });
  return setTimeout(() => {});
}

function newsIn(elements: Element[]): string | undefined {
  // What a shadow root holds was never a part of `before`.
  if (before === undefined || elements.some((each) => each.getRootNode() !== document)) return undefined;
  // A header's arrow or count may change long before the rows do.
  const rows = elements.flatMap((each) => [...each.querySelectorAll('tr, [role=row]')]);
  const parts = rows.length > 0 ? rows.filter((row) => !row.querySelector(HEADER)) : elements;
  const text = textAcross(parts);
  const isNotice = text.length < LONGEST_NOTICE && SAYS_BUSY.test(text);
  const isNews = /\S/.test(text) && !before.includes(text) && !isNotice && !isBusy() && !isAnimated(elements);
  return isNews ? text : undefined;
}

/** From the start of the first to the end of the last, as it stands in the page's text. */
function textAcross(parts: Element[]): string {
  const [first, last] = [parts[0], parts.at(-1)];
  if (!first || !last) return '';
  const range = new Range();
  range.setStartBefore(first);
  range.setEndAfter(last);
  return range.toString();
}

function isBusy(): boolean {
  const signs = [...document.querySelectorAll(BUSY), ...withAttribute('class', BUSY_CLASS)];
  return signs.some((each) => each.checkVisibility({ visibilityProperty: true }));
}

/** Old rows may be removed only once they have faded out. */
function isAnimated(elements: Element[]): boolean {
  return document.getAnimations().some(({ playState, effect }) => {
    const target = playState === 'running' && effect instanceof KeyframeEffect && effect.target;
    return target && elements.some((each) => each.contains(target) || target.contains(each));
  });
}
