import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { after, afterEach, beforeEach, test } from 'node:test';
import { SecretText } from '../src/steps/secret-text.ts';
import { parseStep, parseSteps } from '../src/steps/step.ts';
import { startBank } from '../test-sites/bank/index.ts';
import { click, failed, fill, setUpBrowsing, succeeded } from './support/browsing.ts';
import { assertNoLeak } from './support/leaks.ts';

const bank = await startBank({ latencyMs: 0, oneTimeCodes: true });
after(() => bank.close());
const { rig, call, cli, act, tryAct, read, open } = setUpBrowsing();

const [PASSWORD, CARD] = [bank.credentials.password, '4111222233334444'];
const SPACED = ' two "ends" ';
const FORM = '<title>Form</title><input aria-label="Key" id="key"><input aria-label="Other" id="other">';
const secret = fill('#key', '{{ secret.PASSWORD }}');
const script = { action: 'evaluate', value: '1 + 1' };
const replies: string[] = [];

const variables = {
  COMET_SECRET_PASSWORD: PASSWORD,
  COMET_SECRET_PASSWORD_SITES: 'https://bank.example/sign-in, 127.0.0.1',
  COMET_SECRET_CODE: `otpauth://totp/Bank?secret=${bank.totpSecret}`,
  COMET_SECRET_CODE_SITES: '127.0.0.1',
  COMET_SECRET_CARD: `${CARD}\r`,
  COMET_SECRET_CARD_SITES: '127.0.0.1',
  COMET_SECRET_SPACED: SPACED,
  COMET_SECRET_SPACED_SITES: 'localhost',
  COMET_SECRET_UNBOUND: 'goes nowhere',
};

/** Only the daemon has the variables. */
async function restartDaemon() {
  await rig.client.close();
  await cli(['daemon', 'stop']);
  await cli(['session', 'status'], { env: variables });
  const client = await rig.bridge.mcp();
  rig.client = {
    ...client,
    async call(...args) {
      const reply = await client.call(...args);
      replies.push(reply.text);
      return reply;
    },
  };
}

beforeEach(() => (replies.length === 0 ? restartDaemon() : undefined));
afterEach(
  () => replies.length > 0 && assertNoLeak([PASSWORD, CARD, SPACED, bank.totpSecret], rig.bridge.home, replies),
);

test('an agent signs in with a password and a one-time code that it never sees', async () => {
  await open(bank.signInUrl);
  await act(
    fill('textbox "Username"', bank.credentials.username),
    fill('label=Password', '{{secret.password}}'),
    click('button "Sign in"'),
    fill('textbox "One-time code"', '{{ totp.CODE }}'),
    click('button "Verify"'),
    { action: 'wait', target: 'table' },
  );
  assert.deepEqual(bank.signIns, [{ username: bank.credentials.username, session: 1 }]);
  const [, request] = /#(\d+) POST \S+\/api\/sign-in/.exec(succeeded(await call('comet_inspect'))) ?? [];
  assert.match(succeeded(await call('comet_inspect', { request })), /treasury.*\[masked\]/);
});

test('the frame that receives a secret is what is judged, not the page around it', async () => {
  const { pages } = rig;
  const inner = pages.serve(FORM);
  await open(`<iframe src="${pages.otherSite(inner)}"></iframe>`);
  failed(await tryAct(secret), 'FORBIDDEN', /bound to bank.example, 127.0.0.1, and the field is in http:\/\/localhost/);
  failed(await tryAct(click('#key'), { action: 'type', value: secret.value }), 'FORBIDDEN', /bound to/);
  assert.doesNotMatch(await read(), /"Key" e\d+ =/);

  await open(`<iframe sandbox="allow-scripts" src="${inner}"></iframe>`);
  failed(await tryAct(secret), 'FORBIDDEN', /a frame of no site/);

  await open(pages.otherSite(pages.serve(`${FORM}<script>origin = '${pages.origin}'</script>`)));
  failed(await tryAct(secret), 'FORBIDDEN', /localhost/);

  await open(pages.otherSite(pages.serve(`<iframe src="${inner}"></iframe>`)));
  await act(secret);
  assert.match(await read(), /"Key" e\d+ = "\*+"/);
});

