import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { FOUR_PAGES, startBank } from '../../test-sites/bank/index.ts';
import { newBridge } from './bridge.ts';
import { startChromium } from './chromium.ts';
import { serveRemotely, tokenFor } from './remote.ts';

const CLERK = fileURLToPath(new URL('remote-clerk.ts', import.meta.url));

/** The bank, the browser and the bridge are here. The clerk is a process that `enter` puts somewhere else. */
export async function bankJobFromAfar(host: string, enter: string[] = []) {
  const [bank, browser] = await Promise.all([startBank(), startChromium()]);
  const { username, password } = bank.credentials;
  const secret = { COMET_SECRET_BANK: password, COMET_SECRET_BANK_SITES: '127.0.0.1' };
  const bridge = newBridge({ env: { COMET_CDP_URL: browser.httpUrl, ...secret } });
  try {
    const url = await serveRemotely(bridge, {}, ['--host', host]);
    const tokens = {
      clerk: tokenFor(bridge, 'clerk', { secrets: ['BANK'] }),
      other: tokenFor(bridge, 'other'),
      revoked: tokenFor(bridge, 'former'),
    };
    assert.equal((await bridge.cli(['token', 'revoke', 'former'])).code, 0);
    const job = {
      url,
      tokens,
      signInUrl: bank.signInUrl,
      credentials: { username },
      filter: FOUR_PAGES,
      dates: bank.rowsFor(FOUR_PAGES).map(({ date }) => date),
      csv: bank.csvFor(FOUR_PAGES),
      closedUrls: enter.length > 0 ? [bank.url, browser.httpUrl] : [],
    };
    const [program, ...args] = [...enter, process.execPath, '--import', 'tsx', CLERK, JSON.stringify(job)];
    await promisify(execFile)(program, args).catch(({ stderr }) => assert.fail(stderr));
    assert.deepEqual(
      bank.exports.map(({ filter }) => filter),
      [FOUR_PAGES],
    );
  } finally {
    await bridge.close();
    await Promise.all([browser.close(), bank.close()]);
  }
}
