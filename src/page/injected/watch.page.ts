import type { WatchApi } from '../watch-script.ts';

function nextChange(timeoutMs: number): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      observer.disconnect();
      clearTimeout(timer);
      resolve();
    };
    const observer = new MutationObserver(done);
    const timer = setTimeout(done, timeoutMs);
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  });
}

function findMainScroller(): Element | undefined {
  const isLarge = ({ clientWidth, clientHeight }: Element): boolean =>
    clientWidth * clientHeight > (innerWidth * innerHeight) / 3;
  const scrolls = (element: Element): boolean =>
    element.scrollHeight > element.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(element).overflowY);
  if (document.documentElement.scrollHeight > innerHeight + 1) return undefined;
  return [...document.querySelectorAll('body, body *')].findLast((element) => isLarge(element) && scrolls(element));
}

function mainScroller(): ReturnType<WatchApi['mainScroller']> {
  const scroller = findMainScroller();
  return scroller ? { top: scroller.scrollTop, visible: scroller.clientHeight, height: scroller.scrollHeight } : null;
}

function scrollMainTo(top: number): Promise<void> {
  findMainScroller()?.scrollTo({ top, behavior: 'instant' });
  return new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(() => resolve())));
}

export default { nextChange, mainScroller, scrollMainTo } satisfies WatchApi;
