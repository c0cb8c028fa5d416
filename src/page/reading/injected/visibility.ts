import { matches } from '../../injected/members.ts';
import { Exposure } from '../reading-script.ts';
import { childrenOf, closest, focusedElement, isElement, parentOf } from './dom.ts';
import { labelsOf } from './fields.ts';
import { kept, live, perCall } from './kept/memo.ts';
import { isCovered } from './layout/overlay.ts';

const words = (list: string): Set<string> => new Set(list.split(' '));
const NEVER_DRAWN = words('head script style template noscript title desc defs metadata symbol clipPath mask datalist');
/** What is inside these is a fallback or a value. */
const SEALED = words('input textarea select img video audio iframe frame object embed canvas progress meter');

/** Deeper than this, a walk could overflow the stack. */
export const DEEPEST_NESTING = 200;

export function isNeverDrawn(element: Element): boolean {
  return NEVER_DRAWN.has(element.localName);
}

export function isSealed(element: Element): boolean {
  return SEALED.has(element.localName);
}

export function drawnChildren(element: Element, style: CSSStyleDeclaration, display: string): Node[] {
  if (isSealed(element)) return [];
  if (element.localName === 'details' && !element.hasAttribute('open')) {
    return childrenOf(element)
      .filter((child) => isElement(child) && child.localName === 'summary')
      .slice(0, 1);
  }
  const canClip = display !== 'inline' && display !== 'contents' && !display.startsWith('table');
  return canClip && (style.contentVisibility === 'hidden' || isFolded(element, style)) ? [] : childrenOf(element);
}

/** A panel that is closed by having no height or width. What is positioned may still stick out of it. */
function isFolded(element: Element, style: CSSStyleDeclaration): boolean {
  if (style.overflowY === 'visible' || live(() => element.clientHeight > 0 && element.clientWidth > 0)) return false;
  if (element === document.body || element === document.documentElement) return false;
  return ![...element.querySelectorAll('*')].some((inner) => {
    const { position } = getComputedStyle(inner);
    return position === 'fixed' || (position === 'absolute' && style.position === 'static');
  });
}

function hasImage(area: Element): boolean {
  const name = `#${area.closest('map')?.name}`;
  return [...document.images].some((image) => image.useMap === name && isVisible(image));
}

/** A field that is hidden, and worked through its label or a button; or an area of an image. */
export function hasStandIn(element: Element): boolean {
  if (element.localName === 'area') return live(() => hasImage(element));
  if (!(element instanceof HTMLInputElement)) return false;
  if (element.type === 'file') return true;
  return (element.type === 'checkbox' || element.type === 'radio') && labelsOf(element).some(isVisible);
}

const drawnIn = kept((parent: Element): Set<Node> => {
  const style = getComputedStyle(parent);
  return new Set(drawnChildren(parent, style, style.display));
});

const isDisplayed = kept(
  (element: Element): boolean => !isNeverDrawn(element) && getComputedStyle(element).display !== 'none',
);

const isDrawn = perCall((element: Element): boolean => {
  const parent = parentOf(element);
  return (!parent || (isDrawn(parent) && drawnIn(parent).has(element))) && isDisplayed(element);
});

export const isVisible = kept(
  (element: Element): boolean => isDrawn(element) && getComputedStyle(element).visibility === 'visible',
);

export function isAriaHidden(element: Element): boolean {
  return element.getAttribute('aria-hidden') === 'true';
}

/** The modal dialog on top. All else is inert while there is one, so it has the focus unless nothing does. */
export const topModal = perCall((root: Document): Element | undefined => {
  const isModal = (element: Element): boolean => element.localName === 'dialog' && matches(element, ':modal');
  return closest(focusedElement(), isModal) ?? [...root.querySelectorAll('dialog:modal')].at(-1);
});

const isMuted = perCall((element: Element): boolean => {
  if (isAriaHidden(element) || element.hasAttribute('inert')) return true;
  const modal = topModal(document);
  const parent = parentOf(element);
  return element !== modal && (parent ? isMuted(parent) : modal !== undefined);
});

export function exposureOf(element: Element): number {
  const parent = parentOf(element);
  const throughParent = hasStandIn(element) || (/^opt(ion|group)$/.test(element.localName) && !isDrawn(element));
  if (throughParent && parent) return exposureOf(parent);
  if (!isVisible(element)) return Exposure.Hidden;
  return isMuted(element) || isCovered(element) ? Exposure.Muted : Exposure.Shown;
}
