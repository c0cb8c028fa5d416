import type { WatchApi } from '../watch-script.ts';
import { nextChangeIn } from './change.ts';
import { afterFrame, firstPaint } from './frame.ts';
import { latestMutation, watchMutations } from './mutations.ts';
import { expectInput, hasStayedStill, showsNews, standsApart, takeOthersTimers } from './news.ts';
import { findMainScroller } from './scroller.ts';

function nextChange(timeoutMs: number): Promise<void> {
  return nextChangeIn(document, timeoutMs);
}

async function afterLoad(): Promise<void> {
  if (document.readyState !== 'complete') await new Promise((resolve) => addEventListener('pageshow', resolve));
}

function lastMutation(): ReturnType<WatchApi['lastMutation']> {
  watchMutations();
  return { ...latestMutation(), isParsing: document.readyState === 'loading' };
}

const YOUNG_MS = 120_000;
const LONGEST_SPLASH = 200;

function showsLoading(): boolean {
  if (performance.now() > YOUNG_MS || !document.body) return false;
  const text = document.body.innerText.trim();
  const spins = document.getAnimations().some(({ playState }) => playState === 'running');
  const saysSo =
    /loading|initiali[sz]ing|please wait|(…|\.\.\.)$/i.test(text) ||
    document.querySelector('[aria-busy=true], [role=progressbar]');
  const isBlank = !text && document.querySelector('script[src]') && !document.querySelector('input, canvas, iframe');
  return (text.length < LONGEST_SPLASH && Boolean(spins || saysSo || isBlank)) || isVeiled();
}

/** Every control in view lies under something else, as under a splash screen. A dialog would have one of its own. */
function isVeiled(): boolean {
  let isAnyCovered = false;
  for (const control of document.querySelectorAll('a[href], button, input, select, [role=button], iframe')) {
    const { x, y, width, height } = control.getBoundingClientRect();
    const top = width > 0 && height > 0 && document.elementFromPoint(x + width / 2, y + height / 2);
    if (top && (control.contains(top) || top.shadowRoot)) return false;
    isAnyCovered ||= top ? !top.contains(control) : false;
  }
  return isAnyCovered;
}

function mainScroller(): ReturnType<WatchApi['mainScroller']> {
  const scroller = findMainScroller();
  return scroller ? { top: scroller.scrollTop, visible: scroller.clientHeight, height: scroller.scrollHeight } : null;
}

async function scrollMainTo(top: number): Promise<void> {
  findMainScroller()?.scrollTo({ top, behavior: 'instant' });
  await afterFrame();
}

let noScrollBars: CSSStyleSheet | undefined;

/** By a style, since CDP's switch takes effect only when the page next changes. */
function hideScrollBars(isHidden: boolean): void {
  const others = document.adoptedStyleSheets.filter((sheet) => sheet !== noScrollBars);
  noScrollBars ??= new CSSStyleSheet();
  noScrollBars.replaceSync(':root { scrollbar-width: none !important }');
  document.adoptedStyleSheets = isHidden ? [...others, noScrollBars] : others;
}

export default {
  nextChange,
  afterFrame,
  firstPaint,
  afterLoad,
  lastMutation,
  expectInput,
  showsNews,
  hasStayedStill,
  standsApart,
  takeOthersTimers,
  showsLoading,
  mainScroller,
  scrollMainTo,
  hideScrollBars,
} satisfies WatchApi;
