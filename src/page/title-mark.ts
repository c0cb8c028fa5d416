import { readAsset } from '../base/assets.ts';
import { ignore } from '../base/errors.ts';
import type { Session } from '../cdp/session.ts';
import type { Page } from './page.ts';
import type { Script } from './script.ts';
import { markFor } from './title-text.ts';
import { World } from './world.ts';

const TITLE: Script<{ markTitle(mark: string): void }> = { bundle: 'title' };

/** For as long as the tab stays attached, its title tells people whose it is. */
export async function markTitle(page: Page, owner: string): Promise<void> {
  const mark = markFor(owner);
  const source = `${readAsset('title.page.js')}.markTitle(${JSON.stringify(mark)})`;
  page.session.on('Page.frameNavigated', ({ type }) => {
    if (type === 'BackForwardCacheRestore') page.world.call(TITLE, 'markTitle', mark).catch(ignore);
  });
  const script = { source, worldName: 'comet-bridge', runImmediately: true };
  await page.session.send('Page.addScriptToEvaluateOnNewDocument', script);
}

export async function whileUnmarked<T>(page: Page, owner: string, job: () => Promise<T>): Promise<T> {
  await page.world.call(TITLE, 'markTitle', '');
  return job().finally(() => page.world.call(TITLE, 'markTitle', markFor(owner)).catch(ignore));
}

export function unmarkTitle(session: Session, tabId: string): Promise<void> {
  return new World(session, tabId, true).call(TITLE, 'markTitle', '');
}
