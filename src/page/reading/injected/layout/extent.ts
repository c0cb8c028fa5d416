import { matches } from '../../../injected/members.ts';
import { even } from '../../notation.ts';
import type { Part } from '../../part.ts';
import { ancestorsOf, closest, parentOf } from '../dom.ts';
import { perCall } from '../kept/memo.ts';
import { elementsIn, isLaidOut } from '../likeness.ts';
import { roleOf, TABLES } from '../roles.ts';
import { rectOf } from './cells.ts';

// Whether a list is all there. `list` is always the element that holds its rows.

const MOST_LEVELS = 5;
/** Text beside a list that leaves it the only thing there, such as its header. */
const LITTLE_TEXT = 300;
const LONGEST_NOTICE = 60;
/** More empty room than this beside a list is not its padding. */
const WIDEST_PADDING_PX = 300;
const LEAST_ROOM_PX = 40;
const SIZES = /(?:height|block-size|top|bottom|padding|margin|--[\w-]+):[^;]*/g;
const PLACED = /(^|[\s;])(top|transform|inset):/;
const SAYS_LOADING =
  /^(\W*(loading|fetching|please wait|lädt|wird geladen|chargement|cargando)( (more|data|next|page|row|\d+|\w+s))*)+\W*$/i;
const SAYS_FAILED =
  /\b(could ?n[o'’]t|cannot|can['’]t|failed to|unable to|error) (be )?(load|fetch)|\b(loading|request) failed/i;
const SAYS_MORE = /^\W*(load|show|see|view) (\d+ )?(more|older|earlier)( \w+)?\W*$|^(mehr laden|more results)$/i;
const RANGE = /(\d[\d,.]*) ?(?:[-–]|to) ?(\d[\d,.]*) (?:of|von|sur|de) (\d[\d,.]*)/;
const COUNT = /(?<![-–\d,.] ?|page |to )(\d[\d,.]*) (?:\w+ )?(?:of|von|sur|de) (\d[\d,.]*)/i;
const SAYS_COUNT = /showing|displaying|loaded|\d [a-z]+s\b/i;
const PAGE_NUMBER = /\b(?:page|seite|página) \d+ ?(?:of|von|sur|de|\/) ?(\d+)/i;
const SPINNER = '[role=progressbar]:not([aria-valuenow]), [class*=spinner i], [class*=skeleton i], [aria-busy=true]';
const SENTINEL = /sentinel|infinite|endless|(?<!up|down)load|observer|waypoint|trigger|\b(more|end|bottom)\b/i;

/** The scrollers that `ifHeard` numbers. */
const asked = new Map<number, Element>();
const MOST_ASKED = 50;
let askedCount = 0;
/** How many children a list had when scrolling to its end brought no more. */
const exhausted = new WeakMap<Element, number>();

export function askedScroller(number: number): Element | undefined {
  return asked.get(number);
}

function numberOf(scroller: Element): number {
  for (const [number, known] of asked) if (known === scroller) return number;
  asked.delete(askedCount - MOST_ASKED);
  asked.set(askedCount, scroller);
  return askedCount++;
}

export function noteExhausted(list: Element): void {
  exhausted.set(list, list.childElementCount);
}

export function pageScroller(): Element {
  return document.scrollingElement ?? document.documentElement;
}

export function scrollerOf(list: Element): Element {
  const scrolls = (element: Element): boolean => {
    const room = element.scrollHeight - element.clientHeight;
    if (room <= 1 || element === document.documentElement) return false;
    const { overflowY } = getComputedStyle(element);
    const isViewports = element === document.body && getComputedStyle(document.documentElement).overflowY === 'visible';
    return (
      !isViewports && (/auto|scroll/.test(overflowY) || (overflowY === 'hidden' && room > element.clientHeight / 2))
    );
  };
  return closest(list, scrolls) ?? pageScroller();
}

/** The part of the window through which a scroller shows its content. */
export function viewOf(scroller: Element): { top: number; bottom: number } {
  const top = scroller === pageScroller() ? 0 : scroller.getBoundingClientRect().top + scroller.clientTop;
  return { top, bottom: top + scroller.clientHeight };
}

export function isFilled(element: Element): boolean {
  const hasContent =
    /\S/.test(element.textContent) ||
    !!element.shadowRoot ||
    !!element.querySelector('img, input, canvas, video, iframe');
  return hasContent && !isParked(element);
}

