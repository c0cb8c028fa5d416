import type { Script } from './script.ts';

export interface WatchApi {
  /** Resolves at the document's next change, or when the time is up. */
  nextChange(timeoutMs: number): Promise<void>;
  /** Resolves once the page has drawn, with whether elements came or went meanwhile. */
  afterFrame(): Promise<boolean>;
  /** Resolves once the browser lets input through to a new page. */
  firstPaint(): Promise<void>;
  /** Resolves once the page's handlers of `load` have run. */
  afterLoad(): Promise<void>;
  /** How long ago the document last changed, clocks and spinners aside, and where. Watching begins with the first call. */
  lastMutation(): { quietMs: number; what: string; isParsing: boolean };
  /** Before a step, for `showsNews`. */
  expectInput(): void;
  /** Whether the elements say something else than before that step's last input, and nothing shows that more is to come. */
  showsNews(...elements: unknown[]): Promise<boolean>;
  /** From when `showsNews` last said yes until the next frame, no node has changed and no animation has begun. */
  hasStayedStill(): Promise<boolean>;
  /** Whether this frame is of another origin than its parent, and has had no message since the first `expectInput`. */
  standsApart(): boolean;
  /** The ids of the timers that were set outside this world since the last call, or since the first input. */
  takeOthersTimers(): number[];
  /** The document is young, and shows next to nothing but a sign that it is loading. */
  showsLoading(): boolean;
  /** The element that scrolls in the document's stead, as in most web apps. In CSS pixels. */
  mainScroller(): { top: number; visible: number; height: number } | null;
  /** Scrolls that element, and resolves once the page has drawn it. */
  scrollMainTo(top: number): Promise<void>;
  hideScrollBars(isHidden: boolean): void;
}

export const WATCH: Script<WatchApi> = { bundle: 'watch' };
