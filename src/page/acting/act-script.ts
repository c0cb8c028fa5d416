type Point = { x: number; y: number };

/** Why an element cannot be acted on just now. */
export type Obstacle =
  'detached' | 'recycled' | 'missed' | 'hidden' | 'disabled' | 'readonly' | 'moving' | 'outside' | 'covered';

export interface Needs {
  enabled?: boolean;
  editable?: boolean;
  still?: boolean;
  /** This very point, from the element's top left corner. */
  at?: Point;
}

export type ClickPoint = { point: Point; scrolled: boolean } | { obstacle: Obstacle };

export interface Field {
  /** `stepped`: an input such as a date or a slider, which takes no plain text. `slider`: one that is no input. `editor`: for code. */
  kind: 'text' | 'rich' | 'editor' | 'slider' | 'stepped' | 'select' | 'toggle' | 'file' | 'other';
  type: string;
  value: string;
  /** The value as a person reads it: for a `<select>`, its option's text. */
  label: string;
  isReadOnly: boolean;
  isDisabled: boolean;
  isSecret: boolean;
  isMultiple: boolean;
  hasFocus: boolean;
  /** The next key would replace its text. */
  isAllSelected: boolean;
  /** It may be one of several boxes for a code. */
  isSmall: boolean;
  autocomplete: string;
  maxLength: number;
  checked: boolean | 'mixed' | null;
  expanded: boolean;
}

export interface Range {
  now: number;
  min: number;
  max: number;
  text: string;
}

/** An option of a custom list. `lead` is its text without a second one that stands apart. */
export interface Choice {
  text: string;
  lead: string;
}

export interface SelectOption {
  label: string;
  value: string;
  disabled: boolean;
  selected: boolean;
}

/**
 * `blocked`: the page got no click, so it is safe to try again. `changed`: the element got the press, then gave way to
 * other data, and the click was held back. `none`: the frame saw no press.
 */
export type PressOutcome = 'hit' | 'blocked' | 'changed' | 'none';

/**
 * What an input is to the values entered so far. `type` and `enter` put a value in, by text or by a click; `choose` takes
 * one from a list. `press` may send them, `send` says that it does, and `leave` may drop or change them.
 */
export type Intent = 'type' | 'enter' | 'choose' | 'press' | 'send' | 'leave';

export interface Aim {
  intent: Intent;
  /** The place of its form among the document's; -1 without one. */
  form: number;
  /** It shares a small wrapper with the field that is being edited, as the Save of an inline editor does. */
  isBesideField: boolean;
}

/** What a field would put into a request. */
export interface Submitted {
  /** Its name, and its id, under which a script may send it. */
  names: string[];
  value: string;
  /** Only for a box, a radio button or a switch. */
  isTicked?: boolean;
  /** Those of the visible fields that its form always sends. */
  namesBeside: string[];
}

export interface ChangedEntry {
  description: string;
  wanted: string;
  shown: string;
  form: number;
  submits: Submitted;
  /** It has changed since the review before. */
  isNew: boolean;
}

export interface Review {
  count: number;
  /** A field has been typed in, and not left yet. */
  isEditing: boolean;
  wrong: ChangedEntry[];
}

/** Elements (`E`) and witnesses (`W`) are handles on this side, and the objects themselves in the page. */
export interface ActApi<E, W> {
  /** Scrolls the element into view, and finds where a click reaches it. */
  clickPoint(element: E, needs: Needs): Promise<ClickPoint>;
  /** With `rememberText` and `arm`, if there is such a point. */
  clickPointArmed(element: E, needs: Needs, witness: W, clicks: number): Promise<ClickPoint>;
  /** Carries a point from inside a frame to the page around it. */
  clickPointThrough(iframe: E, point: Point): Promise<ClickPoint>;
  elementAt(point: Point): unknown;
  corner(element: E): Point;
  watchDrop(): void;
  /** Since `watchDrop`, the browser's own kind of drag has come in, and nothing has taken it. */
  wasDropRefused(): boolean;
  /** What was found covering an element last. */
  cover(): unknown;
  /** Lets the next press through only if it lands on the witness's element; without one, on nothing. */
  arm(witness: W | null, clicks?: number): void;
  /**
   * Resolves `ms` after the press has made a field lose the focus: by the page's clock, so that its own shorter timers have
   * run, however busy it is. False at once if the field has kept the focus, or the page has acted on the press itself.
   */
  holdPress(ms: number, hasLeftOtherFrame: boolean): Promise<boolean>;
  /** Keeps the rest of the press from the page. */
  holdBack(): void;
  disarm(): PressOutcome;
  showsOtherData(witness: W): boolean;
  /** `showsOtherData`, and `rememberText` if keys can follow. A call sent beside the keys could come after them. */
  beforeKeys(element: E, witness: W | null): { isOther: boolean };
  /** Resolves once the page has drawn after the last hit or edit, with whether elements came or went meanwhile. */
  afterInput(): Promise<boolean>;