/** A virtual list may keep a spare row, with its old data, far above its top, where no scrolling leads. */
export function isParked(element: Element): boolean {
  const parent = isPlaced(element) && /-\d{4}/.test(element.getAttribute('style') ?? '') && parentOf(element);
  return !!parent && rectOf(element).bottom < parent.getBoundingClientRect().top - parent.scrollTop;
}

/** Whether empty room beside a list is kept for rows, and is not its padding. */
export function isRoomForRows(room: number, pitch: number): boolean {
  const rest = Math.abs(room - Math.round(room / pitch) * pitch);
  return room >= 3 * pitch && (room > WIDEST_PADDING_PX || rest < 1);
}

/** Each of a page's many small lists asks this of the same large ancestors. */
const textLength = perCall((element: Element): number => element.textContent.length);

export function isPlaced(element: Element): boolean {
  return PLACED.test(element.getAttribute('style') ?? '');
}

/** The list and what wraps it, up to its scroller. */
function wrappersOf(list: Element, scroller: Element): Element[] {
  const wrappers = [list];
  const most = textLength(list) + LITTLE_TEXT;
  for (let outer = parentOf(list); outer && wrappers.at(-1) !== scroller; outer = parentOf(outer)) {
    if (outer === document.body || (outer.childElementCount > 1 && textLength(outer) > most)) break;
    wrappers.push(outer);
  }
  return wrappers;
}

/** For how many more rows a virtual list keeps room; 0 for any other. */
export const missingRows = perCall((list: Element): number => {
  const children = elementsIn(list);
  if (children.length < 3) return 0;
  const ends = [children[0], children[1], children.at(-1)].flatMap((each) => [each, each?.firstElementChild]);
  const scripted = Math.max(scriptedAround(list), ...ends.map(scriptedLength));
  if (scripted < LEAST_ROOM_PX) return 0;
  const items = children.filter((child) => isFilled(child) && rectOf(child).height > 0);
  const rects = items.map(rectOf).sort((a, b) => a.top - b.top);
  const middle = rects.at(rects.length / 2);
  const scroller = scrollerOf(list);
  if (!middle || rects.length < 3 || scroller.scrollHeight <= scroller.clientHeight + 1) return 0;
  const touching = rects.filter(({ top }, index) => top - (rects[index - 1]?.bottom ?? top) <= middle.height / 2 + 8);
  if (touching.length < 0.7 * rects.length) return 0;

  const [top, bottom] = [rects[0]?.top ?? 0, rects.reduce((most, rect) => Math.max(most, rect.bottom), -Infinity)];
  const room = roomAround(list, scroller, top, bottom);
  const missing = room.above + room.below;
  const view = viewOf(scroller);
  const blankInView = Math.min(room.below, view.bottom - bottom);
  // A virtual list fills what can be seen of it. A box that is merely too tall does not.
  if ((blankInView > 2 * middle.height || top > view.bottom) && missing < 2 * scroller.clientHeight) return 0;
  const pitch = (Math.min(bottom - top, rects.length * (middle.height + 24)) - middle.height) / (rects.length - 1);
  const drawsLittle = scroller !== pageScroller() && bottom - top < 2 * scroller.clientHeight;
  const isForRows = items.every(isPlaced)
    ? missing >= middle.height * 0.9
    : [room.above, room.below].some((each) => isRoomForRows(each, pitch) || (drawsLittle && each >= 3 * pitch));
  // A sidebar that is stretched to the height of the page has room too, but no script has set that.
  if (!isForRows || scripted < missing / 3) return 0;
  // Nor would a list that draws so much save on a few rows.
  if (missing < WIDEST_PADDING_PX && bottom - top > 3 * scroller.clientHeight && !items.every(isPlaced)) return 0;
  return Math.max(1, Math.round((missing + bottom - top) / Math.max(pitch, 1)) - rects.length);
});

