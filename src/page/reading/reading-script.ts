import type { Script } from '../script.ts';
import type { Part } from './part.ts';
import type { Patch } from './patch.ts';
import type { TargetPart } from './target.ts';

export type Format = 'tree' | 'text' | 'markdown';

/** Page code knows an element by an id. The reader gives it a ref once it is shown to someone. */
export type Id = number;

/** Some elements' insides, or the whole document. */
export type Scope = Id[] | 'document';

export type Search = Exclude<TargetPart, { by: 'ref' | 'nth' }>;

/** Of several matches, only the highest count. `Muted` is on the screen, but inert or hidden from the tree. */
export const Exposure = { Hidden: 0, Muted: 1, Shown: 2 } as const;

export interface Hit {
  id: Id;
  exposure: number;
}

export function bestExposed<T extends Hit>(hits: T[]): T[] {
  const best = hits.reduce((most: number, { exposure }) => Math.max(most, exposure), Exposure.Hidden);
  return hits.filter(({ exposure }) => exposure === best);
}

/** The search for the whole text, where that comes before the search for a part of it. */
export function asWhole(part: Search): Search | undefined {
  if ('match' in part) return part.match.prefersWhole ? { ...part, match: { ...part.match, whole: true } } : undefined;
  return part.name?.prefersWhole ? { ...part, name: { ...part.name, whole: true } } : undefined;
}

export interface Suggestion {
  line: string;
  likeness: number;
}

/** What a scope holds, and the frames in it that are yet to be searched. */
export interface Findings<T> {
  items: T[];
  frames: { frameId: string; exposure: number }[];
}

export interface Extracted {
  columns: string[];
  rows: Record<string, string>[];
  /** Set unless the rows are all that the list has. */
  part?: Part;
  /** Scrolling has brought some of them. */
  wasGathered?: boolean;
  /** How many rows the page says there are, if that is more. */
  total?: number;
  /** The text of rows that hold no data: totals, or "Nothing found". */
  aside?: string[];
}

export interface GatherProgress {
  /**
   * `moved`: it has scrolled, and can go on. `loading`: rows are due. `may grow`: it is at an end that seems to load more.
   * `changed`: the rows are others than a moment ago. `lost`: the list is gone.
   */
  state: 'moved' | 'loading' | 'may grow' | 'at end' | 'done' | 'changed' | 'lost';
  count: number;
  /** Grows with each row that is read, also with one that is read again for more columns. */
  taken: number;
}

/** Other ways to an element that has a good name. */
export interface OwnTargets {
  /** Its name without the balance or count in it. */
  lasting?: string;
  fallbacks: string[];
}

/** Targets for one element, the best first. */
export interface SelectorCandidates {
  targets: string[];
  fallbacks: string[];
  /** Finds it among as few others as can be. */
  among: string;
  /** Some of the targets begin with one of its scopes. */
  record?: RecordTargets;
  /** The first of the targets that finds this element and no other; null if none does. Unset where that was not tried. */
  unique?: string | null;
}

/** What a playbook needs to name an element: `own` if its name is a good one, and else `candidates`. */
export interface Names {
  own?: OwnTargets;
  candidates?: SelectorCandidates;
}

/** Targets for the row or card around an element. */
export interface RecordTargets {
  /** Each is narrower than the one before. */
  scopes: string[];
  /** For each text of the record, a target that names it by that. */
  byKey: [text: string, scope: string][];
}

/** Tells whether an element still stands for what it stood for when it was found. */
export interface Witness<E> {
  showsOtherData(): boolean;
  /** The element, or the one drawn in its place. */
  element(): E | undefined;
}

export interface ReadingApi {
  title(): string;
  /** How many nodes are in sight of page code. The browser counts more if a closed shadow root is yet unknown. */
  countNodes(): number;
  noteShadowRoots(...roots: unknown[]): void;
  noteListeners(...nodes: unknown[]): void;
  noteFrame(iframe: unknown, frameId: string): void;
  /** The addresses of other sites' style sheets, each once. With a copy of each, a large page's tree can be kept. */
  takeUnreadSheets(): string[];
  copySheet(url: string, text: string): void;

  /** With marks in place of refs and frames. */
  read(format: Format | 'seen', links: boolean, within?: unknown): string;
  /** The whole tree, like `read`. It is a patch on the one that had the number `known`, and gets the number `next`. */
  readTree(known: number, next: number): Patch;
  search(part: Search, scope: Scope): Findings<Hit>;
  suggest(part: Search, scope: Scope): Findings<Suggestion>;
  /** The element of a ref, or why there is none. `part` is what a pasted line says about it. */
  revisit(id: Id, part: Extract<TargetPart, { by: 'ref' }>): Hit | 'gone' | 'recycled' | 'different';
  element(id: Id): unknown;
  /** `names` are the texts by which a target has found the element. */
  witness(element: unknown, id: Id | null, names: string[]): Witness<unknown>;
  witnessOf(id: Id, names: string[]): Witness<unknown> | undefined;
  isSeen(element: unknown): boolean;
  describe(element: unknown): string;
  /** `isOnlyDocument`: the tab has no frames, so page code can tell which of the candidates is unique. */
  about(id: Id, naming: keyof Names | null, isOnlyDocument: boolean): Names & { description: string };
  selectorCandidates(element: unknown, byText: boolean): SelectorCandidates;
  fieldName(element: unknown): string;
  /** One line each, with a ref and what tells it from the others. */
  tellApart(ids: Id[]): string[];

  /** Null if they are several tables, or hold several. */
  extract(ids: Id[]): Extracted | null;
  /** The scroller that a `Part` numbers in `ifHeard`. */
  askedScroller(number: number): unknown;
  hasVirtualList(): boolean;
  /** Begins to scroll through the list. `search` has found the elements, and picks further rows if they are rows. */
  gather(ids: Id[], search: Search | null): unknown;
  gatherMore(gathering: unknown, hasWaited: boolean): Promise<GatherProgress>;
  gathered(gathering: unknown): Extracted | null;
  restoreScrolling(gathering: unknown): Promise<void>;
  drawLabels(labels: [Id, string][]): Promise<void>;
  eraseLabels(): void;
}

export const READING: Script<ReadingApi> = { bundle: 'reading' };