  aim(element: E, isListed?: boolean): Aim;
  optionSends(select: E, label: string): boolean;
  noteEntry(element: E, wanted: string | null, description: string): void;
  acceptEntry(element: E): void;
  review(last: Intent | null, isMidClick: boolean, sentTexts: string[]): Review;
  showsBeside(element: E, text: string): boolean;
  wasTaken(element: E, text: string): boolean;
  guardSubmit(): void;
  unguardSubmit(): ChangedEntry | undefined;
  leaveEditedField(): void;
  /** Before an input, for `isOldText`. */
  rememberText(): void;
  /** Whether the page showed the text before the last input, and shows it no more often now. */
  isOldText(text: string, isOutcome: boolean): boolean;
  newComplaint(): string | undefined;

  /** The canvas or grid that got the last click. */
  pressedGrid(): unknown;
  /** Starts a list of the text fields that get keys. */
  watchKeys(): void;
  /** Whether the page may be about to move the focus, judged by the field that got the last key. */
  mayMoveFocus(): Promise<boolean>;
  /** What the fields on that list hold. */
  keyedValues(): string[];
  /** How many characters each box takes, where the element is the first of several that hold one value. */
  boxSizes(element: E, length: number): number[];
  boxAt(element: E, length: number, index: number): unknown;

  /** The control that an element stands for: itself, its label's, or the only one inside it. */
  control(element: E): unknown;
  field(element: E): Field;
  /** Null if the element stands for another control. */
  ownField(element: E): Field | null;
  /** What the field reads once `afterInput` has resolved, and that result. */
  valueAfterInput(element: E): Promise<{ value: string; changed: boolean }>;
  /** Also of a switch that tells its state by a class. */
  checkedState(element: E): Field['checked'];
  range(element: E): Range;
  /** False if the editor has left the paste to the browser. */
  paste(input: E, text: string): boolean;
  /** The selected text of an editor. Empty if it does not answer. */
  copy(input: E): string;
  /** Null where the focus is in another frame. */
  focused(): unknown;
  blur(element: E): void;
  focus(element: E, caret: 'all' | 'end' | 'keep'): boolean;
  /** Sets a value with no event, and keeps events from the page until `unmute`. Gives what the input made of it. */
  setMuted(element: E, value: string): string;
  unmute(): void;
  options(select: E): SelectOption[];
  /** Selects options by index with no event. */
  choose(select: E, indexes: number[]): void;
  /** Tells the page of a change that no key could make. */
  announce(element: E): void;
  secretValues(): string[];
  /** The origin of the element's document, which for a sandboxed one is "null". */
  siteOf(element: E): string;
  /** Has the focused text field of the element's document show dots. False if keys would go anywhere else. */
  concealFocused(element: E): boolean;

  /** Whether it is an option on show, as opposed to the chosen one that `trigger` displays. */
  isChoice(element: E, trigger: E | null): boolean;
  holdsOptions(element: E): boolean;
  /** Before a list is opened, so that it can be told by being new. */
  noteShown(trigger: E): void;
  isNewlyShown(element: E): boolean;
  choices(trigger: E): Choice[];
  /** Of the last `choices`. */
  choiceAt(index: number): unknown;
  isChosen(option: E, trigger: E): boolean;
  /** What a dropdown shows of its choice. Null if it is not meant to show one. */
  textAround(trigger: E): string | null;

  isConnected(element: E): boolean;
  isVisible(element: E): boolean;
  /** Whether it is visible, and neither is nor looks disabled. */
  isOffered(element: E): boolean;
  /** Whether it is something to work with, as opposed to a message. */
  isControl(element: E): boolean;
  isSame(one: E, other: E): boolean;
  markOf(element: E, ...peers: E[]): string | undefined;
  /** The element that has the most to scroll through. */
  longestList(): unknown;

  scrollIntoView(element: E): void;
  /** Scrolls the element, or what scrolls around it, or the page. Null if nothing there scrolls. */
  scroll(
    element: E | null,
    way: string,
    awaitsRows?: boolean,
  ): Promise<{ moved: boolean; top: number; left: number; bottom: number } | null>;
  /** Where an `<iframe>`'s content begins. */
  origin(iframe: E): Point;
  /** Where the element is in its frame's viewport. */
  box(element: E): { x: number; y: number; width: number; height: number } | null;
}
