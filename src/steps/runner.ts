import { CometError, hasCode, ignore, toCometError } from '../base/errors.ts';
import { unlessAborted } from '../base/wait.ts';
import type { FileRoot } from '../guards/file-root.ts';
import type { Lease } from '../ownership/lease.ts';
import type { OwnedTabs } from '../ownership/owned-tabs.ts';
import type { Tab } from '../ownership/tab.ts';
import type { Receipt, Receipts } from '../ownership/writes/receipts.ts';
import type { TabWrites } from '../ownership/writes/tab-writes.ts';
import type { Drawn } from '../page/idle.ts';
import { READING } from '../page/reading/reading-script.ts';
import { WATCH } from '../page/watch-script.ts';
import { ACTIONS } from './actions/index.ts';
import { type Done, quoted } from './context.ts';
import type { EffectsCollector } from './effects.ts';
import { checkSentEntries } from './entered.ts';
import { StepFailure } from './failure.ts';
import type { Recorded } from './recorded.ts';
import { kindOf, RunningStep } from './run-step.ts';
import type { ActionName, Step } from './step.ts';

export interface StepResult extends Omit<Done, 'tabId' | 'shown'> {
  action: ActionName;
  as?: string;
  writes?: Receipt[];
}

export interface StepEnd {
  result: StepResult;
  /** The summary without what a field shows, which could be a password. */
  brief: string;
  /** Set where the step is to be fit for a playbook. */
  recorded?: Recorded;
}

export interface StepScope {
  tabs: OwnedTabs;
  files: FileRoot;
  lease: Lease;
  effects: EffectsCollector;
  signal: AbortSignal;
  /** Whether to work out how a playbook could replay each step. */
  isRecorded?: boolean;
  /** No step follows these, and a reply tells their caller what the page still loads. */
  endsInReply?: boolean;
  /** Called as a step begins, which sends nothing until this has resolved. Gives the function that gets the step's end. */
  onStep?(step: Step, tab: Tab, receipts: Receipts): Promise<(end: StepEnd) => void>;
  onRunning?(running: RunningStep): void;
}

/** How long what an input sets off is waited for. The next step must find it done; a reply only reports it. */
const SETTLE_MS = { beforeStep: 15_000, beforeReply: 1000 };
const WAITS_BY_ITSELF: ActionName[] = ['wait', 'dialog', 'tab'];
const CHOICES: ActionName[] = ['click', 'select', 'check', 'uncheck', 'fill'];
const OUTRANK_REFUSAL = ['STOPPED', 'OWNERSHIP', 'BROWSER_LOST', 'WRITE_REFUSED'];

/**
 * Runs the first of `steps`, with those `dialog` steps after it that answer its dialogs, and waits for the page to react.
 * Gives a result for each step that it has run, or throws a `StepFailure`.
 */
