import { parentElement } from '../../injected/members.ts';

// Elements that a pointer meets somewhere other than in the middle of their box, or that have no box.

type Point = { x: number; y: number };

const GRID = 9;
const POINTS_ON_OUTLINE = 12;

export function rectsOf(element: Element): DOMRect[] {
  if (element instanceof HTMLAreaElement) return areaRects(element);
  const own = [...element.getClientRects()];
  // A level or upright line has no area but that of its stroke.
  if (element instanceof SVGElement)
    return own.map(({ x, y, width, height }) =>
      width || height ? new DOMRect(x, y, width || 1, height || 1) : new DOMRect(),
    );
  if (own.length > 0 || getComputedStyle(element).display !== 'contents') return own;
  const range = new Range();
  range.selectNodeContents(element);
  return [...range.getClientRects()];
}

/** The element whose visibility and place in the page count for this one. */
export function carrierOf(element: Element): Element {
  if (element instanceof HTMLAreaElement) return imageOf(element) ?? element;
  const parent = parentElement(element);
  return parent && getComputedStyle(element).display === 'contents' ? carrierOf(parent) : element;
}

/** More points to try, where the element is not the rectangle that its box is. */
export function pointsInShape(element: Element): Point[] {
  const { clipPath, transform, rotate, borderRadius } = getComputedStyle(element);
  const isShaped = [clipPath, transform, rotate].some((value) => value !== 'none') || borderRadius.includes('%');
  const outlines = [element, ...element.querySelectorAll('*')].filter((part) => part instanceof SVGGeometryElement);
  if (!isShaped && !(element instanceof SVGElement) && !(element instanceof HTMLAreaElement)) return [];
  const shares = Array.from({ length: GRID }, (_, index) => (index + 0.5) / GRID);
  const inside = rectsOf(element).flatMap(({ x, y, width, height }) =>
    shares.flatMap((down) => shares.map((across) => ({ x: x + width * across, y: y + height * down }))),
  );
  return [...inside, ...outlines.slice(0, GRID).flatMap(pointsOnOutline)];
}

function pointsOnOutline(shape: SVGGeometryElement): Point[] {
  const matrix = shape.getScreenCTM();
  if (!matrix || !shape.checkVisibility()) return [];
  return Array.from({ length: POINTS_ON_OUTLINE }, (_, index) => {
    const along = shape.getPointAtLength((shape.getTotalLength() * (index + 0.5)) / POINTS_ON_OUTLINE);
    const { x, y } = along.matrixTransform(matrix);
    return { x, y };
  });
}

function imageOf(area: HTMLAreaElement): Element | undefined {
  const name = `#${area.closest('map')?.name}`;
  return [...document.images].find(({ useMap }) => useMap === name);
}

function areaRects(area: HTMLAreaElement): DOMRect[] {
  const image = imageOf(area)?.getBoundingClientRect();
  const numbers = (area.coords.match(/-?[\d.]+/g) ?? []).map(Number);
  if (!image || numbers.length < 3) return image ? [image] : [];
  const [x = 0, y = 0, radius = 0] = numbers;
  const corners = /^circ/i.test(area.shape) ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const [xs = [], ys = []] = [0, 1].map((axis) => corners.filter((_, index) => index % 2 === axis));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return [new DOMRect(image.x + left, image.y + top, Math.max(...xs) - left, Math.max(...ys) - top)];
}
