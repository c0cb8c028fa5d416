import { CONTROLS, MARKDOWN, type ShownTurn, type TurnMark } from './page-scripts.ts';
import { siteChanged, streamBroken } from './problems.ts';
import type { SitePage } from './site-page.ts';
import type { StopButton } from './stop-button.ts';
import type { Answer } from './stream/answer.ts';
import type { Streams } from './streams.ts';

/** Longer than the longest pause seen in the middle of an answer. */
const LONGEST_PAUSE_MS = 12_000;
/** The page still draws for a moment after its stop button has gone. */
const DRAWING_MS = 1200;
/** Until this long after the submit, a missing stop button means nothing. */
const STOP_BUTTON_LAG_MS = 4500;

/** What the page and the wire show at one moment. */
export interface Signs {
  turn: ShownTurn | null;
  stopShown: boolean;
  stopWasShown: boolean;
  streaming: boolean;
  ending: Streams['ending'];
  quietMs: number;
  ageMs: number;
}

/** No single sign on the page proves that an answer is over, so several must agree. */
export function judgePage({
  turn,
  stopShown,
  stopWasShown,
  streaming,
  ending,
  quietMs,
  ageMs,
}: Signs): 'done' | 'broken' | undefined {
  const paused = quietMs > LONGEST_PAUSE_MS;
  if (ending === 'failed') return paused ? 'broken' : undefined;
  if (stopShown) return ending && paused ? 'broken' : undefined;

  const footer = turn?.fingerprint ? turn.footer : 'no answer';
  if (streaming && !ending) return footer === 'shown' && paused ? 'done' : undefined;
  const wasSeenToEnd = ending !== undefined || stopWasShown;
  const isOver =
    footer === 'shown'
      ? wasSeenToEnd || ageMs > STOP_BUTTON_LAG_MS
      : (footer === 'unknown' && (wasSeenToEnd || paused)) || (footer === 'missing' && ending === 'marked');
  if (isOver) return quietMs > DRAWING_MS ? 'done' : undefined;
  return paused ? 'broken' : undefined;
}

/** The answer as the page draws it: the way out when the stream cannot be read. */
export class PageAnswer {
  readonly #submittedAt = performance.now();

  private constructor(
    private readonly before: TurnMark,
    private readonly prompt: string,
    private readonly stopButton: StopButton,
  ) {}

  static async beforeSubmit(tab: SitePage, prompt: string, stopButton: StopButton): Promise<PageAnswer> {
    return new PageAnswer(await tab.page.world.call(CONTROLS, 'lastTurn', tab.site), prompt, stopButton);
  }

  turn(tab: SitePage): Promise<ShownTurn | null> {
    return tab.page.world.call(CONTROLS, 'newTurn', tab.site, this.before, this.prompt);
  }

  async read(tab: SitePage): Promise<Answer> {
    const { text, sources } = await tab.page.world.call(MARKDOWN, 'answer', tab.site, this.before, this.prompt);
    return { text, sources: sources.map((source, index) => ({ number: index + 1, ...source })) };
  }

  /** Whether the page has caught up with a stream that has ended. */
  async isDrawn(tab: SitePage): Promise<boolean> {
    const [turn, stopShown] = await Promise.all([this.turn(tab), this.stopButton.isShown(tab)]);
    return !stopShown && (!turn || (turn.fingerprint !== '' && turn.footer !== 'missing'));
  }

  /** True once the answer is over; false as soon as `isNeeded` no longer holds. */
  async awaitEnd(tab: SitePage, streams: Streams, isNeeded: () => boolean, silenceMs: number): Promise<boolean> {
    let stopWasShown = false;
    let last = { state: '', at: performance.now() };
    const check = async (): Promise<'done' | 'not needed' | undefined> => {
      if (!isNeeded()) return 'not needed';
      const [turn, stopShown] = await Promise.all([
        this.turn(tab),
        this.stopButton.isShown(tab),
        tab.lookUnlessBlocked(),
      ]);
      const now = performance.now();
      const signs = { turn, stopShown, streaming: streams.streamingIn !== undefined, ending: streams.ending };
      const state = JSON.stringify(signs);
      if (state !== last.state) last = { state, at: now };
      stopWasShown ||= stopShown;

      const quietMs = now - last.at;
      const verdict = judgePage({ ...signs, stopWasShown, quietMs, ageMs: now - this.#submittedAt });
      if (verdict === 'done') return 'done';
      if (!verdict && now - Math.max(last.at, streams.lastByteAt) < silenceMs) return undefined;
      if (turn?.fingerprint || signs.ending === 'failed') throw streamBroken();
      throw siteChanged('The answer could be read neither from the stream nor from the page', 'selectors.answer');
    };
    return (await tab.page.until(check, Number.POSITIVE_INFINITY)) === 'done';
  }
}