test('typing stops when the focus moves into another frame', async () => {
  const inner = rig.pages.otherSite(rig.pages.serve(FORM));
  await open(`<input id="pin" oninput="frames[0].focus()"><iframe src="${inner}"></iframe>`);
  failed(
    await tryAct({ action: 'type', target: '#pin', value: secret.value }),
    'ACTION_FAILED',
    /no more of the secret/,
  );
});

test('a value arrives whole: with text around it, with spaces at its ends, formatted, or spread over boxes', async () => {
  const plain = await open(rig.pages.otherSite(rig.pages.serve(FORM)));
  await act(fill('#key', 'a{{ secret.SPACED }}b'));
  assert.equal(await plain.run('key.value'), `a${SPACED}b`);

  const boxes = '<input maxlength="1" oninput="this.nextElementSibling?.focus()">'.repeat(6);
  const format = `this.value = this.value.replace(/\\D/g, '').replace(/(.{4})(?=.)/g, '$1 '); echo.innerText = this.value`;
  const page = await open(`<input id="card" oninput="${format}"><p id="echo"></p><div>${boxes}</div>`);
  const codes = [bank.oneTimeCode()];
  await act(fill('#card', '{{ secret.CARD }}'), {
    action: 'type',
    target: 'div input:first-child',
    value: '{{ totp.CODE }}',
  });
  const code = await page.run(`[...document.querySelectorAll('div input')].map((box) => box.value).join('')`);
  assert.ok([...codes, bank.oneTimeCode()].includes(code));
  assert.equal(await page.run('card.value'), '4111 2222 3333 4444');
  assert.doesNotMatch(await read(), /2222|= "\d"/);
});

test('a page that echoes a secret shows it to nobody, also after a restart of the daemon', async () => {
  const echo = `const v = this.value; out.innerText = v; document.title = v; console.log(v);
    history.replaceState(0, '', '?q=' + encodeURIComponent(v)); fetch('/', { method: 'POST', body: btoa(v) })`;
  await open(`<input id="key" oninput="${echo}"><table><tr><th>Said<tr><td id="out"></table><h1>Logo</h1>`);
  const pictures = () => readdirSync(rig.bridge.home, { recursive: true }).filter((name) => /\.png$/.test(`${name}`));
  const before = pictures();
  assert.match(await act(secret), /\[masked\]/);
  for (const isRestarted of [false, true]) {
    if (isRestarted) await restartDaemon();
    for (const format of ['tree', 'text', 'markdown']) assert.match(await read({ format }), /masked/);
    assert.match(await act({ action: 'extract' }), /\[masked\]/);
    failed(await tryAct({ action: 'expect', target: '#out', text: 'Hello', timeout: 0 }), 'EXPECT_FAILED');
    succeeded(await call('comet_inspect'));
    assert.match(succeeded(await call('comet_tabs', { action: 'list' })), /\[masked\]/);
    replies.push((await cli(['read', '--json'])).stdout);
    failed(await call('comet_screenshot'), 'FORBIDDEN', /shows a stored secret/);
    for (const action of ['screenshot', 'pdf']) failed(await tryAct({ action }), 'FORBIDDEN', /shows a stored secret/);
    failed(await tryAct(script), 'FORBIDDEN', /A secret was typed/);
  }
  assert.deepEqual(pictures(), before, 'no failure was pictured for the journal');
  assert.equal((await call('comet_screenshot', { target: 'h1' })).images.length, 1);
});

test('a secret cannot be copied out of its field, nor searched for by a selector', async () => {
  const page = await open(`<input id="key" oninput="this.setAttribute('value', this.value)"><input id="other">`);
  const press = (target, value) => ({ action: 'press', target, value });
  const copy = [press('#key', 'ControlOrMeta+a'), press('#key', 'ControlOrMeta+c'), press('#other', 'ControlOrMeta+v')];
  await act(fill('#key', 'plain'), ...copy);
  assert.equal(await page.run('other.value'), 'plain');
  await act(secret, ...copy);
  assert.doesNotMatch(await page.run('other.value'), /Tide/);
  failed(await tryAct({ action: 'expect', target: '[value^="T"]' }), 'FORBIDDEN', /may not search/);
  failed(await call('comet_read_page', { selector: 'xpath=//input[contains(@value, "T")]' }), 'FORBIDDEN');
  assert.equal((await call('comet_screenshot')).images.length, 1);
});

