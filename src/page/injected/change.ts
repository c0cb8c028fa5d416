export const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };

/** Resolves at the next change in `root`, or when the time is up. */
export function nextChangeIn(root: Node, timeoutMs: number): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      observer.disconnect();
      clearTimeout(timer);
      resolve();
    };
    const observer = new MutationObserver(done);
    const timer = setTimeout(done, timeoutMs);
    observer.observe(root, EVERYTHING);
  });
}
