import { matches } from '../../injected/members.ts';
import { isShown } from './click-point.ts';
import { focused, TEXT_INPUT, WIDEST_BOX_PX } from './fields.ts';
import { lineage } from './tree.ts';

const LEVELS_AROUND = 4;
const BOX = { mostCharacters: 6, fewestUnlimited: 4 };

const FOCUS_MS = 150;
const GRID = 'canvas, [role=grid]';

let pressed: Element | undefined;
let keyed = new Set<HTMLElement>();
let last: { target: EventTarget | undefined; isFirstKey: boolean } = { target: undefined, isFirstKey: true };

addEventListener(
  'keydown',
  (event) => {
    const [target] = event.composedPath();
    last = { target, isFirstKey: target !== last.target || event.key === 'Enter' };
    if (isTextInput(target) || (target as HTMLElement).isContentEditable) keyed.add(target as HTMLElement);
  },
  { capture: true, passive: true },
);

addEventListener(
  'pointerdown',
  (event) => {
    const isOnGrid = document.elementsFromPoint(event.x, event.y).some((each) => matches(each, GRID));
    pressed = isOnGrid && event.target instanceof Element ? event.target : undefined;
  },
  { capture: true, passive: true },
);

/** A grid that draws itself takes keys for the cell that was clicked last, though nothing has the focus. */
export function pressedGrid(): Element | undefined {
  return pressed?.isConnected ? pressed : undefined;
}

export function watchKeys(): void {
  keyed = new Set();
  last = { target: undefined, isFirstKey: true };
}

export async function mayMoveFocus(): Promise<boolean> {
  const { target, isFirstKey } = last;
  const isEditable = (target as HTMLElement | undefined)?.isContentEditable;
  const isStuck = isTextInput(target) ? target.value.length === target.maxLength : isFirstKey && !isEditable;
  // The next key would be lost here, so the focus is worth waiting for even if no timer is known that will move it.
  if (isStuck && (focused() ?? document.body) === target) {
    await new Promise((resolve) => {
      const signal = AbortSignal.timeout(FOCUS_MS);
      addEventListener('focusin', resolve, { capture: true, signal });
      signal.onabort = resolve;
    });
  }
  return isStuck || isFirstKey || !(isTextInput(target) || isEditable);
}

export function keyedValues(): string[] {
  return [...keyed].map((each) =>
    !each.isConnected ? '' : isTextInput(each) ? each.value : (each as HTMLElement).innerText.trim(),
  );
}

export function boxSizes(element: Element, length: number): number[] {
  return boxesFrom(element, length).map(({ maxLength }) => (isLimited(maxLength) ? maxLength : 1));
}

export function boxAt(element: Element, length: number, index: number): Element | undefined {
  return boxesFrom(element, length)[index];
}

/** The small fields in a row that hold one value of this length, such as a one-time code. */
function boxesFrom(element: Element, length: number): HTMLInputElement[] {
  for (const around of lineage(element).slice(0, LEVELS_AROUND)) {
    const inputs = [...around.querySelectorAll<HTMLInputElement>(TEXT_INPUT)].filter(isShown);
    const [first] = inputs;
    if (inputs.length < 2 || !first) continue;
    if (first !== element && around !== element) return [];
    const end = inputs.findIndex((input) => !isLimited(input.maxLength));
    const limited = end < 0 ? inputs : inputs.slice(0, end);
    if (limited.length > 1 && limited.reduce((sum, { maxLength }) => sum + maxLength, 0) === length) return limited;
    const isRow = inputs.every((input) => input.offsetWidth <= WIDEST_BOX_PX && input.offsetTop === first.offsetTop);
    const areNamedAlike =
      new Set(inputs.map(({ ariaLabel, name }) => (ariaLabel ?? name).replace(/\d/g, ''))).size === 1;
    if (isRow && areNamedAlike && inputs.length === length && length >= BOX.fewestUnlimited) return inputs;
  }
  return [];
}

function isLimited(maxLength: number): boolean {
  return maxLength > 0 && maxLength <= BOX.mostCharacters;
}

function isTextInput(target: EventTarget | undefined): target is HTMLInputElement {
  return target instanceof Element && matches(target, TEXT_INPUT);
}
