import { readAsset } from '../base/assets.ts';
import { Deadline } from '../base/deadline.ts';
import { attempt, CometError, ignore } from '../base/errors.ts';
import { timings } from '../base/timings.ts';
import type { Session } from '../cdp/session.ts';
import { ModalPrompt } from './modal-prompt.ts';
import type { Page } from './page.ts';
import {
  LEASE_MS,
  type Order,
  PROMPTS,
  PROMPTS_CHANNEL,
  type PromptKind,
  type PromptReport,
  REQUESTS,
} from './prompts-script.ts';
import { World } from './world.ts';

/** Something that a page asked of the browser. */
export interface Prompt {
  kind: PromptKind;
  /** `held`: the page waits, and the browser shows nothing. `open`: its dialog takes the input. `ignored`: it is over. */
  state: 'held' | 'open' | 'ignored';
  where?: PromptReport['where'] | 'earlier';
}

const FRAME_PATIENCE_MS = 1000;
const PROBE_PATIENCE_MS = 3000;
const ASKERS = { page: 'The page', frame: 'A frame of the page', popup: 'A popup', earlier: 'An earlier page' };
const DISMISS = 'Refuse it with the step {action: dialog, value: dismiss}';
const HAND_OVER = 'give the tab to the user (comet_tabs, action release)';

/**
 * Keeps the browser's own prompts off the user's screen while an agent works in a tab. The protocol neither reports nor
 * answers them, so a script in the page holds back the calls that open one. At any other time it lets them through.
 */
export class Prompts {
  readonly #modal: ModalPrompt;
  #reports: { prompt: Prompt; id?: number; at: number }[] = [];
  /** The script's id in each session, while it is on. */
  readonly #scripts = new Map<Session, Promise<string | undefined>>();
  #heartbeat: NodeJS.Timeout | undefined;
  #isListening = false;
  #jobs = 0;
  #workedAt = Number.NEGATIVE_INFINITY;
  #toldAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly page: Page) {
    this.#modal = new ModalPrompt(page);
    page.closed.addEventListener('abort', () => clearInterval(this.#heartbeat));
  }

  /** Whether what the page does now counts as the agent's doing. */
  get #isAgentAtWork(): boolean {
    return this.#jobs > 0 || performance.now() - this.#workedAt < timings.promptLag;
  }

  get isHolding(): boolean {
    return this.#heartbeat !== undefined;
  }

  get held(): Prompt[] {
    return this.#reports.flatMap(({ prompt, id }) => (id ? prompt : []));
  }

  /** For any step, also one that only waits. */
  async during<T>(job: () => Promise<T>): Promise<T> {
    this.#jobs++;
    try {
      return await job();
    } finally {
      this.#jobs--;
      this.#workedAt = performance.now();
    }
  }

