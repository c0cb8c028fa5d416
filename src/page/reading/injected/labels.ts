import type { Id } from '../reading-script.ts';
import { closest, parentOf } from './dom.ts';
import { labelsOf } from './fields.ts';
import { elementOf } from './ids.ts';
import { roleOf, TABLES } from './roles.ts';

const COLOUR = '#d6006e';
let overlay: HTMLElement | undefined;

/** Styles are set through the CSSOM, which a content security policy allows. */
export function drawLabels(labels: [Id, string][]): Promise<void> {
  eraseLabels();
  const outlines = labels.flatMap(([id, label]) => {
    const element = elementOf(id);
    const area = element && !isContainer(element) && [element, ...labelsOf(element)].map(visibleArea).find(Boolean);
    return area ? [outline(area, label)] : [];
  });
  overlay = styled('all: initial; position: absolute; top: 0; left: 0; pointer-events: none');
  overlay.inert = true;
  overlay.attachShadow({ mode: 'closed' }).append(...outlines);
  // As a popover it is drawn above modal dialogs too.
  overlay.popover = 'manual';
  document.documentElement.append(overlay);
  overlay.showPopover();
  // A frame that is out of sight is never drawn.
  return new Promise((resolve) => {
    requestAnimationFrame(() => requestAnimationFrame(() => resolve()));
    setTimeout(resolve, 100);
  });
}

export function eraseLabels(): void {
  overlay?.remove();
  overlay = undefined;
}

function isContainer(element: Element): boolean {
  return TABLES.has(roleOf(element)) || /^(list|form|dialog|alertdialog|iframe)$/.test(roleOf(element));
}

function visibleArea(element: Element): DOMRect | undefined {
  const area = element.getBoundingClientRect();
  const cutsOff = (outer: Element): boolean => {
    if (outer === document.body || outer === document.documentElement) return false;
    if (getComputedStyle(outer).overflow === 'visible') return false;
    const { left, right, top, bottom } = outer.getBoundingClientRect();
    return area.right <= left || area.left >= right || area.bottom <= top || area.top >= bottom;
  };
  return area.width > 1 && area.height > 1 && !closest(parentOf(element), cutsOff) ? area : undefined;
}

function outline({ left, top, width, height }: DOMRect, label: string): HTMLElement {
  const box = styled(`position: absolute; left: ${left + scrollX}px; top: ${top + scrollY}px;
    width: ${width}px; height: ${height}px; outline: 1px solid ${COLOUR}`);
  const tag = styled(`position: absolute; left: 0; top: ${top < 12 ? 0 : -12}px; padding: 0 2px;
    font: bold 11px/12px sans-serif; color: white; background: ${COLOUR}`);
  tag.textContent = label;
  box.append(tag);
  return box;
}

function styled(css: string): HTMLElement {
  const element = document.createElement('div');
  element.style.cssText = css;
  return element;
}
