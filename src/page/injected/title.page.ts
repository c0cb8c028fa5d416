const ANY_MARK = /\[comet-agent:[^\]]*\] ?/g;
/** A page that puts its title back at once would else keep us both busy. */
const FIGHT = { rewrites: 10, pauseMs: 1000 };

/** Tells an earlier daemon's script, in a world of its own, to stop. */
const REMARKED = 'comet-bridge-remarked';

/** Keeps `mark` at the start of the title, whatever the page sets it to. An empty one takes the mark off. */
function markTitle(mark: string): void {
  if (window !== top) return;
  dispatchEvent(new Event(REMARKED));
  let rewrites = 0;
  let placeholder = false;
  let timer: number | undefined;
  const apply = (): void => {
    const own = document.title.replace(ANY_MARK, '').trim();
    const wanted = mark ? `${mark} ${own || location.host || 'New tab'}`.replace(/\s+/g, ' ') : own;
    // Until the parser is done, a title of ours would come before the page's own, and hide it.
    const mayWrite = document.readyState !== 'loading' || own !== '';
    if (document.title === wanted || !mayWrite || rewrites++ >= FIGHT.rewrites) return;
    if (mark && !own) placeholder = true;
    document.title = wanted;
    timer ??= window.setTimeout(resume, FIGHT.pauseMs);
  };
  const resume = (): void => {
    [rewrites, timer] = [0, undefined];
    apply();
  };
  const observer = new MutationObserver(() => {
    const [ours, theirs] = document.head?.querySelectorAll('title') ?? [];
    if (placeholder && theirs) ours?.remove();
    apply();
  });
  const start = (): void => {
    observer.observe(document.head ?? document, { subtree: true, childList: true, characterData: true });
    apply();
  };
  const stop = (): void => {
    observer.disconnect();
    clearTimeout(timer);
    removeEventListener('DOMContentLoaded', start);
  };
  addEventListener(REMARKED, stop, { once: true });
  if (!mark) apply();
  else if (document.readyState === 'loading') addEventListener('DOMContentLoaded', start);
  else start();
}

export default { markTitle };