  /** Before input. It does not wait for the page, which may hang, and runs the script before any later command. */
  hold(): void {
    this.#workedAt = performance.now();
    if (this.#heartbeat) return;
    this.#heartbeat = setInterval(() => {
      void (this.#isAgentAtWork || this.held.length > 0 ? this.#order('hold') : this.release());
    }, LEASE_MS / 4).unref();
    if (this.#isListening) for (const session of this.page.frames.sessions) this.#install(session);
    else this.page.onEachSession((session) => this.#follow(session)).catch(ignore);
    this.#isListening = true;
  }

  /** From now on the browser asks the user, also about the calls that were held. */
  async release(): Promise<void> {
    if (!this.#heartbeat) return;
    clearInterval(this.#heartbeat);
    this.#heartbeat = undefined;
    this.#forgetHeld();
    for (const [session, script] of this.#scripts)
      script
        .then((identifier = '') => session.send('Page.removeScriptToEvaluateOnNewDocument', { identifier }))
        .catch(ignore);
    this.#scripts.clear();
    await this.#order('release');
  }

  /** Those that wait, and those that were ignored since then. */
  async list(since: number): Promise<Prompt[]> {
    // A page that hangs cannot be tested for a dialog, but what it has reported still counts.
    const open = await new Deadline("the browser's prompts", PROBE_PATIENCE_MS).race(this.#modal.find().catch(ignore));
    const reported = this.#reports.flatMap(({ prompt, id, at }) => (id || at >= since ? prompt : []));
    return open ? [{ kind: open, state: 'open' }, ...reported] : reported;
  }

  /** For a reply. An ignored one is told once, also if it came between two calls. */
  async take(): Promise<Prompt[]> {
    const prompts = await this.list(this.#toldAt);
    this.#toldAt = performance.now();
    return prompts;
  }

  /** Throws if input would not reach the page. */
  async checkInput(): Promise<void> {
    const kind = await this.#modal.find();
    if (kind) throw promptIsOpen({ kind, state: 'open' });
  }

  /** Says no to all of them. */
  async dismiss(): Promise<void> {
    this.#reports = [];
    await this.#order('refuse');
    const open = await this.#modal.find();
    if (open) await this.#modal.close(open);
  }

  #forgetHeld(): void {
    this.#reports = this.#reports.filter(({ id }) => !id);
  }

  #follow(session: Session): Promise<void> {
    this.#modal.follow(session);
    let isReplayed = false;
    session.on('Console.messageAdded', ({ message: { text } }) => {
      const report = isReplayed && text.startsWith(PROMPTS_CHANNEL) && text.slice(PROMPTS_CHANNEL.length);
      if (report) attempt(() => this.#receive(JSON.parse(report)));
    });
    session.on('Page.frameNavigated', ({ frame }) => {
      if (frame.parentId) return;
      this.#forgetHeld();
      for (const { prompt } of this.#reports) if (prompt.where !== 'popup') prompt.where = 'earlier';
    });
    // Unlike the Runtime domain, this one does not show to the page. It begins with the messages from before.
    const enabling = session.send('Console.enable').then(() => {
      isReplayed = true;
    });
    if (this.#heartbeat) this.#install(session);
    return enabling;
  }

  #install(session: Session): void {
    const script = { source: `${readAsset('prompts.page.js')}.install()`, runImmediately: true };
    const adding = session.send('Page.addScriptToEvaluateOnNewDocument', script);
    this.#scripts.set(session, adding.then(({ identifier }) => identifier).catch(ignore));
  }

  #receive({ kind, id, isOver, where }: PromptReport): void {
    if (!Object.hasOwn(REQUESTS, kind)) return;
    // One of a kind is enough to tell of, and a page that asks in a loop then takes no memory.
    this.#reports = this.#reports.filter((each) => (isOver ? each.id !== id : each.prompt.kind !== kind));
    if (isOver) return;
    if (!this.#isAgentAtWork) return void this.release();
    const prompt: Prompt = {
      kind,
      state: id ? 'held' : 'ignored',
      where: where && (where === 'popup' ? where : 'frame'),
    };
    this.#reports.push({ prompt, id, at: performance.now() });
    this.page.changes.notify();
  }

  async #order(order: Order): Promise<void> {
    const calls = this.page.frames.all.map(({ world }) => world.call(PROMPTS, 'order', order).catch(ignore));
    await new Deadline('the frames to answer', FRAME_PATIENCE_MS).race(Promise.all(calls));
  }
}

/** For a tab that has been let go of. Its frames follow when their lease ends. */
export async function releasePrompts(session: Session, tabId: string): Promise<void> {
  await new World(session, tabId, true).call(PROMPTS, 'order', 'release');
}

export function describePrompt({ kind, state, where }: Prompt): string {
  const asker = ASKERS[where ?? 'page'];
  const request = `${asker} ${state === 'ignored' ? 'asked' : 'asks'} ${REQUESTS[kind]}`;
  if (kind === 'print' && where === 'earlier') return `${request}, and nothing was printed.`;
  if (kind === 'print')
    return `${request}, and nothing was printed. The step {action: pdf} saves ${where === 'popup' ? 'it, in its tab' : 'the whole page'}.`;
  if (state === 'ignored') return `${request}, and none was opened. If that is wanted, ${HAND_OVER}.`;
  const effect = state === 'open' ? ', and takes no input meanwhile' : ', and waits';
  const reload = kind === 'application' ? ', which may load the page anew' : '';
  return `${request}${effect}. ${DISMISS}${reload}, or ${HAND_OVER}: only they can say yes.`;
}

export function promptIsOpen(prompt: Prompt): CometError {
  return new CometError('PROMPT_OPEN', describePrompt(prompt));
}
