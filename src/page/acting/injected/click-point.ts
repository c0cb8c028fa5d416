import { editorInput, editorSurface } from '../../injected/editor.ts';
import { nextFrame } from '../../injected/frame.ts';
import { matches } from '../../injected/members.ts';
import type { ClickPoint, Needs, Obstacle } from '../act-script.ts';
import { carrierOf, pointsInShape, rectsOf } from './shapes.ts';
import { boxOf, isStill } from './still.ts';
import { labelsOf, lineage, parentOf } from './tree.ts';

type Point = { x: number; y: number };
type Found = { point: Point } | { obstacle: Obstacle };

/** Where in a box to try, from the centre outwards. */
const SPOTS = [
  [0.5, 0.5],
  [0.2, 0.5],
  [0.8, 0.5],
  [0.5, 0.2],
  [0.5, 0.8],
] as const;

let lastCover: Element | null = null;

export function cover(): Element | null {
  return lastCover;
}

export async function clickPoint(named: Element, needs: Needs): Promise<ClickPoint> {
  const input = matches(named, 'textarea, [role=textbox]') ? editorInput(named) : undefined;
  const element = (input && editorSurface(input)) ?? named;
  const obstacle = obstacleOf(element, needs);
  if (obstacle && !(needs.at && obstacle === 'hidden' && matches(element, 'html, body'))) return { obstacle };
  const surface = surfaceOf(element) ?? element;
  const before = boxOf(surface);
  const find = (): Found => (needs.at ? pointAt(element, needs.at) : findPoint(surface, element));
  let found = find();
  for (const block of ['center', 'end', 'start'] as const) {
    if ('point' in found) break;
    if (needs.at) scrollToPoint(element, needs.at);
    else carrierOf(surface).scrollIntoView({ block, inline: 'center', behavior: 'instant' });
    found = find();
  }
  const scrolled = boxOf(surface) !== before;
  if (needs.still && !(await isStill(surface, scrolled))) return { obstacle: 'moving' };
  return 'point' in found ? { point: found.point, scrolled } : found;
}

export async function clickPointThrough(iframe: Element, inner: Point): Promise<ClickPoint> {
  const locate = (): Point => {
    const { left, top, width } = iframe.getBoundingClientRect();
    const { paddingLeft, paddingTop } = getComputedStyle(iframe);
    const scale = width / ((iframe as HTMLElement).offsetWidth || width);
    return {
      x: left + (iframe.clientLeft + Number.parseFloat(paddingLeft) + inner.x) * scale,
      y: top + (iframe.clientTop + Number.parseFloat(paddingTop) + inner.y) * scale,
    };
  };
  if (!isShown(iframe)) return { obstacle: 'hidden' };
  const scrolled = !lands(iframe, locate());
  if (scrolled) {
    iframe.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
    if (!lands(iframe, locate())) scrollBy({ top: locate().y - innerHeight / 2, behavior: 'instant' });
    // The browser routes input by the last frame that it drew.
    await nextFrame().then(() => nextFrame());
  }
  const point = locate();
  return lands(iframe, point) ? { point, scrolled } : { obstacle: lastCover ? 'covered' : 'outside' };
}

/** Whether a press at the point goes to the element, or to a label that passes it on. */
export function lands(element: Element, { x, y }: Point): boolean {
  const hit = (element.getRootNode() as Document | ShadowRoot).elementFromPoint?.(x, y) ?? null;
  // A styled slider hides its input in its thumb.
  const accepted = [element, ...labelsOf(element), matches(element, 'input[type=range]') && element.parentElement];
  if (hit && (lineage(hit).some((link) => accepted.includes(link)) || isSlottedInto(hit, element, { x, y })))
    return true;
  if (hit && isLabelOf(hit, element)) return true;
  lastCover = hit;
  return false;
}

