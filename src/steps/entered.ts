import { type CometError, ignore } from '../base/errors.ts';
import { ACT } from '../page/acting/act.ts';
import type { ChangedEntry, Intent } from '../page/acting/act-script.ts';
import type { TabReview } from '../page/acting/entries.ts';
import type { Frame } from '../page/frames.ts';
import type { Page } from '../page/page.ts';
import { actionFailed, quoted, type StepContext } from './context.ts';

const LONGEST_QUOTED = 200;
const HELD_BACK =
  'so the input that could send it was held back. Enter it again, or accept what it reads with an expect step for its value.';

/** Where an input goes. `form` is the place of its form among the frame's; -1 without one. */
export interface Destination {
  frame: Frame;
  form: number;
}

export function maySend(intent: Intent): boolean {
  return intent === 'press' || intent === 'send';
}

/**
 * Throws if a value that an input there could send is no longer what was entered, or may not have reached the application.
 * Another form's values are not sent.
 */
export function checkEntries({ page }: StepContext, { wrong }: TabReview, destination?: Destination): void {
  const isApart = ({ frame, form }: Destination): boolean =>
    frame === destination?.frame && form >= 0 && destination.form >= 0 && form !== destination.form;
  const relevant = wrong.filter((entry) => !isApart(entry));
  if (relevant.length > 0) throw entriesChanged(relevant);
  if (!page.entries.mayExist || !page.work.isOverdue) return;
  page.work.excuse();
  throw actionFailed(
    "The page's worker has not answered an earlier input, and may not have what was entered, so the input that could send it was held back. Read the page. The same step again goes ahead.",
  );
}

/** Nothing in a page shows that a choice or a tick will send its form, so that is known only afterwards. */
export function checkSentEntries({ entries }: Page, since: number): void {
  const sent = entries.sentWrong(since);
  if (sent.length > 0) throw entriesChanged(sent, 'and this input may have sent it. Check what the site has stored.');
}

export function entriesChanged(entries: ChangedEntry[], outcome = HELD_BACK): CometError {
  const short = (text: string): string => text.slice(0, LONGEST_QUOTED);
  const facts = entries.map(
    ({ description, shown, wanted }) =>
      `${description} now reads ${quoted(short(shown))}, not ${quoted(short(wanted))} as entered`,
  );
  return actionFailed(
    `${facts.join('; ')}, ${outcome}`,
    ...entries.flatMap(({ shown, wanted }) => [shown, wanted].map(short)),
  );
}

/**
 * Right before input that asks something of the page, so that a later `expect` can tell its result from an older one.
 * `marked` is a frame that has noted its text already.
 */
export function markAction({ page }: StepContext, frames: Frame[], marked?: Frame): void {
  page.actionAt = performance.now();
  for (const frame of new Set([page.frames.main, ...frames]))
    if (frame !== marked) frame.world.call(ACT, 'rememberText').catch(ignore);
}