export async function runStep(steps: Step[], scope: StepScope): Promise<StepResult[]> {
  const { tabs, lease, effects, signal } = scope;
  const { writes } = lease.tab;
  const started: { running: RunningStep; intent?: Promise<(end: StepEnd) => void> }[] = [];
  const start = async (step: Step): Promise<RunningStep> => {
    const { beginsWithReady } = ACTIONS[step.action];
    const receipts = writes.beginStep(kindOf(step));
    const intent = scope.onStep?.(step, lease.tab, receipts);
    if (!beginsWithReady || signal.aborted) await intent;
    signal.throwIfAborted();
    const running = new RunningStep(step, lease.tab, scope, signal, beginsWithReady ? intent : undefined);
    if (started.push({ running, intent }) === 1) scope.onRunning?.(running);
    return running;
  };

  const take = async (): Promise<StepResult[]> => {
    const startedAt = performance.now();
    const running = await start(steps[0] as Step);
    const all = await withAnswers(running, steps, start);
    const onEnds = await Promise.all(started.map(({ intent }) => intent));
    const [{ tab }, { tabId }, next] = [lease, all[0] as Done, steps[started.length]];
    const isLast = !next && scope.endsInReply;
    const waitsByItself = next && WAITS_BY_ITSELF.includes(next.action);
    const patienceMs = isLast ? SETTLE_MS.beforeReply : waitsByItself ? 0 : SETTLE_MS.beforeStep;
    const settle = async (drawn?: Promise<Drawn>): Promise<void> => {
      if (tabId) effects.moveTo(await lease.moveTo(tabId));
      if (!running.hasActed && !tabId) return;
      const settling = effects.settle(startedAt, patienceMs, drawn);
      await unlessAborted(settling, signal).catch((error) => next && Promise.reject(error));
    };
    // The step has run even if this fails, unless a write of it never left.
    let settled = settle(all.length > 1 ? undefined : running.drawn);
    await settled.catch(ignore);
    while (await awaitWrites(tab, startedAt, scope)) {
      settled = settle();
      await settled.catch(ignore);
    }
    if (tab.isOpen && mayChoose(running.step)) checkSentEntries(tab.page, startedAt);

    const results = started.map(({ running: { step, recorded } }, index) => {
      const end = endOf(step, all[index] as Done);
      onEnds[index]?.({ ...end, recorded });
      return end.result;
    });
    await settled;
    lease.tab.throwIfRefused();
    if (hasCode(lease.tab.closed.reason, 'OWNERSHIP')) throw lease.tab.closed.reason;
    return results;
  };

  const stopPreloading = preloadScripts(lease.tab);
  try {
    await tabs.pause.over(signal);
    await writes.decided(signal);
    signal.throwIfAborted();
    const results = await lease.tab.withInput(take);
    writes.endStep(false);
    return results;
  } catch (thrown) {
    // A write that never left is the cause of whatever went wrong after it.
    const error = (!hasCode(thrown, ...OUTRANK_REFUSAL) && writes.takeRefusal()) || thrown;
    writes.endStep(true);
    // A failure is recorded in the step's own entry, which may not be there yet.
    const cause = await Promise.all(started.map(({ intent }) => intent)).then(
      () => error,
      (unrecorded) => unrecorded,
    );
    const acted = started.some(({ running }) => running.hasActed);
    throw Object.assign(new StepFailure(withUnsent(toCometError(cause), writes), acted), { cause });
  } finally {
    stopPreloading();
  }
}

/** Other keys may be putting a changed value right, one after another. */
function mayChoose({ action, value = '' }: Step): boolean {
  return CHOICES.includes(action) || (action === 'press' && /^(space| )$/i.test(value));
}

/** A step's end needs these in a page that the step has led to, so they are sent while that loads. */
function preloadScripts(tab: Tab): () => void {
  if (tab.closed.aborted) return ignore;
  const { session, frames } = tab.page;
  return session.on('Page.frameNavigated', ({ frame }) => {
    if (!frame.parentId) for (const script of [WATCH, READING]) frames.main.world.preload(script);
  });
}

/** Says of a step that was cut off during a hold, as by a stop, what it has not sent. */
function withUnsent(error: CometError, { unsent, receipts }: TabWrites): CometError {
  if (unsent.size === 0 || error.code === 'WRITE_REFUSED') return error;
  const names = [...unsent].map(({ name }) => `${name} was held, and not sent.`).join(' ');
  return new CometError(error.code, `${names} ${error.message}`, {
    ...error.details,
    wasHeld: receipts.list.length === 0,
  });
}

/** Waits until the writes that a step has set off have left, and throws if one has not. Tells whether one was held. */
async function awaitWrites(tab: Tab, since: number, { tabs, signal }: StepScope): Promise<boolean> {
  if (!tab.guard.writes.isOn) return false;
  if (tab.isOpen && !signal.aborted)
    await Promise.all([tabs.popupsSince([tab], since), tab.guard.writes.caughtUp(since)]);
  const { isHolding } = tab.writes;
  await tab.writes.decided(signal);
  return isHolding;
}

/** The step's result, and then those of the steps that have answered its dialogs. */
async function withAnswers(
  running: RunningStep,
  steps: Step[],
  start: (step: Step) => Promise<RunningStep>,
): Promise<Done[]> {
  const answers: Done[] = [];
  for (;;) {
    const done = await running.outcome();
    if (done !== 'dialog') return [done, ...answers];
    const following = steps[1 + answers.length];
    if (following?.action !== 'dialog' || !running.hasActed) return [running.leaveAtDialog(), ...answers];
    answers.push((await (await start(following)).outcome()) as Done);
  }
}

function endOf({ action, as }: Step, { tabId: _tabId, shown, ...done }: Done): StepEnd {
  const summary = shown === undefined ? done.summary : `${done.summary}, which now reads ${quoted(shown)}`;
  return { result: { action, as, ...done, summary }, brief: done.summary };
}