/** A label may let the pointer through to its button, or to the shape that it is drawn on. */
function isLabelOf(hit: Element, element: Element): boolean {
  const isButton = matches(hit, 'button, a[href], [role=button]') && hit.contains(element);
  const isShape =
    hit instanceof SVGGeometryElement &&
    element instanceof SVGTextContentElement &&
    hit.parentElement?.contains(element) === true &&
    (hit.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0;
  return (isButton || isShape) && getComputedStyle(element).pointerEvents === 'none';
}

/** A closed shadow root hides the slot that shows its host's children, and a press on its slotted text names the host. */
function isSlottedInto(hit: Element, element: Element, { x, y }: Point): boolean {
  const slotted = [...element.querySelectorAll('slot')].flatMap((slot) => slot.assignedNodes({ flatten: true }));
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const isInside = x >= left && x <= right && y >= top && y <= bottom;
  return slotted.some((node) => node.contains(hit) || (isInside && node instanceof Text && node.parentNode === hit));
}

/** Many pagers tell their end by a class alone. */
export function isOffered(element: Element): boolean {
  const looksDisabled = [element, parentOf(element)].some((link) =>
    /(^|[\s_-])disabled(\s|$)/i.test(link?.getAttribute('class') ?? ''),
  );
  return !looksDisabled && obstacleOf(element, { enabled: true }) === undefined;
}

function obstacleOf(element: Element, needs: Needs): Obstacle | undefined {
  if (!element.isConnected) return 'detached';
  if (!surfaceOf(element)) return 'hidden';
  const control = element instanceof HTMLLabelElement ? (element.control ?? element) : element;
  const isDisabled = (link: Element): boolean =>
    matches(link, '[aria-disabled=true], :is(button, select, option):disabled');
  if (needs.enabled && (matches(control, ':disabled') || lineage(control).some(isDisabled))) return 'disabled';
  if (needs.editable && matches(control, 'input[readonly], textarea[readonly], [aria-readonly=true]'))
    return 'readonly';
  return undefined;
}

/** What a person would aim at: a styled checkbox hides its input, and shows its label. */
export function surfaceOf(element: Element): Element | undefined {
  const isRoomy = (candidate: Element): boolean => {
    const { width, height, right } = candidate.getBoundingClientRect();
    return (
      isShown(candidate) &&
      width > 1 &&
      height > 1 &&
      right + scrollX > 0 &&
      getComputedStyle(candidate).pointerEvents !== 'none'
    );
  };
  const label = isRoomy(element) ? undefined : labelsOf(element).find(isRoomy);
  const standsIn = label && matches(element, '[type=checkbox], [type=radio], [type=file]');
  return standsIn ? label : isShown(element) ? element : [...element.children].map(surfaceOf).find(Boolean);
}

export function isShown(element: Element): boolean {
  const hasArea = rectsOf(element).some(({ width, height }) => width > 0 && height > 0);
  return hasArea && carrierOf(element).checkVisibility({ visibilityProperty: true });
}

export function elementAt({ x, y }: Point): Element | null {
  const inside = (host: Element): Element => {
    const inner = host.shadowRoot?.elementFromPoint(x, y);
    return inner && inner !== host ? inside(inner) : host;
  };
  const element = document.elementFromPoint(x, y);
  return element && inside(element);
}

export function corner(element: Element): Point {
  const { x, y } = element.getBoundingClientRect();
  return { x, y };
}

function pointAt(element: Element, at: Point): Found {
  const { x, y, width, height } = element.getBoundingClientRect();
  const point = { x: x + at.x, y: y + at.y };
  if (lands(element, point)) return { point };
  if (at.x < 0 || at.y < 0 || at.x >= width || at.y >= height) return { obstacle: 'missed' };
  return { obstacle: lastCover ? 'covered' : 'outside' };
}

/** The element may be larger than what scrolls it, so each scroller around it brings the point to its middle. */
function scrollToPoint(element: Element, at: Point): void {
  for (const around of lineage(element).slice(1)) {
    const { x, y } = corner(element);
    const view =
      around === document.documentElement ? new DOMRect(0, 0, innerWidth, innerHeight) : around.getBoundingClientRect();
    const by = { left: x + at.x - view.x - view.width / 2, top: y + at.y - view.y - view.height / 2 };
    (around === document.documentElement ? window : around).scrollBy({ ...by, behavior: 'instant' });
  }
}

function findPoint(surface: Element, element: Element): Found {
  const rects = rectsOf(surface);
  // A styled input can have a box of its own and yet lie under its label, or beside it.
  const points = rects.flatMap(({ left, right, top, bottom }) => {
    const [x, y] = [Math.max(left, 0), Math.max(top, 0)];
    const [width, height] = [Math.min(right, innerWidth) - x, Math.min(bottom, innerHeight) - y];
    return width > 0 && height > 0
      ? SPOTS.map(([across, down]) => ({ x: x + width * across, y: y + height * down }))
      : [];
  });
  const free = points.filter((point) => lands(element, point));
  const point =
    free.find((spot) => !hitsInnerControl(surface, element, spot)) ??
    free[0] ??
    pointsInShape(surface).find((spot) => lands(element, spot));
  if (point) return { point };
  if (points[0]) lands(element, points[0]);
  return { obstacle: points.length > 0 && lastCover ? 'covered' : 'outside' };
}

/** A click on a row must not press the row's own Delete button, nor one on a label follow its link. */
function hitsInnerControl(surface: Element, element: Element, { x, y }: Point): boolean {
  const hit = (surface.getRootNode() as Document | ShadowRoot).elementFromPoint(x, y);
  const control = hit?.closest('a[href], button, input, select, [role=button]');
  return Boolean(control && control !== element && control !== surface && surface.contains(control));
}
