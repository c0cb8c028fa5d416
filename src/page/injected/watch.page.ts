import type { WatchApi } from '../watch-script.ts';
import { findMainScroller } from './scroller.ts';
import { lastStir, watchStir } from './stir.ts';

const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };

function nextChange(timeoutMs: number): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      observer.disconnect();
      clearTimeout(timer);
      resolve();
    };
    const observer = new MutationObserver(done);
    const timer = setTimeout(done, timeoutMs);
    observer.observe(document, EVERYTHING);
  });
}

/** A task after the frame, so that what the page put off until then has run too. */
function afterFrame(): Promise<boolean> {
  return new Promise((resolve) => {
    let changed = false;
    const observer = new MutationObserver((records) => {
      changed ||= records.some(({ type }) => type === 'childList');
    });
    const done = (): void => {
      observer.disconnect();
      resolve(changed);
    };
    observer.observe(document, EVERYTHING);
    requestAnimationFrame(() => setTimeout(done));
    setTimeout(done, 100);
  });
}

function stir(): ReturnType<WatchApi['stir']> {
  watchStir();
  return { ...lastStir(), isParsing: document.readyState === 'loading' };
}

function mainScroller(): ReturnType<WatchApi['mainScroller']> {
  const scroller = findMainScroller();
  return scroller ? { top: scroller.scrollTop, visible: scroller.clientHeight, height: scroller.scrollHeight } : null;
}

async function scrollMainTo(top: number): Promise<void> {
  findMainScroller()?.scrollTo({ top, behavior: 'instant' });
  await afterFrame();
}

export default { nextChange, afterFrame, stir, mainScroller, scrollMainTo } satisfies WatchApi;
