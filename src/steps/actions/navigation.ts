import { Deadline, LONGEST_WAIT_MS } from '../../base/deadline.ts';
import { CometError, ignore } from '../../base/errors.ts';
import { maskByName } from '../../guards/secrets.ts';
import { NEEDS_CREDENTIALS } from '../../page/modal-prompt.ts';
import type { Page } from '../../page/page.ts';
import { describePrompt } from '../../page/prompts.ts';
import { type Action, actionFailed, type Done, type StepContext } from '../context.ts';
import { admitScript } from '../secret-guard.ts';

const TIMEOUT_MS = 30_000;
const RESPONSIVE_MS = 1000;
const DOWNLOAD_LAG_MS = 1000;

export const navigate: Action = {
  timeoutMs: TIMEOUT_MS,
  run: ({ url = '' }, context) =>
    leave(context, async (page) => {
      context.tabs.policy.checkUrl(url);
      if (/^javascript:/i.test(url)) admitScript(context);
      const answer = await context.deadline
        .part('the site to answer')
        .race(page.session.send('Page.navigate', { url }, LONGEST_WAIT_MS));
      return answer && { errorText: answer.errorText, isOver: !answer.loaderId };
    }),
};

export const reload: Action = {
  timeoutMs: TIMEOUT_MS,
  run: (_step, context) => leave(context, (page) => page.session.send('Page.reload')),
};

export const back: Action = history(-1);
export const forward: Action = history(1);

function history(way: -1 | 1): Action {
  return {
    timeoutMs: TIMEOUT_MS,
    async run(_step, context): Promise<Done> {
      const { entries, currentIndex } = await context.page.session.send('Page.getNavigationHistory');
      const entry = entries[currentIndex + way];
      if (!entry || entry.url.startsWith('about:blank'))
        throw actionFailed(`There is no page to go ${way < 0 ? 'back' : 'forward'} to.`);
      context.tabs.policy.checkUrl(entry.url);
      return leave(context, (page) => page.session.send('Page.navigateToHistoryEntry', { entryId: entry.id }));
    },
  };
}

type Start = (page: Page) => Promise<{ errorText?: string; isOver?: boolean } | undefined> | Promise<void>;

/** Starts a navigation, and waits until the new document has been parsed. */
async function leave(context: StepContext, start: Start): Promise<Done> {
  const { page, tab } = context;
  await freeFromLoop(page);
  const [requestsBefore, downloadsBefore] = [page.traffic.recent.at(-1)?.number ?? 0, tab.downloads.all.length];
  let hasMoved = false;
  const moved = (frameId: string): void => {
    hasMoved ||= frameId === page.id;
    // For a page that comes back from the cache, this is the last event.
    page.changes.notify();
  };
  const listeners = [
    page.session.on('Page.frameNavigated', ({ frame }) => moved(frame.id)),
    page.session.on('Page.navigatedWithinDocument', ({ frameId }) => moved(frameId)),
  ];
  try {
    const { errorText, isOver } = (await start(context.act())) ?? {};
    const isDownload = (): boolean => tab.downloads.all.length > downloadsBefore;
    if (errorText && errorText !== 'net::ERR_HTTP_RESPONSE_CODE_FAILURE') {
      tab.throwIfRefused();
      const mayDownload = errorText === 'net::ERR_ABORTED';
      if (
        mayDownload &&
        (await page.changes.until(isDownload, context.deadline.part('a download to begin', DOWNLOAD_LAG_MS)))
      )
        return { summary: 'began a download' };
      if (errorText === NEEDS_CREDENTIALS) {
        await page.changes.until(() => hasMoved, context.deadline.part("the browser's error page", RESPONSIVE_MS));
        throw new CometError('NAVIGATION_FAILED', describePrompt({ kind: 'credentials', state: 'open' }));
      }
      throw failed(errorText);
    }
    const arrived = (): boolean => {
      tab.throwIfRefused();
      return page.closed.aborted || ((hasMoved || isOver === true) && !page.isLoading(page.id));
    };
    const isParsed = await page.changes.until(arrived, context.deadline.part('the page to load'));
    page.closed.throwIfAborted();
    if (!isParsed && !hasMoved) {
      await page.session.send('Page.stopLoading');
      throw failed(`no response within ${context.timeoutMs} ms`);
    }

    const request = page.traffic.recent.findLast(
      ({ type, sent, number }) => type === 'Document' && sent.frameId === page.id && number > requestsBefore,
    );
    const status = request?.status ?? 200;
    if (request?.state === 'failed' && status < 400) throw failed(request.failure ?? '');
    return {
      httpStatus: status,
      summary: `to ${maskByName(page.url)}${status >= 400 ? `, which replied with HTTP ${status}` : ''}${isParsed ? '' : ', still loading'}`,
    };
  } finally {
    for (const off of listeners) off();
  }
}

/** A page in an endless loop cannot even be left. */
async function freeFromLoop(page: Page): Promise<void> {
  if (page.isLoading(page.id) || page.dialog) return;
  // The page's main thread answers this, and needs no script of ours to do so.
  const answered = page.session
    .send('Page.getFrameTree')
    .catch(ignore)
    .then(() => true);
  if (!(await new Deadline('the page to answer', RESPONSIVE_MS).race(answered)))
    await page.session.send('Runtime.terminateExecution').catch(ignore);
}

function failed(why: string): CometError {
  return new CometError('NAVIGATION_FAILED', `The page did not load (${why}). Check the address and the network.`);
}

/** Sends an input, and fails unless the tab or one of its frames then goes somewhere. */
export async function withNavigation(context: StepContext, input: () => Promise<Done>): Promise<Done> {
  const { page, tab } = context;
  const before = page.frames.all.map((frame) => ({ frame, documentId: frame.documentId, url: frame.url }));
  const done = await input();
  const hasMoved = (): boolean =>
    before.some(({ frame, documentId, url }) => frame.documentId !== documentId || frame.url !== url);
  context.startOver();
  // A popup's last step may close it.
  const moved = await context
    .untilLoaded('the navigation that was recorded', hasMoved)
    .catch((error) => !tab.isOpen || Promise.reject(error));
  if (!moved) throw new CometError('EXPECT_FAILED', 'The page got the input, but did not go on to another page.');
  return done;
}
