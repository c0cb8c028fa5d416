import { nextFrame } from '../../injected/frame.ts';
import { matches } from '../../injected/members.ts';
import type { Extracted, GatherProgress, Search } from '../reading-script.ts';
import { ancestorsOf, closest, descendantsOf, parentOf } from './dom.ts';
import { extract, isRowIn, listOf, sheetOf } from './extract.ts';
import { rectOf } from './layout/cells.ts';
import {
  isFilled,
  isLoading,
  isRoomForRows,
  missingRows,
  noteExhausted,
  partOf,
  roomAround,
  saysLoading,
  scrollerOf,
  sentinelsOf,
  viewOf,
} from './layout/extent.ts';
import { elementsIn } from './likeness.ts';
import { matching } from './search.ts';
import { type Sheet, type SheetRow, toExtracted } from './sheet.ts';

// Scrolls through a list. Each look at a virtual one must show the last row of the look before, and goes on from
// there. So no row is skipped or taken twice, and two rows that read alike stay two.

interface Look {
  sheet: Sheet;
  list: Element;
  scroller: Element;
}

interface Taken extends SheetRow {
  /** From the top of all that scrolls. */
  y: number;
  /** The grid's own number for it. */
  index: string | null;
  isWanted: boolean;
}

/** The caller gets a word in this often, to stop it. */
const TURN_MS = 500;
const FRAMES_TO_DRAW = 3;
const SAME_PLACE_PX = 2;
/** How many rows before the last one must be there again too. */
const CONTEXT = 3;
const MOST_STEPS_BACK = 6;

export class Gathering {
  /** The container and its ancestors. A page may draw the inner ones anew. */
  readonly #roots: Element[] = [];
  /** What has found the elements, if they are rows. */
  readonly #search: Search | undefined;
  /** It finds the whole list, and not only some of its rows. */
  readonly #findsAll: boolean = false;
  readonly #start: { scroller: Element; top: number; sideways?: Element; left?: number } | undefined;
  readonly #titles = new Map<number, string>();
  readonly #aside = new Set<string>();
  #first: { element: Element | undefined; text: string };
  /** `load` goes to the end until no more comes. `walk` reads a virtual list from its top. */
  #phase: 'load' | 'walk' | 'done' = 'load';
  #rows: Taken[] = [];
  /** How many of the rows this walk has met. A grid that lacks columns is walked again further right. */
  #met = 0;
  #stepsBack = 0;
  #looksAtShortRows = 0;
  #taken = 0;
  #size = -1;
  #hasGrown = false;
  #isPastEnd = false;
  #width = 0;