/** The largest vertical length in the element's own style. One that is calculated, or that places it, may be any. */
const scriptedLength = perCall((element: Element | null | undefined): number => {
  const style = element?.getAttribute('style');
  if (!style) return 0;
  const sizes = style.match(SIZES)?.join() ?? '';
  if ((PLACED.test(style) && !/sticky|fixed/.test(style)) || /calc\([^,]*\*/.test(sizes))
    return Number.POSITIVE_INFINITY;
  const lengths = [...sizes.matchAll(/([\d.]+(?:e\+\d+)?)(px|r?em)/g)];
  return Math.max(0, ...lengths.map(([, number, unit]) => Number(number) * (unit === 'px' ? 1 : 16)));
});

function scriptedAround(list: Element): number {
  let [most, outer]: [number, Element | null] = [0, list];
  for (let level = 0; outer && level < MOST_LEVELS; level++, outer = outer.parentElement)
    most = Math.max(most, ...[outer, outer.previousElementSibling, outer.nextElementSibling].map(scriptedLength));
  return most;
}

/** The empty room above and below the rows that lie between `top` and `bottom`. */
export function roomAround(
  list: Element,
  scroller: Element,
  top: number,
  bottom: number,
): { above: number; below: number } {
  const wrappers = wrappersOf(list, scroller);
  let [start, end, above, below] = [top, bottom, 0, 0];
  const reach = (from: number, to: number): void => {
    [start, end] = [Math.min(start, from), Math.max(end, to)];
  };
  for (const wrapper of wrappers) {
    const [own, { marginTop, marginBottom }] = [wrapper.getBoundingClientRect(), getComputedStyle(wrapper)];
    if (wrapper !== scroller)
      reach(own.top - Number.parseFloat(marginTop), own.bottom + Number.parseFloat(marginBottom));
    for (const part of elementsIn(wrapper)) {
      if (wrappers.includes(part) || (wrapper === list && isFilled(part)) || isParked(part)) continue;
      const rect = part.getBoundingClientRect();
      if (rect.height > 0) reach(rect.top, rect.bottom);
      if (!isFilled(part)) continue;
      if (rect.top >= bottom - 1) below -= rect.height;
      else if (rect.bottom <= top + 1) above -= rect.height;
      else if (!/absolute|sticky|fixed/.test(getComputedStyle(part).position) && rect.height > bottom - top)
        return { above: 0, below: 0 };
    }
  }
  return { above: Math.max(0, above + top - start), below: Math.max(0, below + end - bottom) };
}

/** What comes right after the rows. */
const followersOf = perCall((list: Element): Element[] => {
  const children = elementsIn(list);
  const last = children.at(-1);
  const isOdd =
    last &&
    (last.className !== children[0]?.className ||
      last.childElementCount !== children[0]?.childElementCount ||
      SAYS_LOADING.test(even(last.textContent)));
  const followers = isOdd ? [last] : [];
  let inner: Element | undefined = list;
  for (let level = 0; inner && inner !== document.body && level < MOST_LEVELS; level++, inner = parentOf(inner)) {
    const next = [inner.nextElementSibling, inner.nextElementSibling?.nextElementSibling];
    const shown = next.filter((each): each is Element => !!each && isLaidOut(each));
    followers.push(...shown.filter((each) => textLength(each) < 10 * LITTLE_TEXT));
    if (shown.some((each) => textLength(each) >= 10 * LITTLE_TEXT || even(each.textContent).length > LONGEST_NOTICE))
      break;
  }
  return followers;
});

function isShowing(element: Element): boolean {
  return element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
}

function shownText(element: Element): string {
  return element instanceof HTMLElement && isShowing(element) ? even(element.innerText) : '';
}

export function saysLoading(element: Element): boolean {
  if (textLength(element) > LITTLE_TEXT) return false;
  const text = shownText(element);
  if (text) return SAYS_LOADING.test(text);
  return [element, ...element.querySelectorAll(SPINNER)].some((each) => matches(each, SPINNER) && isShowing(each));
}

export function isLoading(list: Element): boolean {
  if (closest(list, (outer) => outer.getAttribute('aria-busy') === 'true')) return true;
  const [next] = followersOf(list).filter((each) => shownText(each) || saysLoading(each));
  return saysLoading(list) || (!!next && saysLoading(next));
}

/** What the page's roles say of the number of rows, header rows included. */
function statedCount(list: Element): number {
  const table = closest(list, (outer) => TABLES.has(roleOf(outer)));
  const isOwn = table && elementsIn(list).some((child) => roleOf(child) === 'row' || child.querySelector('[role=row]'));
  if (!isOwn)
    return Number(list.querySelector(':scope > [aria-setsize]:not([aria-level])')?.getAttribute('aria-setsize')) || 0;
  const count = Number(table.getAttribute('aria-rowcount')) || 0;
  if (count <= 0) return count;
  const headers = [...table.querySelectorAll('th:not([scope=row]), [role=columnheader]')].flatMap(
    (cell) => cell.closest('tr, [role=row]') ?? [],
  );
  return count - new Set(headers.map((row) => row.getAttribute('aria-rowindex') ?? row)).size;
}

/** An empty element after the rows, by which a page may learn that their end has come into view. */
export function sentinelsOf(list: Element): Element[] {
  const drawn = 'img, input, button, svg, iframe, canvas, hr';
  return followersOf(list).filter((each) => !shownText(each) && !matches(each, `${drawn}, :has(${drawn})`));
}

function endless(list: Element): Part | undefined {
  if (exhausted.get(list) === list.childElementCount) return undefined;
  const isSentinel = (each: Element): boolean =>
    SENTINEL.test(`${each.id} ${each.className} ${each.getAttribute('data-testid')}`);
  const scroller = scrollerOf(list);
  if (list.childElementCount < 5 || scroller.scrollHeight <= scroller.clientHeight + 1) return undefined;
  const isSpeck = (each: Element): boolean => /height: ?[1-9]\d?px/.test(each.getAttribute('style') ?? '');
  if (roleOf(list) === 'feed' || sentinelsOf(list).some((each) => isSentinel(each) || isSpeck(each)))
    return { why: 'endless' };
  const { top, bottom } = viewOf(scroller);
  const after = top - scroller.scrollTop + scroller.scrollHeight - list.getBoundingClientRect().bottom;
  const endsScroller = list === scroller || (after < 100 && list.getBoundingClientRect().height > (bottom - top) / 2);
  if (!endsScroller) return undefined;
  return { why: 'endless', ifHeard: numberOf(scroller) };
}

/** `shown` counts the rows that were read. */
export function partOf(list: Element, shown: () => number): Part | undefined {
  const [stated, missing] = [statedCount(list), missingRows(list)];
  if (stated > 0 && stated > shown()) return { why: missing > 0 ? 'virtual' : 'counted', total: stated };
  if (missing > 0 && stated <= 0) return { why: 'virtual', estimate: shown() + missing };
  if (isLoading(list)) return { why: 'loading' };
  if (stated < 0) return { why: 'endless' };
  return stated > 0 ? undefined : endless(list);
}

/** What the page says in words, which a reading shows anyway. */
export function announcedPart(list: Element, shown: number): Part | undefined {
  const followers = followersOf(list);
  const offersMore = (each: Element): boolean =>
    matches(each, 'button:enabled, a, [role=button]') && SAYS_MORE.test(shownText(each));
  const outside = followers.filter((each) => !list.contains(each) || SAYS_MORE.test(shownText(each)));
  if (outside.some((each) => [each, ...each.querySelectorAll('*')].some(offersMore))) return { why: 'more' };
  const [after, before] = [followers, leadersOf(list)].map((near) => near.map(shownText).filter(Boolean)) as [
    string[],
    string[],
  ];
  if (
    [after[0], before[0], shown <= 1 && shownText(list)].some(
      (text) => text && text.length < 2 * LONGEST_NOTICE && SAYS_FAILED.test(text),
    )
  )
    return { why: 'failed' };
  const numbersIn = (pattern: RegExp, text: string): number[] =>
    (pattern.exec(text)?.slice(1) ?? []).map((number) => Number(number.replace(/\D/g, '')));
  for (const text of [...after, ...before]) {
    const [from = 0, to = 0, total = 0] = numbersIn(RANGE, text);
    if (to - from + 1 === shown && total > shown) return { why: 'paged', total };
    const [count, all = 0] = SAYS_COUNT.test(text) && !/filter|select/i.test(text) ? numbersIn(COUNT, text) : [];
    if (shown > 1 && count === shown && all > shown) return { why: 'paged', total: all };
  }
  return after.some((text) => Number(numbersIn(PAGE_NUMBER, text)[0]) > 1) ? { why: 'paged' } : undefined;
}

/** The short texts right before the rows, or before their table. */
function leadersOf(list: Element): Element[] {
  return ancestorsOf(list)
    .slice(0, MOST_LEVELS)
    .flatMap((outer) => outer.previousElementSibling ?? [])
    .filter((each) => textLength(each) < LITTLE_TEXT && !matches(each, 'thead, colgroup'));
}
