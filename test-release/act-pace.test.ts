import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { click, failed, fill, press, setUpBrowsing, succeeded, type } from '../test/support/browsing.ts';

const { rig, call, act, tryAct, open } = setUpBrowsing(
  { COMET_TIMINGS: JSON.stringify({ workerAnswer: 500 }) },
  { keepsTab: true },
);

const script = (code: string) =>
  rig.pages.serve((_, response) => response.writeHead(200, { 'content-type': 'text/javascript' }).end(code));
const boxes = (delayMs: number, timer = 'setTimeout') => `<div id=boxes></div><script>
  for (let n = 1; n <= 6; n++) boxes.insertAdjacentHTML('beforeend', '<input maxlength=1 size=1 aria-label="Digit ' + n + '">');
  const later = setTimeout;
  boxes.oninput = ({ target }) => ${delayMs} >= 0 && ${timer}(() => target.value && target.nextSibling?.focus(), ${delayMs});
  code = () => [...boxes.children].map((box) => box.value || '_').join('');
</script>`;

test('every key of a code arrives, though a timer moves the focus', async () => {
  for (const page of [boxes(0), boxes(250), boxes(30, 'later'), boxes(90, 'later')]) {
    const { run } = await open(page);
    await act(type('493817', { target: 'label=Digit 1' }));
    assert.equal(await run('code()'), '493817');
    await act(fill('label=Digit 1', '112 233'));
    assert.equal(await run('code()'), '112233');
  }
});

test('boxes that never move the focus fail type, and take fill', async () => {
  const { run } = await open(boxes(-1));
  failed(await tryAct(type('493817', { target: 'label=Digit 1' })), 'ACTION_FAILED', /reads "4"/);
  await act(fill('#boxes', '493817'));
  assert.equal(await run('code()'), '493817');
});

test('keys wait for a cell’s editor to take the focus', async () => {
  const { run } = await open(`<canvas id=grid></canvas><input id=editor><script>
    onkeydown = (event) => {
      if (event.key === 'Enter') window.stored = editor.value;
      else if (event.target !== editor) {
        event.preventDefault();
        editor.value = event.key;
        setTimeout(() => editor.focus(), 20);
      }
    };
  </script>`);
  await act(click('#grid'), type('1299.75'), press('Enter'));
  assert.equal(await run('stored'), '1299.75');
});

test('an editable cell that drops keys of an amount fails', async () => {
  await open(`<div id=cell contenteditable onkeydown="return event.key !== '9'"></div>`);
  failed(await tryAct(type('1299.75', { target: '#cell' })), 'ACTION_FAILED', /did not get all the keys/);
});

test('the first key reaches a page that has not painted yet', async () => {
  const url = rig.pages.serve('<script>keys = 0; onkeydown = () => { keys++; }</script>');
  const { run } = await open('<p>Start');
  await act({ action: 'navigate', url: rig.pages.otherSite(url) }, press('a'));
  assert.equal(await run('keys'), 1);
});

test('a worker’s late answer about one field does not overwrite the next', async () => {
  const worker = script('onmessage = ({ data }) => setTimeout(() => postMessage(data), 150)');
  const { run } = await open(`<form id=row><input name=payee><input name=notes><input name=amount>
    <button type=button id=add>Add</button></form><script>
    const rules = new Worker('${worker}');
    let draft = {}, id = 0;
    row.onchange = ({ target }) => rules.postMessage({ id: ++id, draft: { ...draft, [target.name]: target.value } });
    rules.onmessage = ({ data }) => {
      draft = data.draft;
      for (const input of row.querySelectorAll('input')) input.value = draft[input.name] ?? '';
    };
    add.onclick = () => { window.stored = draft; };
  </script>`);
  await act(fill('[name=payee]', 'Acme'), press('Tab'), type('Rent'), fill('[name=amount]', '33.75'), click('#add'));
  assert.deepEqual(await run('stored'), { payee: 'Acme', notes: 'Rent', amount: '33.75' });
});

test('a worker that was slow at first is waited for afterwards, and so is a splash screen', async () => {
  const worker = script('onmessage = ({ data }) => setTimeout(() => postMessage(data), data.id === 1 ? 9000 : 300)');
  const { run } =
    await open(`<input id=a><button id=add>Add</button><div id=splash style="position: fixed; inset: 0"></div><script>
    const rules = new Worker('${worker}');
    let amount, id = 0;
    rules.onmessage = ({ data }) => { amount = data.value; splash.hidden = true; };
    onkeydown = a.onchange = () => rules.postMessage({ id: ++id, value: a.value });
    add.onclick = () => { window.stored = amount; };
  </script>`);
  await act(press('F2'), fill('#a', '33.75'), click('#add'));
  assert.equal(await run('stored'), '33.75');
});

