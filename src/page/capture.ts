import type { Protocol } from 'devtools-protocol';
import { PNG } from 'pngjs';
import { Deadline } from '../base/deadline.ts';
import { CometError, hasCode, ignore } from '../base/errors.ts';
import { timings } from '../base/timings.ts';
import type { Session } from '../cdp/session.ts';
import type { Page } from './page.ts';

/** In the page's CSS pixels. */
export type Area = Omit<Protocol.Page.Viewport, 'scale'>;

export interface View {
  /** The part of the page that is in the window, without its scroll bars. */
  area: Area;
  pixelRatio: number;
  /** The page zoom, which is a part of `pixelRatio`. */
  zoom: number;
}

const CAPTURE_MS = 30_000;
const SHOW_IT = 'Read the page instead, or ask the user to show the window. Other windows may cover it.';
const CHANNELS = 4;
/** The browser's quick encoding packs photos badly, and clients limit an image's bytes. */
const LARGEST_QUICK_PNG = 2 ** 20;

/** A PNG of an area, with `scale` pixels to a CSS pixel. */
export async function captureArea(page: Page, area: Area, view: View, scale = 1): Promise<Buffer> {
  const take = async (request: Protocol.Page.CaptureScreenshotRequest): Promise<Buffer> =>
    Buffer.from(await screenshotData(page, request), 'base64');
  const { area: shown, pixelRatio, zoom } = view;
  if (
    area.x === shown.x &&
    area.y === shown.y &&
    Math.abs(area.width - shown.width) + Math.abs(area.height - shown.height) < 2
  )
    page.lastScreenshot = { documentId: page.documentId, x: area.x, y: area.y, scale };
  const [x, y] = [area.x - shown.x, area.y - shown.y];
  if (x < 0 || y < 0 || x + area.width > shown.width + 1 || y + area.height > shown.height + 1) {
    page.rendering.renew();
    // The browser takes a clip in pixels without the page zoom.
    const clip = { x: area.x * zoom, y: area.y * zoom, width: area.width * zoom, height: area.height * zoom };
    return take({ clip: { ...clip, scale: scale / pixelRatio }, captureBeyondViewport: true });
  }
  // To clip, the browser resizes the tab, which behind the user's takes half a second, and now and then hangs.
  const whole = await take({ optimizeForSpeed: true });
  const isAsWanted = scale === pixelRatio && area.width === shown.width && area.height === shown.height;
  return isAsWanted && whole.length < LARGEST_QUICK_PNG
    ? whole
    : PNG.sync.write(resampled(PNG.sync.read(whole), { ...area, x, y }, pixelRatio, scale), { deflateLevel: 3 });
}

/** macOS draws no window that is minimized or hidden, so a capture there never ends. Only the first can be asked about. */
export async function screenshotData(
  { session, isMac }: Pick<Page, 'session' | 'isMac'>,
  request: Protocol.Page.CaptureScreenshotRequest,
): Promise<string> {
  const capture = ofThisDocument(session, request);
  if (!isMac) return capture;
  try {
    const data = await new Deadline('the screenshot', timings.undrawnWindow).race(capture);
    if (data) return data;
    const window = await session.send('Browser.getWindowForTarget').catch(ignore);
    if (window?.bounds.windowState !== 'minimized') return await capture;
  } catch (error) {
    if (!hasCode(error, 'BROWSER_TIMEOUT')) throw error;
    throw new CometError('BROWSER_TIMEOUT', `No screenshot came. The tab is busy, or its window is hidden. ${SHOW_IT}`);
  }
  throw new CometError('NO_WINDOW', `The browser's window is minimized, and macOS does not draw it. ${SHOW_IT}`);
}

/** The browser never answers a capture that is under way when another document comes. */
function ofThisDocument(session: Session, request: Protocol.Page.CaptureScreenshotRequest): Promise<string> {
  return new Promise((resolve, reject) => {
    const stop = session.on('Page.frameNavigated', ({ frame }) => {
      if (!frame.parentId) reject(new CometError('FRAME_GONE', 'Another page came during the screenshot. Try again.'));
    });
    session
      .send('Page.captureScreenshot', request, CAPTURE_MS)
      .then(({ data }) => resolve(data), reject)
      .finally(stop);
  });
}

/** Each pixel is the mean of those that it stands for. */
function resampled(source: PNG, area: Area, from: number, to: number): PNG {
  const size = (length: number): number => Math.max(1, Math.round(length * to));
  const image = new PNG({ width: size(area.width), height: size(area.height) });
  const span = (start: number, index: number, limit: number): [number, number] => {
    const first = Math.min(Math.round((start + index / to) * from), limit - 1);
    return [first, Math.min(Math.max(Math.round((start + (index + 1) / to) * from), first + 1), limit)];
  };
  const columns = Array.from({ length: image.width }, (_, index) => span(area.x, index, source.width));
  for (let row = 0, at = 0; row < image.height; row++) {
    const [top, bottom] = span(area.y, row, source.height);
    for (const [left, right] of columns) {
      for (let channel = 0; channel < CHANNELS; channel++) {
        let sum = 0;
        for (let y = top; y < bottom; y++)
          for (let x = left; x < right; x++) sum += source.data[(y * source.width + x) * CHANNELS + channel] ?? 0;
        image.data[at++] = sum / ((bottom - top) * (right - left));
      }
    }
  }
  return image;
}
