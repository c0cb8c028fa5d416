import type { Protocol } from 'devtools-protocol';
import { CometError } from '../base/errors.ts';
import { Queue } from '../base/wait.ts';
import { ACT } from './acting/act.ts';
import { boxIn, type Placed } from './acting/pointer.ts';
import type { Page } from './page.ts';
import { WATCH } from './watch-script.ts';

/** Models refuse larger images, and clients larger replies. */
const LONGEST_SIDE_PX = 2000;
const REPLY_BUDGET_BASE64 = 950_000;
const SLICES_PER_REPLY = 4;
/** Bars that float over a scrolling pane hide its edges, so its slices overlap. */
const UNCOVERED_SHARE = 0.8;

export interface Screenshot {
  /** PNG images in base64, from the top down. */
  images: string[];
  /** Of a full page, in CSS pixels: the part shown, and the whole. */
  range?: { from: number; to: number; height: number };
}

export type Area = Omit<Protocol.Page.Viewport, 'scale'>;
type Metrics = Protocol.Page.GetLayoutMetricsResponse;

/** A capture scrolls or resizes the page, which would spoil another. */
const queues = new WeakMap<Page, Queue>();

export function captureViewport(page: Page): Promise<Screenshot> {
  return withFrames(page, async (metrics, pixelRatio) => ({
    images: [await captureWithinBudget(page, viewportOf(metrics), pixelRatio, false)],
  }));
}

export async function captureElement(page: Page, element: Placed, from = 0): Promise<Screenshot> {
  const { area, isInView } = await locate(page, element);
  return withFrames(page, (_metrics, pixelRatio) =>
    slices(from, Math.ceil(area.height), async (y) => {
      const part = { ...area, y: area.y + y, height: Math.min(Math.ceil(area.height) - y, LONGEST_SIDE_PX) };
      return { image: await captureWithinBudget(page, part, pixelRatio, !isInView), to: y + part.height };
    }),
  );
}

/** Scrolls an element into view, and gives its place in the page. */
export async function locate(page: Page, element: Placed): Promise<{ area: Area; isInView: boolean }> {
  await element.frame.world.call(ACT, 'scrollIntoView', element.handle);
  await page.world.call(WATCH, 'afterFrame');
  const [box, metrics] = await Promise.all([boxIn(page, element), page.session.send('Page.getLayoutMetrics')]);
  if (!box) throw new CometError('NOT_ACTIONABLE', 'The element is not visible, so there is nothing to capture.');
  const view = viewportOf(metrics);
  const isInView = box.x >= 0 && box.y >= 0 && box.x + box.width <= view.width && box.y + box.height <= view.height;
  return {
    area: { x: box.x + view.x, y: box.y + view.y, width: Math.max(box.width, 1), height: Math.max(box.height, 1) },
    isInView,
  };
}

/** A tall page comes as slices, as many from `from` downwards as one reply can hold. */
export function captureFullPage(page: Page, from: number): Promise<Screenshot> {
  return withFrames(page, async (metrics, pixelRatio) => {
    const scroller = await page.world.call(WATCH, 'mainScroller');
    if (!scroller) {
      const [width, height] = [Math.ceil(metrics.cssContentSize.width), Math.ceil(metrics.cssContentSize.height)];
      return slices(from, height, async (y) => {
        const area = { x: 0, y, width, height: Math.min(height - y, LONGEST_SIDE_PX) };
        return { image: await captureWithinBudget(page, area, pixelRatio, true), to: y + area.height };
      });
    }
    const { top, visible, height } = scroller;
    return slices(from, height, async (y) => {
      await page.world.call(WATCH, 'scrollMainTo', y);
      const image = await captureWithinBudget(page, viewportOf(metrics), pixelRatio, false);
      return { image, to: y + visible >= height ? height : y + Math.ceil(visible * UNCOVERED_SHARE) };
    }).finally(() => page.world.call(WATCH, 'scrollMainTo', top));
  });
}

async function slices(
  from: number,
  height: number,
  slice: (y: number) => Promise<{ image: string; to: number }>,
): Promise<Screenshot> {
  const range = { from: Math.min(from, height - 1), to: Math.min(from, height - 1), height };
  const images: string[] = [];
  while (range.to < height && images.length < SLICES_PER_REPLY) {
    const { image, to } = await slice(range.to);
    if (images.length > 0 && images.join('').length + image.length > REPLY_BUDGET_BASE64) break;
    images.push(image);
    range.to = to;
  }
  return { images, range };
}

export function viewportOf({ cssVisualViewport: view }: Metrics): Area {
  return { x: view.pageX, y: view.pageY, width: view.clientWidth, height: view.clientHeight };
}

async function captureWithinBudget(page: Page, area: Area, pixelRatio: number, beyond: boolean): Promise<string> {
  let scale = Math.min(1, LONGEST_SIDE_PX / Math.max(area.width, area.height)) / pixelRatio;
  for (;;) {
    const clip = { ...area, scale };
    const { data } = await page.session.send('Page.captureScreenshot', { clip, captureBeyondViewport: beyond });
    if (data.length <= REPLY_BUDGET_BASE64) return data;
    scale *= 0.9 * Math.sqrt(REPLY_BUDGET_BASE64 / data.length);
  }
}

export function withFrames<T>(page: Page, capture: (metrics: Metrics, pixelRatio: number) => Promise<T>): Promise<T> {
  const queue = queues.get(page) ?? new Queue();
  queues.set(page, queue);
  return page.drawing.during(() =>
    queue.run(async () => {
      const metrics = await page.session.send('Page.getLayoutMetrics');
      return capture(metrics, metrics.visualViewport.clientWidth / metrics.cssVisualViewport.clientWidth || 1);
    }),
  );
}
