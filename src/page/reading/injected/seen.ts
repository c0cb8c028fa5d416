import { matches } from '../../injected/members.ts';
import { parentOf } from './dom.ts';
import { perCall } from './kept/memo.ts';

// What a person can see, or scroll to. That is less than what is drawn: a toast waits for its moment faded out, shrunk,
// clipped or off the screen.

interface Area {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

const NOWHERE: Area = { left: 0, top: 0, right: 0, bottom: 0 };
const FAINTEST = 0.05;
/** Further than a toast waits outside its box. */
const LONG_LIST_PX = 300;

export function isSeen(element: Element): boolean {
  const range = new Range();
  range.selectNodeContents(element);
  const hasOnlyText =
    element.childElementCount === 0 && element.textContent.trim() !== '' && !matches(element, 'textarea, option');
  if (hasOnlyText && !hasInk(element)) return false;
  return overlaps(element.getClientRects(), areaOf(element)) || overlaps(range.getClientRects(), areaInside(element));
}

export function isTextSeen(text: Text, parent: Element): boolean {
  const range = new Range();
  range.selectNode(text);
  return hasInk(parent) && overlaps(range.getClientRects(), areaInside(parent));
}

/** Letters without a colour of their own may still show a background, a shadow or an outline. */
const hasInk = perCall((element: Element): boolean => {
  const { fontSize, color, textShadow, webkitTextStrokeWidth } = getComputedStyle(element);
  if (fontSize === '0px') return false;
  if (!/^rgba\(.*, 0\)$/.test(color) || textShadow !== 'none' || webkitTextStrokeWidth !== '0px') return true;
  for (let outer: Element | undefined = element; outer; outer = parentOf(outer))
    if (getComputedStyle(outer).backgroundClip.includes('text')) return true;
  return element instanceof SVGElement;
});

function overlaps(rects: DOMRectList, area: Area): boolean {
  return [...rects].some((rect) => {
    const { left, top, right, bottom } = intersection(rect, area);
    return right - left > 1 && bottom - top > 1;
  });
}

/** The part of the viewport's plane in which the element's own box can be seen. */
const areaOf = perCall((element: Element): Area => {
  const style = getComputedStyle(element);
  const isFadingIn = (): boolean => element.getAnimations().some(({ playState }) => playState === 'running');
  const isFaded = Number(style.opacity) < FAINTEST || style.filter.includes('opacity(0)');
  if (isFaded && !isFadingIn()) return NOWHERE;
  return intersection(areaAround(element, style.position), clipOf(element, style));
});

/** The same for its content. What a box scrolls can be brought into view, if the box itself can be seen. */
const areaInside = perCall((element: Element): Area => {
  const area = areaOf(element);
  const style = getComputedStyle(element);
  const { display } = style;
  // Text that ends in an ellipsis is there for all to see, and a script may scroll a long list in place of the browser.
  const isShortened = style.textOverflow === 'ellipsis' || style.webkitLineClamp !== 'none';
  const isLongList = (): boolean => element.scrollHeight > element.clientHeight + LONG_LIST_PX;
  const overflowX = isShortened && style.overflowX === 'hidden' ? 'auto' : style.overflowX;
  const overflowY = style.overflowY === 'hidden' && (isShortened || isLongList()) ? 'auto' : style.overflowY;
  const isRoot = element === document.documentElement || element === document.body;
  if (isRoot || /^(inline|contents)$/.test(display) || (overflowX === 'visible' && overflowY === 'visible'))
    return area;
  const box = element.getBoundingClientRect();
  const shown = intersection(box, area);
  if (shown.right - shown.left <= 1 || shown.bottom - shown.top <= 1) return NOWHERE;
  const along = (overflow: string, from: 'left' | 'top', to: 'right' | 'bottom'): number[] =>
    /auto|scroll/.test(overflow)
      ? [-Infinity, Infinity]
      : overflow === 'visible'
        ? [area[from], area[to]]
        : [shown[from], shown[to]];
  const [[left = 0, right = 0], [top = 0, bottom = 0]] = [
    along(overflowX, 'left', 'right'),
    along(overflowY, 'top', 'bottom'),
  ];
  return { left, top, right, bottom };
});

/** A positioned element escapes the boxes that do not contain it, but not their opacity. */
function areaAround(element: Element, position: string): Area {
  const parent = parentOf(element);
  if (!parent) return pageArea();
  if (matches(element, ':modal, :popover-open') && position === 'fixed') return viewport();
  if (position !== 'fixed' && position !== 'absolute') return areaInside(parent);
  for (let outer: Element | undefined = parent; outer; outer = parentOf(outer)) {
    const style = getComputedStyle(outer);
    const contains = style.transform !== 'none' || (position === 'absolute' && style.position !== 'static');
    if (contains) return areaInside(outer);
    if (Number(style.opacity) < FAINTEST || (style.clipPath !== 'none' && isEmpty(clipOf(outer, style))))
      return NOWHERE;
  }
  return position === 'fixed' ? viewport() : pageArea();
}

function viewport(): Area {
  // Without the scroll bars.
  const { clientWidth, clientHeight } = document.scrollingElement ?? document.documentElement;
  return { left: 0, top: 0, right: clientWidth, bottom: clientHeight };
}

function pageArea(): Area {
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  const [width, height] = [Math.max(scrollWidth, innerWidth), Math.max(scrollHeight, innerHeight)];
  const isRightToLeft = getComputedStyle(document.documentElement).direction === 'rtl';
  const isCut = [document.documentElement, document.body].some(
    (root) => root && /hidden|clip/.test(getComputedStyle(root).overflowX),
  );
  const left = (isRightToLeft ? innerWidth - width : 0) - scrollX;
  return { ...(isCut ? viewport() : { left, right: left + width }), top: -scrollY, bottom: height - scrollY };
}

/** What `clip` and `clip-path` leave. Of a shape other than a rectangle it tells only whether it has no area. */
function clipOf(element: Element, { clip, clipPath, position }: CSSStyleDeclaration): Area {
  const all = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
  const [top, right, bottom, left] = (/absolute|fixed/.test(position) && clip.match(/-?[\d.]+/g)?.map(Number)) || [];
  if (left !== undefined && (Number(right) - left <= 1 || Number(bottom) - Number(top) <= 1)) return NOWHERE;
  if (clipPath === 'none') return all;
  const box = element.getBoundingClientRect();
  const [, shape, inner = ''] = /^(\w+)\((.*?)(?: round .*| at .*)?\)/.exec(clipPath) ?? [];
  const lengths = inner.includes('(') ? [] : (inner.match(/-?[\d.]+%?/g) ?? []);
  const px = (length: string, whole: number): number =>
    Number.parseFloat(length) * (length.endsWith('%') ? whole / 100 : 1);
  if (shape === 'inset' && lengths[0]) {
    const [above, after = above, below = above, before = after] = lengths as [string, ...string[]];
    return {
      left: box.left + px(before, box.width),
      top: box.top + px(above, box.height),
      right: box.right - px(after, box.width),
      bottom: box.bottom - px(below, box.height),
    };
  }
  if (shape === 'polygon' && lengths[0]) {
    const [xs = [], ys = []] = [box.width, box.height].map((whole, axis) =>
      lengths.filter((_, index) => index % 2 === axis).map((length) => px(length, whole)),
    );
    return {
      left: box.left + Math.min(...xs),
      top: box.top + Math.min(...ys),
      right: box.left + Math.max(...xs),
      bottom: box.top + Math.max(...ys),
    };
  }
  return /^(circle|ellipse)$/.test(shape ?? '') && lengths.some((length) => Number.parseFloat(length) === 0)
    ? NOWHERE
    : all;
}

function isEmpty({ left, top, right, bottom }: Area): boolean {
  return right <= left || bottom <= top;
}

function intersection(one: Area, other: Area): Area {
  return {
    left: Math.max(one.left, other.left),
    top: Math.max(one.top, other.top),
    right: Math.min(one.right, other.right),
    bottom: Math.min(one.bottom, other.bottom),
  };
}
