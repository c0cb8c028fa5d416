const ANY_MARK = /\[comet-agent:[^\]]*\] ?/g;
/** A page that puts its title back at once would else keep us both busy. */
const FIGHT = { rewrites: 10, pauseMs: 1000 };

/** Tells an earlier owner's or daemon's script, in a world of its own, to take its mark off. */
const REMARKED = 'comet-bridge-remarked';

/** Keeps `mark` at the start of the title, whatever the page sets it to. An empty one takes the mark off. */
function markTitle(mark: string): void {
  if (window !== top) return;
  dispatchEvent(new Event(REMARKED));
  if (!mark) return;
  const standIn = location.host || 'New tab';
  const ownTitle = (): string => document.title.replace(ANY_MARK, '').trim();
  let rewrites = 0;
  let placeholder = false;
  let timer: number | undefined;
  const apply = (): void => {
    const own = ownTitle();
    const wanted = `${mark} ${own || standIn}`.replace(/\s+/g, ' ');
    // Until the parser is done, a title of ours would come before the page's own, and hide it.
    const mayWrite = document.readyState !== 'loading' || own !== '';
    if (document.title === wanted || !mayWrite || rewrites++ >= FIGHT.rewrites) return;
    if (!own) placeholder = true;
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
    watch();
  });
  // A page can replace its head, or write itself anew, which also drops every listener.
  const watch = (): void => {
    for (const node of [document, document.documentElement]) if (node) observer.observe(node, { childList: true });
    if (document.head) observer.observe(document.head, { subtree: true, childList: true, characterData: true });
    listen(addEventListener);
    apply();
  };
  const stop = (): void => {
    observer.disconnect();
    clearTimeout(timer);
    listen(removeEventListener);
    const own = placeholder && ownTitle() === standIn ? '' : ownTitle();
    if (document.title !== own) document.title = own;
  };
  // A page that is kept for going back to may return under another owner.
  const leave = (event: Event): void => void ((event as PageTransitionEvent).persisted && stop());
  const listen = (how: (type: string, listener: (event: Event) => void) => void): void => {
    how(REMARKED, stop);
    how('pagehide', leave);
    how('DOMContentLoaded', watch);
  };
  if (document.readyState === 'loading') listen(addEventListener);
  else watch();
}

export default { markTitle };