test('evaluate and a secret never meet in one document, in either order', async () => {
  const page = await open(FORM);
  failed(await tryAct(script, secret), 'FORBIDDEN', /evaluate has run/);
  assert.equal(await page.run('key.value'), '');
  await act({ action: 'reload' }, secret);
  failed(await tryAct(script), 'FORBIDDEN', /A secret was typed/);

  await act({ action: 'navigate', url: rig.pages.serve('Next') }, script);
  // The browser either kept the document, or loads it anew without the value.
  const back = await tryAct({ action: 'back' }, script);
  if (back.isError) failed(back, 'FORBIDDEN');
  else assert.equal(await page.run('key.value'), '');
});

test('nor do they meet through a frame or a popup', async () => {
  const form = rig.pages.serve(FORM);
  await open(`<iframe src="${form}"></iframe>`);
  failed(await tryAct(secret, script), 'FORBIDDEN', /A secret was typed/);

  await open(`<button onclick="window.open('${form}')">Open</button>`);
  const toPopup = [click('button "Open"'), { action: 'tab', value: 'popup' }];
  failed(await tryAct(script, ...toPopup, secret), 'FORBIDDEN', /evaluate has run/);
});

test('a batch with a secret that cannot be typed is refused before its first step', async () => {
  const page = await open(FORM);
  const refused = async (step, pattern) => {
    const { isError, text } = await tryAct(fill('#other', 'ran'), step);
    assert.ok(isError);
    assert.match(text, pattern);
  };
  await refused(fill('#key', '{{ secret.NOPE }}'), /no secret NOPE.*comet secret set NOPE.*Known: .*PASSWORD/);
  await refused(fill('#key', '{{ secret.UNBOUND }}'), /COMET_SECRET_UNBOUND_SITES/);
  await refused(fill('#key', '{{ secret.CODE }}'), /never typed. Write {{ totp.CODE }}/);
  await refused(fill('#key', '{{ totp.PASSWORD }}'), /neither a base32 key/);
  await refused(fill('#key', '{{ secrets.PASSWORD }}'), /Step 2: A secret is written/);
  await refused({ action: 'navigate', url: `${page.url}?${secret.value}` }, /Step 2: .* not the url of navigate/);
  await refused({ action: 'evaluate', value: secret.value }, /not the value of evaluate/);
  await refused(fill(`text=${secret.value}`, 'x'), /not the target of fill/);
  assert.equal(await page.run('other.value'), '');
});

test("a caller's own variables work, and cannot bind the daemon's value to another site", async () => {
  const page = await open(rig.pages.otherSite(rig.pages.serve(FORM)));
  const words = ['act', 'fill', '#key', secret.value];
  const rebound = await cli(words, { env: { COMET_SECRET_PASSWORD_SITES: 'localhost' } });
  assert.equal(rebound.code, 3, rebound.stderr);
  const own = await cli(words, {
    env: { COMET_SECRET_PASSWORD: 'my very own', COMET_SECRET_PASSWORD_SITES: 'localhost' },
  });
  assert.equal(await page.run('key.value'), 'my very own');
  assertNoLeak(['my very own'], rig.bridge.home, [own.stdout, own.stderr]);
});

test('taken literally, only a SecretText names a secret', () => {
  const named = new SecretText(['{{ secret.TEXT }}', { kind: 'totp', name: 'CODE' }]);
  const [text, typed] = parseSteps([secret, { ...secret, value: named }], { isLiteral: true });
  assert.deepEqual([text.value, text.secret], [secret.value, undefined]);
  assert.deepEqual(typed.secret?.refs, [{ kind: 'totp', name: 'CODE' }]);
  assert.equal(parseStep({ action: 'press', value: new SecretText(['Enter']) }).value, 'Enter');
  assert.throws(() => parseStep({ action: 'navigate', url: named }, { isLiteral: true }), /not the url of navigate/);
});
