/** A change that the same node makes this often is a clock, a spinner or a poll. */
const REPEATS = 3;
/** A list that keeps growing for this long is a live feed. */
const FEED_MS = 5000;
const FORGOTTEN_AFTER_MS = 2500;

interface Habit {
  count: number;
  since: number;
  last: number;
  size: number;
}

const habits = new WeakMap<Node, Habit>();
let observer: MutationObserver | undefined;
let lastChange = { at: 0, what: '' };

/** Tells the changes that are news from those that a page makes all the time. */
export function watchStir(): void {
  if (observer) return;
  lastChange = { at: performance.now(), what: '' };
  observer = new MutationObserver((records) => {
    const nodes = new Set(records.map(({ target }) => (target instanceof Element ? target : target.parentElement)));
    for (const node of nodes) if (node && node.localName !== 'title') note(node);
  });
  observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
}

export function lastStir(): { quietMs: number; what: string } {
  return { quietMs: performance.now() - lastChange.at, what: lastChange.what };
}

function note(element: Element): void {
  const now = performance.now();
  // A clock's text changes length now and then; text that is being written grows all the time.
  const size = element.childElementCount * 1000 + (element.childElementCount === 0 ? element.textContent.length : 0);
  const known = habits.get(element);
  const habit = known && now - known.last < FORGOTTEN_AFTER_MS ? known : { count: 0, since: now, last: now, size };
  const isNews = ++habit.count <= REPEATS || (size > habit.size && now - habit.since < FEED_MS);
  habits.set(element, { ...habit, last: now, size: Math.max(size, habit.size) });
  if (isNews) lastChange = { at: now, what: `<${element.localName}${element.id && `#${element.id}`}>` };
}
