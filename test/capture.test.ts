import assert from 'node:assert/strict';
import { test } from 'node:test';
import { screenshotData } from '../src/page/capture.ts';
import { setUpBrowsing } from './support/browsing.ts';

const { rig, open } = setUpBrowsing();

test('a capture ends when another page comes, and the next one succeeds', async () => {
  await open('Any page');
  const hang = rig.pages.hang();
  const session = await rig.user.connection.attach(await rig.user.open(rig.pages.serve('First')));
  await session.send('Page.enable');
  const page = { session, isMac: false };

  // A page that hangs draws nothing, so its capture is still under way when the next one comes.
  await session.send('Runtime.evaluate', { expression: hang.script });
  await hang.began;
  const loaded = new Promise((resolve) => session.on('Page.loadEventFired', resolve));
  const refused = assert.rejects(screenshotData(page, {}), { code: 'FRAME_GONE' });
  await session.send('Page.navigate', { url: rig.pages.otherSite(rig.pages.serve('Second'), 'localhost') });
  await Promise.all([refused, loaded]);
  assert.match(await screenshotData(page, {}), /^iVBOR/);
});
