import { Deadline } from '../../base/deadline.ts';
import { CometError } from '../../base/errors.ts';
import { maskByName } from '../../guards/secrets.ts';
import { VISITOR } from '../../logins/visit.ts';
import { Lease } from '../../ownership/lease.ts';
import type { Registry } from '../../ownership/registry.ts';
import { FIRST_URL } from '../../ownership/restored.ts';
import type { Grant, Tab } from '../../ownership/tab.ts';
import { screenshotData } from '../../page/capture.ts';
import { withFrames } from '../../page/screenshot.ts';
import { withoutMark } from '../../page/title-text.ts';
import { checkCapture } from '../../steps/secret-guard.ts';
import type { TabView } from './views.ts';

const TITLES_TIMEOUT_MS = 500;
const CAPTURE_TIMEOUT_MS = 5000;
const JPEG_QUALITY = 55;

/** The capture under way in each tab. Requests share it, so that they do not pile up on a hung tab. */
const capturing = new WeakMap<Tab, Promise<Buffer>>();

/** The agents' tabs. Of a page that is barred to its owner, only the site is told. */
export async function tabViews({ current, tabOwners }: Registry): Promise<(TabView & { owner: string })[]> {
  if (!current || tabOwners.all.length === 0) return [];
  const { browser, sessions } = current;
  const targets =
    (await new Deadline("the tabs' titles", TITLES_TIMEOUT_MS).race(browser.titledTabs())) ?? browser.tabs();
  return tabOwners.all.flatMap(({ id, owner, isLent = false }) => {
    const target = targets.find(({ targetId }) => targetId === id);
    if (!target || owner === VISITOR) return [];
    const isBlank = target.url === FIRST_URL;
    const isBarred = sessions.get(id)?.grant?.policy.refusal(target.url) !== undefined;
    const url = isBarred ? new URL(target.url).origin : maskByName(target.url);
    const title = isBarred || isBlank ? '' : maskByName(withoutMark(target.title));
    return { tabId: id, owner, isLent, title, url: isBlank ? 'about:blank' : url };
  });
}

/** A JPEG of what an agent's tab shows. */
export async function thumbnailOf({ current }: Registry, tabId: string): Promise<Buffer> {
  const tab = current?.sessions.get(tabId);
  if (!tab || tab.record.owner === VISITOR) throw notAnAgents();
  const { grant } = tab;
  if (!grant) throw new CometError('OWNERSHIP', 'The agent has not worked in this tab yet.');
  const capture = capturing.get(tab) ?? captureOf(tab, grant).finally(() => capturing.delete(tab));
  capturing.set(tab, capture);
  const image = await new Deadline('a thumbnail', CAPTURE_TIMEOUT_MS).race(capture);
  if (!image) throw tab.unresponsive();
  return image;
}

export function notAnAgents(): CometError {
  return new CometError('TAB_NOT_FOUND', 'No agent holds that tab.');
}

/** Under the grant that is in force there, so that the user's look changes none of the agent's rules. */
async function captureOf(owned: Tab, grant: Grant): Promise<Buffer> {
  const lease = new Lease(async () => owned, grant, { mode: 'read' });
  try {
    const tab = await lease.moveTo(owned.id);
    if (tab.isWithUser) throw new CometError('TAB_BUSY', 'The user has the tab, and what they type there is theirs.');
    return await tab.look(async (page) => {
      // At full size: to scale it, the browser would resize the page under an agent's click.
      const capture = async (): Promise<Buffer> =>
        Buffer.from(await screenshotData(page, { format: 'jpeg', quality: JPEG_QUALITY }), 'base64');
      // While its form is held, a page answers no call. The browser can still picture it, but not search it for secrets.
      if (tab.writes.isHolding && page.isLoading(tab.id)) {
        if (!tab.secrets.knowsStored) return capture();
        throw new CometError('NOT_ACTIONABLE', 'While its form is held, the page cannot be searched for secrets.');
      }
      await checkCapture(tab);
      const image = await withFrames(page, capture);
      // Checked again, since the agent may have typed a secret during the capture.
      await checkCapture(tab);
      return image;
    });
  } finally {
    lease.release();
  }
}
