import assert from 'node:assert/strict';
import type { Rig } from '../scripts/rig/rig.ts';
import type { BrowserInfo } from '../src/browser/browser.ts';

/** Has the bridge start its browser. Without a window the figures would not be a user's. */
export async function startBrowser(rig: Rig): Promise<BrowserInfo> {
  const { browser }: { browser: BrowserInfo } = JSON.parse(await rig.comet('session', 'start', '--json'));
  assert.equal(browser.headless, false, 'The benchmark needs a browser with a window: a display, or Xvfb.');
  return browser;
}