  /** `search` has found the elements. Where they are rows, it picks the others too. */
  constructor(
    private readonly elements: Element[],
    search: Search | undefined,
  ) {
    const sheet = sheetOf(elements);
    const list = sheet ? listOf(sheet, elements) : undefined;
    this.#first = { element: undefined, text: '' };
    if (!sheet || !list || sheet.rows.length === 0) {
      this.#phase = 'done';
      return;
    }
    const areRows = isRowIn(sheet, elements.at(-1) as Element);
    const table = closest(list, (outer) => matches(outer, 'table, [role=grid], [role=table], [role=treegrid]'));
    const root = areRows || elements.length > 1 ? (sheet.titles && table) || list : elements[0];
    this.#roots = ancestorsOf(root ?? list);
    this.#search = areRows ? search : undefined;
    this.#findsAll = !sheet.titles && elements.length * 2 > elementsIn(list).filter(isFilled).length;
    // A row that was named by its ref or its place is all that was asked for.
    if (areRows && !search) this.#phase = 'done';
    const scroller = scrollerOf(list);
    const sideways = sidewaysOf(list);
    const isInView = scroller.scrollHeight <= scroller.clientHeight + 1 && !sheet.width && !isLoading(list);
    if (isInView) this.#phase = 'done';
    if (this.#phase === 'done') return;
    this.#start = { scroller, top: scroller.scrollTop, sideways, left: sideways?.scrollLeft };
    const [first] = this.#look()?.sheet.rows ?? [];
    if (!first) this.#phase = 'done';
    this.#first = { element: first?.element, text: first?.text ?? '' };
  }

  /** Goes on for as long as rows come at once. With `hasWaited`, nothing more is taken to be on its way. */
  async advance(hasWaited: boolean): Promise<GatherProgress> {
    const end = performance.now() + TURN_MS;
    let progress = this.#step(hasWaited);
    for (let idle = 0; progress.state === 'moved' || (progress.state === 'loading' && ++idle <= FRAMES_TO_DRAW); ) {
      if (progress.state === 'moved') idle = 0;
      await nextFrame();
      await new Promise((resolve) => setTimeout(resolve));
      if (performance.now() > end) break;
      progress = this.#step(false);
    }
    return progress;
  }

  /** One look, and the scrolling that it calls for. */
  #step(hasWaited: boolean): GatherProgress {
    if (this.#phase === 'done') return this.#progress('done');
    const look = this.#look();
    if (!look) return this.#progress(hasWaited ? 'lost' : 'loading');
    return this.#progress(this.#phase === 'load' ? this.#load(look, hasWaited) : this.#walk(look, hasWaited));
  }

  result(): Extracted | null {
    const look = this.#start && this.#look();
    if (look && this.#size >= 0) noteExhausted(look.list);
    const isAsFound =
      this.#rows.length === 0 && !this.#hasGrown && this.elements.every(({ isConnected }) => isConnected);
    if (isAsFound) return extract(this.elements);
    if (!look) return null;
    const isWanted = this.#wanted(look);
    const all =
      this.#rows.length > 0 ? this.#rows : look.sheet.rows.map((row) => ({ ...row, isWanted: isWanted(row) }));
    const rows = all.filter((row) => row.isWanted);
    const sheet =
      this.#rows.length > 0
        ? { rows, titles: look.sheet.titles && this.#titles, aside: [...this.#aside] }
        : { ...look.sheet, rows, ...(this.#search && { aside: [] }) };
    noteExhausted(look.list);
    const { part } = extract([this.#root() as Element]) ?? {};
    const remains = part && (part.total ? part.total > all.length : /^(more|paged|failed)$/.test(part.why));
    const why = part?.why === 'virtual' ? 'counted' : part?.why;
    const gathered = { ...toExtracted(sheet), ...((this.#hasGrown || this.#rows.length > 0) && { wasGathered: true }) };
    if (remains && why) return { ...gathered, part: { ...part, why }, total: part.total };
    return { ...gathered, ...(this.#titles.size < this.#width && { part: { why: 'columns' } }) };
  }

  async restore(): Promise<void> {
    if (!this.#start) return;
    const { scroller, top, sideways, left } = this.#start;
    sideways?.scrollTo({ left, behavior: 'instant' });
    if (scroller.scrollTop === top) return;
    scroller.scrollTo({ top, behavior: 'instant' });
    await nextFrame();
    await nextFrame();
  }

  #progress(state: GatherProgress['state']): GatherProgress {
    return { state, count: Math.max(this.#rows.length, this.#size), taken: this.#taken + this.#size };
  }

  #root(): Element | undefined {
    return this.#roots.find(({ isConnected }) => isConnected);
  }

  #look(): Look | undefined {
    const root = this.#root();
    if (!root) return undefined;
    const elements = this.#search && this.#findsAll ? matching(this.#search, descendantsOf(root), [root]) : [root];
    const sheet = sheetOf(elements);
    const list = sheet && listOf(sheet, elements);
    return sheet && list && sheet.rows.length > 0 ? { sheet, list, scroller: scrollerOf(list) } : undefined;
  }

  #wanted({ list }: Look): (row: SheetRow) => boolean {
    if (!this.#search || this.#findsAll) return () => true;
    const root = parentOf(list) ?? list;
    const around = new Set<Element>();
    for (const match of matching(this.#search, descendantsOf(root), [root]))
      for (let outer: Element | undefined = match; outer && !around.has(outer); outer = parentOf(outer))
        around.add(outer);
    return ({ element }) => around.has(element);
  }

  #load({ sheet, list, scroller }: Look, hasWaited: boolean): GatherProgress['state'] {
    const [first] = sheet.rows;
    const isFirstThere = sheet.rows.some(({ text }) => text === this.#first.text);
    if (missingRows(list) > 0 || sheet.width || !isFirstThere || (first && this.#isRecycled(first))) {
      this.#phase = 'walk';
      sidewaysOf(list)?.scrollTo({ left: 0, behavior: 'instant' });
      return this.#rewind(list, scroller);
    }
    const isNew = sheet.rows.length !== this.#size;
    this.#hasGrown ||= isNew && this.#size >= 0;
    this.#size = sheet.rows.length;
    // One page watches the end of its list, and another the end of its footer.
    if (isNew || !this.#isPastEnd) {
      this.#isPastEnd = !isNew;
      scroller.scrollTo({ top: isNew ? endOf(list, scroller) : scroller.scrollHeight, behavior: 'instant' });
      return 'moved';
    }
    return this.#atEnd(list, hasWaited);
  }

  #isRecycled({ element, text }: SheetRow): boolean {
    return element === this.#first.element && text !== this.#first.text && !this.#hasGrown && this.#size < 0;
  }

  #atEnd(list: Element, hasWaited: boolean): GatherProgress['state'] {
    if (isLoading(list)) return 'loading';
    if (hasWaited) return 'done';
    const part = partOf(list, () => this.#progress('done').count);
    const seemsEndless =
      this.#hasGrown || sentinelsOf(list).length > 0 || (part?.why === 'endless' && part.ifHeard === undefined);
    return seemsEndless || (part?.total && part.why === 'virtual') ? 'may grow' : 'at end';
  }

  #rewind(list: Element, scroller: Element): 'moved' {
    this.#met = 0;
    const { top } = viewOf(scroller);
    const rects = elementsIn(list).filter(isFilled).map(rectOf);
    const start = Math.min(...rects.map((rect) => rect.top));
    const { above } = roomAround(list, scroller, start, Math.max(...rects.map((rect) => rect.bottom)));
    const isOwn =
      scroller.scrollHeight - list.getBoundingClientRect().height < scroller.clientHeight ||
      scroller !== document.scrollingElement;
    scroller.scrollTo({ top: isOwn ? 0 : scroller.scrollTop + start - above - top, behavior: 'instant' });
    return 'moved';
  }

  #walk(look: Look, hasWaited: boolean): GatherProgress['state'] {
    const { sheet, list, scroller } = look;
    const view = viewOf(scroller);
    const origin = view.top - scroller.scrollTop;
    const isWanted = this.#wanted(look);
    const rows = sheet.rows
      .filter(({ element }) => !isPlaceholder(element) && getComputedStyle(element).position !== 'sticky')
      .map((row) => ({
        ...row,
        y: rectOf(row.element).top - origin,
        index: row.element.getAttribute('aria-rowindex') ?? row.element.getAttribute('aria-posinset'),
        isWanted: isWanted(row),
      }));
    const strips = stripsOf(list);
    const isTall = strips.length > 0 && strips.every(({ height }) => height > scroller.clientHeight / 5);
    const anchor = this.#met === 0 ? -1 : this.#anchorIn(rows, isTall);
    // A list that only estimates where its rows are may have drawn later ones.
    if (anchor < 0 && this.#met > 0 && rows.length > 0 && this.#stepsBack++ < MOST_STEPS_BACK) {
      scroller.scrollBy({ top: -scroller.clientHeight / 3, behavior: 'instant' });
      return 'moved';
    }
    const from = rows[Math.max(anchor, 0)];
    if (!from || (anchor < 0 && this.#met > 0)) return hasWaited ? 'changed' : 'loading';
    const { top, height } = rectOf(from.element);
    const room = roomAround(list, scroller, strips[0]?.top ?? top, Math.max(...strips.map(({ bottom }) => bottom)));
    if (this.#met === 0 && room.above > height * 0.9 && top > view.top + height && !hasWaited) return 'may grow';
    if (this.#met === 0 && isRoomForRows(room.above, height)) return 'loading';

    // A gap is a row that has not come yet. What lies beyond it waits.
    let reach = top;
    for (const strip of strips)
      if (strip.top < reach + Math.max(height * 0.9, 12)) reach = Math.max(reach, strip.bottom);
    const fresh = rows.slice(anchor + 1).filter(({ y }) => y + origin < reach - 1);
    // A grid may draw a row's pinned cells some frames before the others.
    const isShort = ({ content, index }: Taken): boolean =>
      index !== null && content instanceof Map && content.size < (sheet.titles?.size ?? 0);
    if (fresh.some(isShort) && this.#looksAtShortRows++ < 2 * FRAMES_TO_DRAW) return 'moved';
    this.#looksAtShortRows = 0;
    if (anchor >= 0) (this.#rows[this.#met - 1] as Taken).y = from.y;
    if (fresh.length > 0) this.#stepsBack = 0;
    for (const row of fresh) if (!this.#take(row)) return 'changed';
    for (const [column, title] of sheet.titles ?? []) this.#titles.set(column, title || this.#titles.get(column) || '');
    for (const text of sheet.aside) this.#aside.add(text);
    this.#width = Math.max(this.#width, sheet.width ?? 0);

    const last = rectOf((fresh.at(-1) ?? from).element);
    const before = scroller.scrollTop;
    // The last row stays in view, and below a header that may float over the rows.
    const to = before + last.top - view.top - Math.min(CONTEXT * height, scroller.clientHeight / 4);
    const isLeftOver = strips.some(({ top }) => top > reach) || room.below > height * 0.9;
    if (to > before + 1) scroller.scrollTo({ top: to, behavior: 'instant' });
    else if (fresh.length === 0 && (!isLeftOver || last.height > scroller.clientHeight / 2))
      scroller.scrollTo({ top: before + last.height / 2, behavior: 'instant' });
    if (fresh.length > 0 || (scroller.scrollTop > before && !(hasWaited && !isLeftOver))) return 'moved';

    if (isLeftOver && (isRoomForRows(room.below, height) || strips.some(({ top }) => top > reach))) return 'loading';
    const state = isLeftOver && !hasWaited ? 'may grow' : this.#atEnd(list, hasWaited);
    return state === 'done' ? this.#nextColumns(list, scroller) : state;
  }

  /** False if it is not the row that an earlier walk has met there. */
  #take(row: Taken): boolean {
    const earlier = this.#rows[this.#met];
    if (earlier?.content instanceof Map && row.content instanceof Map) {
      if (earlier.index !== row.index) return false;
      row.content = new Map([...earlier.content, ...row.content]);
      row.isWanted ||= earlier.isWanted;
    }
    this.#rows[this.#met++] = row;
    this.#taken++;
    return true;
  }

  #nextColumns(list: Element, scroller: Element): GatherProgress['state'] {
    const sideways = this.#titles.size < this.#width ? sidewaysOf(list) : undefined;
    const before = sideways?.scrollLeft;
    sideways?.scrollBy({ left: sideways.clientWidth * 0.9, behavior: 'instant' });
    if (sideways?.scrollLeft !== before) return this.#rewind(list, scroller);
    this.#phase = 'done';
    return 'done';
  }

  /**
   * Where the last row that was taken is among these; -1 if it is not. Its text and place may be those of its twin, where
   * the list has moved by a row, so the rows before it must agree too. `isTall`: there is no room for those.
   */
  #anchorIn(rows: Taken[], isTall: boolean): number {
    const last = this.#rows[this.#met - 1] as Taken;
    const distance = ({ y }: Taken): number => Math.abs(y - last.y);
    const followsTheSame = (at: number): boolean => {
      const before = rows.slice(Math.max(0, at - CONTEXT), at).reverse();
      const agree = before.every(({ text }, back) => text === (this.#rows[this.#met - 2 - back]?.text ?? text));
      return agree && (at > 0 || isTall || this.#met === 1 || last.index !== null);
    };
    const here = rows.findIndex((row) => (last.index ? row.index === last.index : distance(row) <= SAME_PLACE_PX));
    if (rows[here]?.text === last.text && (last.index || followsTheSame(here))) return here;
    // Rows move where their heights are measured late, and where a new one comes in above.
    const [moved] = rows
      .flatMap((row, at) => (row.text === last.text && followsTheSame(at) ? { at, row } : []))
      .sort((a, b) => distance(a.row) - distance(b.row));
    // A row may also change where it is, as one that tells its age does.
    return moved?.at ?? (here > 0 && followsTheSame(here) ? here : -1);
  }
}

/** It stands in for a row whose data has not come yet. */
function isPlaceholder(row: Element): boolean {
  return /^\s*(…|\.{3})[\s.…]*$/.test(row.textContent) || saysLoading(row);
}

/** Where the list has something drawn, from the top down. */
function stripsOf(list: Element): DOMRect[] {
  const parts = elementsIn(list).flatMap((part) => (part.querySelector('[role=row], tr') ? elementsIn(part) : part));
  return parts
    .filter((part) => isFilled(part) && !isPlaceholder(part))
    .map(rectOf)
    .filter(({ height }) => height > 0)
    .sort((a, b) => a.top - b.top);
}

function sidewaysOf(list: Element): Element | undefined {
  const scrolls = (element: Element): boolean =>
    element.scrollWidth > element.clientWidth + 1 && /auto|scroll/.test(getComputedStyle(element).overflowX);
  return closest(list, scrolls);
}

/** The scroll position that has the end of the list in the middle of the view. */
function endOf(list: Element, scroller: Element): number {
  if (list === scroller) return scroller.scrollHeight;
  return scroller.scrollTop + list.getBoundingClientRect().bottom - viewOf(scroller).bottom + scroller.clientHeight / 2;
}