test('a target is waited for while a worker owes an answer that no input has asked for', async () => {
  const worker = script('onmessage = ({ data }) => setTimeout(() => postMessage(data), data.ms)');
  const page = `<button id=first>First</button><p>${'Accounts and their balances. '.repeat(10)}</p><script>
    const data = new Worker('${worker}');
    data.onmessage = ({ data: { id } }) => id === 2 && document.body.append(Object.assign(document.createElement('button'), { id: 'row', textContent: 'Row' }));
    ask = (ms) => [0, ms].forEach((ms, index) => data.postMessage({ id: index + 1, ms }));
  </script>`;
  const { run } = await open(page);
  await act(click('#first'));
  await run('ask(12_000)');
  await act(click('#row'));
  await run('setTimeout(() => (first.id = "late"), 12_000)');
  failed(await tryAct(click('#late')), 'TARGET_NOT_FOUND');
});

test('what a silent worker may not have is not sent, until the step is given again', async () => {
  const worker = script('onmessage = ({ data }) => data.value || postMessage(data)');
  const { run } = await open(`<input id=a><button id=add>Add</button><script>
    const rules = new Worker('${worker}');
    let id = 0;
    clicks = 0;
    onkeydown = a.onchange = () => rules.postMessage({ id: ++id, value: a.value });
    add.onclick = () => clicks++;
  </script>`);
  failed(await tryAct(press('F2'), fill('#a', '33.75'), click('#add')), 'ACTION_FAILED', /worker has not answered/);
  assert.equal(await run('clicks'), 0);
  await act(click('#add'));
  assert.equal(await run('clicks'), 1);
});

test('a reply has a worker’s result, or says that it is pending', async () => {
  const worker = script('onmessage = ({ data }) => data.ms && setTimeout(() => postMessage(data), data.ms)');
  await open(`<button onclick="worker.postMessage({ name: 'Operating', ms: 200 })">Quick</button>
    <button onclick="worker.postMessage({ name: 'Payroll', ms: 4500 })">Slow</button><p id=list>No accounts</p><script>
    const worker = new Worker('${worker}');
    worker.onmessage = ({ data }) => { list.textContent = data.name; };
  </script>`);
  assert.match(await act(click('button "Quick"')), /Operating/);
  assert.match(await act(click('button "Slow"')), /worker .* has not answered/);
});

test('a shared worker, a clock and a chatty worker leave the page idle', async () => {
  const shared = script('onconnect = ({ ports }) => ports[0].postMessage("ready")');
  const chatty = script('setInterval(() => postMessage("tick"), 20)');
  await open(`<button>Go</button><p id=state></p><script>
    new SharedWorker('${shared}').port.onmessage = ({ data }) => { state.textContent = data; };
    const worker = new Worker('${chatty}');
    worker.onmessage = () => worker.postMessage('tock');
    (function beat() { setTimeout(beat, 30); requestAnimationFrame(() => {}); })();
  </script>`);
  assert.doesNotMatch(await act({ action: 'expect', text: 'ready' }, click('button')), /Still|not answered/);
  assert.match(succeeded(await call('comet_wait_for_idle', { idleMs: 100, timeout: 5000 })), /Status: IDLE/);
});

test('pause waits, and pace keeps inputs apart: by the call, the site or the playbook', async () => {
  const { run, url } = await open(`<button>Go</button><input><script>
    times = [];
    onclick = onkeydown = () => times.push(performance.now());
  </script>`);
  const leastGap = async (count: number) => {
    const times = await run('times.splice(0)');
    assert.equal(times.length, count);
    return Math.min(...times.slice(1).map((time, index) => time - times[index]));
  };
  const steps = [click('button'), type('ab', { target: 'input' })];

  await act(click('button'), { action: 'pause', value: 300 }, click('button'));
  assert.ok((await leastGap(2)) >= 299);
  succeeded(await call('comet_act', { steps, pace: 200 }));
  assert.ok((await leastGap(3)) >= 199);
  writeFileSync(join(rig.bridge.cwd, 'slow.yaml'), JSON.stringify({ name: 'slow', pace: 200, steps }));
  succeeded(await call('comet_playbook', { action: 'run', name: 'slow.yaml' }));
  assert.ok((await leastGap(3)) >= 199);
  rig.bridge.configure({ pace: { [new URL(url).hostname]: 200 } });
  await act(...steps);
  assert.ok((await leastGap(3)) >= 199);

  assert.match((await tryAct({ action: 'pause', value: 'soon' })).text, /a number of ms/);
  assert.match((await call('comet_act', { steps, pace: -1 })).text, /^Error: .*pace/);
});

test('a step’s own timeout holds while the page answers nothing for longer than a call may take', async () => {
  const slow = rig.pages.serve((_, response) => void setTimeout(() => response.end(), 16_000));
  await open(`<button>Close the books</button><script>
    onclick = () => {
      const request = new XMLHttpRequest();
      request.open('GET', '${slow}', false);
      request.send();
      document.body.append('Closed');
    };
  </script>`);
  assert.match(await act(click('button', { timeout: 60_000 })), /Closed/);
});
