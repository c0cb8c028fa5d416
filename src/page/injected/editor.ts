import { matches } from './members.ts';

// A code editor draws its text itself, and takes keys through an input that nobody sees.

const LEVELS_AROUND = 6;
const SPECK_PX = { width: 12, height: 2 };
const LEAST_SURFACE_PX = { width: 50, height: 12 };

/** What a person sees of the editor that this element takes the keys for. Undefined for any other element. */
export function editorSurface(input: Element): HTMLElement | undefined {
  const isHiddenInput =
    input instanceof HTMLTextAreaElement ? isSpeck(input) : 'editContext' in input && input.editContext;
  if (!isHiddenInput || input.ariaHidden === 'true' || !input.checkVisibility({ visibilityProperty: true }))
    return undefined;
  if ((input as HTMLElement).isContentEditable) return undefined;
  let around = input.parentElement;
  for (let level = 0; around && around !== document.body && level < LEVELS_AROUND; level++) {
    if (around.offsetWidth >= LEAST_SURFACE_PX.width && around.offsetHeight >= LEAST_SURFACE_PX.height) return around;
    around = around.parentElement;
  }
  return undefined;
}

/** The hidden input of the editor that an element is, holds, lies in, or has been replaced by. */
export function editorInput(element: Element): Element | undefined {
  if (editorSurface(element)) return element;
  const inputsIn = (root: Element | null): Element[] =>
    [...(root?.querySelectorAll('textarea, [role=textbox]') ?? [])].filter(editorSurface);
  if (matches(element, 'input, select, button, a, :read-write')) {
    const isReplaced = element instanceof HTMLTextAreaElement && !element.checkVisibility();
    return isReplaced ? inputsIn(element.nextElementSibling)[0] : undefined;
  }
  const [only, other] = inputsIn(element);
  if (only)
    return other || element.querySelector('input:not([type=hidden]), select')?.checkVisibility() ? undefined : only;
  let around = element.parentElement;
  for (let level = 0; around && level < LEVELS_AROUND; level++, around = around.parentElement) {
    const input = [...around.querySelectorAll(':scope > :is(textarea, [role=textbox]), :scope > * > textarea')].find(
      (each) => editorSurface(each) === around,
    );
    if (input) return input;
  }
  return undefined;
}

/** An editor that uses the browser's own editing, and still draws only the lines in view. */
export function isEditableCode(element: Element): boolean {
  if (!(element instanceof HTMLElement) || !element.isContentEditable) return false;
  const { fontFamily, whiteSpace } = getComputedStyle(element);
  return /mono/i.test(fontFamily) && whiteSpace !== 'normal';
}

function isSpeck(textarea: HTMLTextAreaElement): boolean {
  const { parentElement: parent } = textarea;
  const boxes = [textarea, ...(parent && getComputedStyle(parent).overflow === 'hidden' ? [parent] : [])];
  return boxes.some(
    ({ offsetWidth, offsetHeight }) => offsetWidth <= SPECK_PX.width || offsetHeight <= SPECK_PX.height,
  );
}
