import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { text as textOf } from 'node:stream/consumers';
import { test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { holdsText } from '../src/steps/holds-text.ts';
import { click, failed, setUpBrowsing, succeeded } from './support/browsing.ts';

const { rig, act, tryAct, open } = setUpBrowsing({}, { keepsTab: true });

const expectText = (text: string, more = {}) => ({ action: 'expect', text, ...more });
const NOW = { timeout: 0 };

/** Answers with each status in turn. */
const answering = (...statuses: number[]) =>
  rig.pages.serve((_, response) => response.writeHead(statuses.shift() ?? 500).end());
const paying = (
  url: string,
  alongside = '',
) => `<button id=pay>Pay</button><p id=good role=status></p><p id=bad></p>Balance 100.00<script>
  pay.onclick = async () => {
    ${alongside};
    const send = () => fetch('${url}', { method: 'POST' });
    let response = await send();
    if (response.status === 401) response = await send();
    if (response.ok) good.textContent = 'Payment sent';
    else bad.textContent = 'Declined';
  };
</script>`;

test('an old success does not pass for a request that was refused', async () => {
  await open(paying(answering(200, 402, 402, 200), 'await new Promise((resolve) => setTimeout(resolve, 300))'));
  await act(click('#pay'), expectText('Payment sent'));
  failed(await tryAct(click('#pay'), expectText('Payment sent', { timeout: 1500 })), 'EXPECT_FAILED', /HTTP 402/);
  failed(await tryAct({ action: 'expect', target: '#good', ...NOW }), 'EXPECT_FAILED', /HTTP 402/);
  await act(expectText('Declined'), expectText('Balance 100.00'), { action: 'expect', target: '#pay' });
  await act(click('#pay'), expectText('Declined'), { action: 'wait' });
  await act(click('#pay'), expectText('Payment sent'));
});

test('an old success does not pass beside a new failure that no request tells of', async () => {
  await open(`<h1>Transfer</h1><button>Pay</button><p id=good></p><p id=bad></p><script>
    let count = 0;
    onclick = () => ++count < 3 ? good.textContent = 'Payment sent, 0 failed' : bad.textContent = 'Insufficient funds';
  </script>`);
  await act(click('button'), expectText('Payment sent'), click('button'), expectText('Payment sent'));
  failed(await tryAct(click('button'), expectText('Payment sent', NOW)), 'EXPECT_FAILED', /"Insufficient"/);
  await act(expectText('Transfer'), expectText('Insufficient funds'));
});

test('an old success in any language does not pass for a refusal of any form', async () => {
  const json = { 'content-type': 'application/json' };
  const api = rig.pages.serve(async (request, response) => {
    const { status = 200, body = {} } = JSON.parse(await textOf(request));
    response.writeHead(status, json).end(JSON.stringify(body));
  });
  const { run } =
    await open(`<h1>Konto</h1><button>Zahlen</button><p id=good style="opacity: 0">Gebucht</p><p id=bad></p><script>
    post = (wish) => fetch('${api}', { method: 'POST', body: JSON.stringify(wish) }).then((response) => response.json());
    onclick = () => { good.style.opacity = 1; pay(); };
  </script>`);
  const pay = async (code: string, ...checks: object[]) => {
    await run(`bad.textContent = ''; pay = () => { ${code} }`);
    return tryAct(click('button'), { action: 'pause', value: 0 }, ...checks);
  };
  const booked = expectText('Gebucht', NOW);
  for (const body of [
    { ok: true, error: null },
    { errors: [], item: { status: 'failed' } },
  ])
    succeeded(await pay(`post(${JSON.stringify({ body })})`, booked));
  const refusals = {
    'post({ status: 402 }).then(() => post({}))': /HTTP 402/,
    'post({ body: { success: false } })': /answered with an error/,
    'post({ body: { errors: [{ message: 1 }] } })': /answered with an error/,
    "bad.className = 'alert-danger'; bad.textContent = 'Abgelehnt'": /"Abgelehnt"/,
    "bad.insertAdjacentHTML('afterend', '<p id=formError>Storniert')": /"Storniert"/,
    "bad.className = ''; bad.role = 'alert'; bad.style.color = '#c00'; bad.textContent = 'Gesperrt'": /"Gesperrt"/,
  };
  for (const [code, why] of Object.entries(refusals)) failed(await pay(code, booked), 'EXPECT_FAILED', why);
  failed(await tryAct({ action: 'expect', target: '#good', value: 'Gebucht', ...NOW }), 'EXPECT_FAILED');
  await act(expectText('Konto'), expectText('Gesperrt'));
});

test('the same success passes again, beside a renewed token and failed analytics', async () => {
  const analytics = `fetch('${rig.pages.otherSite(answering())}', { method: 'POST' }).catch(() => {}); fetch('/missing');
    fetch('/api/metrics', { method: 'POST' })`;
  await open(paying(answering(200, 200, 401, 200), analytics));
  for (let round = 0; round < 3; round++) await act(click('#pay'), expectText('Payment sent'));
});

test('expect sees what a person sees, or can scroll to', async () => {
  const hidden = [
    'opacity: 0',
    'position: absolute; left: -9999px',
    'position: fixed; bottom: -200px',
    'position: fixed; top: 0; right: 0; transform: translateX(110%)',
    'transform: scale(0)',
    'font-size: 0',
    'clip-path: inset(50%)',
    'clip-path: circle(0)',
    'height: 0; overflow: hidden',
    'color: transparent',
    'filter: opacity(0)',
  ];
  const seen = [
    'opacity: 0.4',
    'margin-top: 3000px',
    'clip-path: inset(1px)',
    'display: contents',
    'width: 40px; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; text-indent: 50px',
  ];
  const toasts = (styles: string[], name: string) =>
    styles
      .map((style, index) => `<div id=${name}${index} style="${style}"><b>${name} ${index} toast</b></div>`)
      .join('');
  await open(`${toasts(hidden, 'hidden')}${toasts(seen, 'seen')}
    <div style="height: 40px; overflow: auto"><p style="margin-top: 500px">Far down a list</div>
    <div style="height: 40px; overflow: hidden"><p style="position: fixed; top: 0">Escaped</div>`);
  for (const [index, style] of hidden.entries()) {
    assert.ok((await tryAct(expectText(`hidden ${index} toast`, NOW))).isError, style);
    assert.ok((await tryAct({ action: 'expect', target: `#hidden${index} b`, ...NOW })).isError, style);
  }
  await act(
    expectText('hidden 0 toast', { gone: true }),
    ...seen.flatMap((_, index) => [expectText(`seen ${index} toast`), { action: 'expect', target: `#seen${index}` }]),
    expectText('Far down a list'),
    expectText('Escaped'),
  );
});

test('a number is not found inside another', async () => {
  await open('<p>Balance 112.50<p>Fee -12.50<p>Total <b>7</b>.25');
  failed(await tryAct(expectText('12.50', NOW)), 'EXPECT_FAILED');
  await act(expectText('112.50'), expectText('-12.50'), expectText('Total 7.25'));

  for (const shown of ['112.50', '-12.50', '−$12.50', '-CHF 12.50', '1,012.50', '12.505', '12.50-', '0.12.50'])
    assert.ok(!holdsText(shown, '12.50'), shown);
  for (const shown of ['$12.50', 'paid 12.50.', 'rent - 12.50', '112.50 or 12.50', '12.50, due', 'eur12.50'])
    assert.ok(holdsText(shown, '12.50'), shown);
  for (const shown of ['(12.50)', 'Rent|($12.50)|', 'Balance: (12.50)']) assert.ok(!holdsText(shown, '12.50'), shown);
  assert.ok(holdsText('Payment sent (12.50)', '12.50') && holdsText('|(12.50)|', '(12.50)'));
  assert.ok(!holdsText('invoice 123', 'invoice 12'));
  assert.ok(holdsText('inv-12 paid', '12'));
  assert.ok(!holdsText('Unpaid', 'paid') && holdsText('Begun, paid in full', 'paid'));
});

test('a wait that the computer sleeps through looks again before it blames the page', {
  skip: process.platform === 'win32' && 'needs SIGSTOP',
}, async () => {
  const server = new EventEmitter();
  const asked = once(server, 'request');
  const url = rig.pages.serve((_, response) => server.emit('request', response));
  await open(`<button onclick="fetch('${url}').then(() => this.append('Arrived'))">Go</button>`);
  const pid = await rig.bridge.daemonPid();
  const reply = act(click('button'), { action: 'wait', text: 'Arrived', timeout: 1500 });
  const [response] = await asked;
  await delay(500);
  process.kill(pid, 'SIGSTOP');
  response.end();
  await delay(6000);
  process.kill(pid, 'SIGCONT');
  await reply;
});
