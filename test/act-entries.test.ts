import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { keepsMeaning } from '../src/page/acting/same-value.ts';
import { click, failed, fill, press, select, setUpBrowsing, type } from './support/browsing.ts';

const { rig, act, tryAct, open } = setUpBrowsing({}, { keepsTab: true });

/** A payment form. `sent` has what each submit carried. */
const form = (script: string, more = '') => `<form id=pay>
    <label>Amount <input id=amount name=amount></label><label>Note <input id=note name=note></label>${more}
    <button id=go>Transfer</button><button type=button id=cancel>Cancel</button>
  </form><script>
    sent = [];
    pay.onsubmit = (event) => { event.preventDefault(); sent.push([...new FormData(pay).values()].join('|')); };
    ${script}
  </script>`;
const GERMAN = `amount.onblur = () => {
  const number = Number(amount.value.replaceAll('.', '').replace(',', '.'));
  amount.value = number.toLocaleString('de', { minimumFractionDigits: 2 });
};`;
const CLAMP = `amount.onchange = () => { amount.value = Math.min(amount.value, 1000); };`;
const PAYEE = '<select id=payee name=payee><option>Nobody<option>Acme</select>';

test('a value that reaches the application after the blur is there for the click', async () => {
  const slow = rig.pages.serve((_, response) => setTimeout(() => response.end(), 150));
  const { run } =
    await open(`<table><tr><td><input id=a><td><button id=b>Add</button><td><a id=link href=#>Book</a></table><script>
    const later = setTimeout;
    const ways = [
      (commit) => setTimeout(commit, 30),
      (commit) => setTimeout(commit, 400),
      (commit) => later(commit, 40),
      (commit) => fetch('${slow}').then((response) => response.text()).then(() => setTimeout(commit, 100)),
      (commit) => {
        const request = Object.assign(new XMLHttpRequest(), { onload: () => setTimeout(commit, 100) });
        request.open('GET', '${slow}');
        request.send();
      },
    ];
    let amount = '0';
    stored = [];
    a.onblur = () => ways[stored.length](() => { amount = a.value; });
    b.onclick = link.onclick = () => stored.push(amount);
  </script>`);
  await act(fill('#a', '1.10'), click('#b'), fill('#a', '2.20'));
  await act(click('#link'), ...['3.30', '4.40', '5.50'].flatMap((value) => [fill('#a', value), click('#b')]));
  assert.deepEqual(await run('stored'), ['1.10', '2.20', '3.30', '4.40', '5.50']);
});

test('a value that reaches the application late is waited for in a frame of the same site too', async () => {
  const inner = rig.pages.serve(`<input id=a><button id=b>Add</button><script>
    let amount = '0';
    a.onblur = () => setTimeout(() => { amount = a.value; }, 400);
    b.onclick = () => { parent.stored = amount; };
  </script>`);
  const { run } = await open(`<iframe src=${inner}></iframe>`);
  await act(fill('#a', '1.10'), click('#b'));
  assert.equal(await run('stored'), '1.10');
});

test('a value that changes in meaning stops whatever would send it', async () => {
  const cases: [string, object[], RegExp][] = [
    [GERMAN, [fill('#amount', '12.50'), click('#go')], /now reads "1.250,00", not "12.50"/],
    [GERMAN, [type('12.50', { target: '#amount' }), press('Tab'), type('Rent'), press('Enter')], /"1.250,00"/],
    [CLAMP, [fill('#amount', '2500'), fill('#note', 'Rent'), click('#go')], /now reads "1000", not "2500"/],
    [CLAMP, [fill('#amount', '2500'), press('Enter')], /now reads "1000"/],
    [
      `payee.onchange = () => setTimeout(() => { amount.value = '999.00'; }, 50);`,
      [fill('#amount', '12.50'), select('#payee', 'Acme'), click('#go')],
      /now reads "999.00"/,
    ],
    [
      `payee.onchange = () => { amount.value = ''; };`,
      [fill('#amount', '12.50'), select('#payee', 'Acme'), click('#go')],
      /now reads ""/,
    ],
    [
      `amount.onchange = () => { payee.value = 'Nobody'; };`,
      [select('#payee', 'Acme'), fill('#amount', '12.50'), click('#go')],
      /now reads "Nobody", not "Acme"/,
    ],
    [
      `payee.onchange = () => { amount.outerHTML = '<input id=amount name=amount value=5>'; };`,
      [fill('#amount', '12.50'), select('#payee', 'Acme'), click('#go')],
      /now reads "5"/,
    ],
    [
      `acme.onclick = () => { payee.value = 'Acme'; acme.ariaPressed = true; amount.value = '0.00'; };`,
      [fill('#amount', '12.50'), click('#acme'), click('#go')],
      /now reads "0.00"/,
    ],
    [`${GERMAN} link.onclick = () => pay.requestSubmit();`, [fill('#amount', '12.50'), click('#link')], /"1.250,00"/],
  ];
  for (const [script, steps, why] of cases) {
    const { run } = await open(
      form(script, `${PAYEE}<button type=button id=acme>Acme</button><ul><li><a id=link href=#>Weiter</a></ul>`),
    );
    failed(await tryAct(...steps), 'ACTION_FAILED', why);
    failed(await tryAct(click('#go')), 'ACTION_FAILED', why);
    assert.deepEqual(await run('sent'), [], script);
  }
});

test('no other input excuses a changed amount, or is taken for its submit', async () => {
  const lookUp = rig.pages.serve('Acme');
  const reset = `amount.value = '999.00'`;
  const cases: [string, string, object[]][] = [
    ['<input type=radio id=x>', `x.onchange = () => { ${reset} };`, [click('#x')]],
    ['<button type=button id=x>➤</button>', `${GERMAN} x.onclick = () => pay.requestSubmit();`, [click('#x')]],
    ['<button type=button id=x>Search</button>', `x.onclick = () => { ${reset} };`, [click('#x')]],
    [
      '<a href=# id=x>Acme</a>',
      `x.onclick = () => fetch('${lookUp}', { method: 'POST', body: 'q=acme' }).then(() => { ${reset} });`,
      [click('#x')],
    ],
    [
      '<p id=shown>Nobody</p><div><button type=button id=x>Acme</button></div>',
      `x.onclick = () => { shown.textContent = 'Acme'; x.remove(); amount.value = '0.00'; };`,
      [click('#x')],
    ],
    [
      '</form><form id=other><button id=x>Search</button>',
      `other.onsubmit = () => { ${reset}; return false; };`,
      [click('#x')],
    ],
    ['', `amount.onkeydown = ({ key }) => { if (key === 'Enter') { ${reset}; return false; } };`, [press('Enter')]],
    [
      '</form><dialog open><button id=x>OK</button></dialog>',
      `x.onclick = () => { ${reset}; x.parentNode.close(); };`,
      [click('#x')],
    ],
    ['<nav><a href=# id=x>Submit</a></nav>', `${GERMAN} x.onclick = () => pay.requestSubmit();`, [click('#x')]],
    [
      '<div id=x style="position: fixed; bottom: 0">Buchen</div>',
      `${GERMAN} amount.oninput = () => { x.className = 'ready'; }; x.onclick = () => pay.requestSubmit();`,
      [click('#x')],
    ],
    [
      '<table><tr id=line><td id=net>0.00<td id=gross>0.00<td></table>',
      `line.cells[2].append(amount); amount.onchange = () => { net.textContent = gross.textContent = ${reset}; };`,
      [],
    ],
  ];
  for (const [more, script, steps] of cases) {
    const { run } = await open(`<form id=pay><input id=amount name=amount><button id=go>Transfer</button>${more}</form>
      <script>sent = 0; pay.onsubmit = () => { sent++; return false; }; ${script}</script>`);
    const reply = await tryAct(fill('#amount', '12.50'), ...steps, click('#go'));
    assert.equal(await run('sent'), 0, script);
    failed(reply, 'ACTION_FAILED', /not "12.50" as entered/);
  }
});

test('a field in a shadow root is read again too', async () => {
  const { run } = await open(`<p id=host></p><button onclick="sent++">Pay</button><script>
    sent = 0;
    host.attachShadow({ mode: 'open' }).innerHTML = '<input onchange="value = 1000">';
  </script>`);
  failed(await tryAct(fill('textbox', '2500'), click('button')), 'ACTION_FAILED', /now reads "1000"/);
  assert.equal(await run('sent'), 0);
});

test('a changed value is sent once it is entered again or accepted, and stops no other form', async () => {
  const { run } = await open(
    `${form(CLAMP)}<form onsubmit="sent.push('search'); return false"><button id=find>Find</button></form>`,
  );
  failed(await tryAct(fill('#amount', '2500'), click('#go')), 'ACTION_FAILED');
  await act(click('#find'), fill('#amount', '900'), click('#go'));
  failed(await tryAct(fill('#amount', '2500'), click('#go')), 'ACTION_FAILED');
  await act({ action: 'expect', target: '#amount', value: '1000' }, click('#go'));
  await act(fill('#amount', '2500'), click('#cancel'));
  assert.deepEqual(await run('sent'), ['search', '900|', '1000|']);
});

test('a mask that drops the sign fails', async () => {
  await open(form(`amount.oninput = () => { amount.value = amount.value.replace(/[^\\d.]/g, ''); };`));
  for (const value of ['12.50-', '-12.50', '(12.50)'])
    failed(await tryAct(fill('#amount', value)), 'ACTION_FAILED', /reads "12.50"/);
  await act(fill('#amount', ''));
  failed(await tryAct(type('-12.50')), 'ACTION_FAILED', /reads "12.50"/);
});

test('a complaint that quotes the text is no tag', async () => {
  await open(form(`note.oninput = () => { note.after(note.value + ' is not allowed'); note.value = ''; };`));
  failed(await tryAct(fill('#note', 'x')), 'ACTION_FAILED', /reads ""/);
});

test('a page that only formats, completes or takes a value raises no alarm', async () => {
  const tags = `note.onkeydown = (event) => {
    if (event.key !== 'Enter' && event.key !== ',') return;
    event.preventDefault();
    note.insertAdjacentHTML('beforebegin', '<b>' + note.value + '</b><input type=hidden name=tag value=' + note.value + '>');
    note.value = '';
  };`;
  const suggestions = `note.oninput = () => { list.hidden = false; };
    note.onblur = () => setTimeout(() => { list.hidden = true; }, 150);
    list.onclick = ({ target }) => { note.value = target.textContent; list.hidden = true; };`;
  const cases: [string, object[], string[], string?][] = [
    [GERMAN, [fill('#amount', '12,5'), click('#go')], ['12,50|']],
    [GERMAN, [fill('#amount', '1250'), click('#go')], ['1.250,00|']],
    [
      `note.onblur = () => { note.value = note.value.trim().toUpperCase(); };`,
      [fill('#note', ' rent '), click('#go')],
      ['|RENT'],
    ],
    [`note.onblur = () => { note.value = 'Mar 5, 2026'; };`, [fill('#note', '3/5/26'), click('#go')], ['|Mar 5, 2026']],
    [tags, [fill('#note', 'tax'), press('Enter'), type('rent,q1,'), click('#go')], ['|tax|rent|q1|']],
    [`note.onblur = () => { pay.append(note.value); note.value = ''; };`, [fill('#note', 'tax'), click('#go')], ['|']],
    [
      `pay.addEventListener('submit', () => amount.value++);`,
      [fill('#amount', '1'), click('#go'), click('#go')],
      ['1|', '2|'],
    ],
    [
      `go.type = 'button'; go.onmousedown = () => { sent.push(amount.value); amount.value = ''; };`,
      [fill('#amount', '1'), click('#go')],
      ['1'],
    ],
    [
      `all.onchange = () => Object.assign(amount, { value: '', disabled: true });`,
      [fill('#amount', '1'), click('#all'), click('#go')],
      [''],
      '<input type=checkbox id=all>',
    ],
    [
      `pay.addEventListener('submit', () => pay.reset());`,
      [fill('#amount', '1'), click('#go'), fill('#note', 'b'), click('#go'), fill('#amount', '3'), press('Enter')],
      ['1|', '|b', '3|'],
    ],
    [
      `more.onclick = () => { amount.value++; };`,
      [fill('#amount', '1'), click('#more'), click('#go')],
      ['2|'],
      '<script>amount.insertAdjacentHTML("afterend", "<button type=button id=more>+</button>")</script>',
    ],
    [
      `go.type = 'button'; go.onclick = () => fetch('${rig.pages.serve('')}', { method: 'POST', body: '{"sum":' + amount.value * 1 + '}' })
        .then(() => { sent.push(amount.value); amount.value = 1; });`,
      [fill('#amount', '12.50'), click('#go'), click('#go')],
      ['12.50', '1'],
    ],
    [
      `${CLAMP} cancel.textContent = 'Abbrechen'; cancel.onclick = () => sent.push('left');`,
      [fill('#amount', '2500'), click('#cancel')],
      ['left'],
    ],
    [
      `go.type = 'button'; yes.onclick = () => fetch('${rig.pages.serve('')}', { method: 'POST', body: amount.value })
        .then(() => { sent.push(amount.value); amount.value = 1; });`,
      [fill('#amount', '5'), click('#yes'), click('#yes')],
      ['5', '1'],
      '</form><dialog open style="top: 200px"><button id=yes>Confirm</button></dialog><form>',
    ],
    [
      `wipe.onclick = () => { amount.value = ''; };`,
      [fill('#amount', '1'), click('#wipe'), click('#go')],
      ['|'],
      '<script>amount.insertAdjacentHTML("afterend", "<b id=wipe>×</b>")</script>',
    ],
    [
      suggestions,
      [fill('#note', 'ber'), click('text=TXL Tegel'), click('#go')],
      ['|TXL Tegel'],
      '<ul id=list hidden style="position: absolute; top: 40px"><li>TXL Tegel</ul>',
    ],
    [
      `go.disabled = true; amount.onblur = () => { go.disabled = false; };`,
      [fill('#amount', '5'), click('#go')],
      ['5|'],
    ],
    [
      `amount.onblur = () => go.insertAdjacentHTML('beforebegin', '<p style="height: 80px">Fee: 1.00</p>');`,
      [fill('#amount', '5'), click('#go')],
      ['5|'],
    ],
  ];
  for (const [script, steps, sent, more] of cases) {
    const { run } = await open(form(script, more));
    await act(...steps);
    assert.deepEqual(await run('sent'), sent, script);
  }
});

test('what a field may make of a value when it is left', () => {
  const kept = [
    ['12,5', '12,50'],
    ['1250', '$1,250.00'],
    ['-12.5', '(12.50)'],
    ['12.50-', '-12.50'],
    ['10+2.5', '12.50'],
    ['12.5', '12.50 US Dollars'],
    ['4111111111111234', '•••• •••• •••• 1234'],
    ['Café Müller', 'cafe-muller'],
    ['acme', 'Acme Supplies'],
    ['3/5/26', '2026-03-05'],
    ['2026-03-05', '5 März 2026'],
    ['14:30', '2:30 PM'],
    ['030123456', '+49 30 123456'],
    ['de89370400440532013000', 'DE89 3704 0044 0532 0130 00'],
  ];
  const changed = [
    ['12.50', '1.250,00'],
    ['12.50', '112.50'],
    ['12.50', '13'],
    ['250', '1250'],
    ['1250', '12.50'],
    ['-12.50', '12.50'],
    ['12.50', ''],
    ['10+2.5', '10.00'],
    ['4111111111111234', '•••• 9999'],
    ['Acme', 'Globex'],
    ['2026-03-05', '2026-03-06'],
    ['03/05/2026', '05/03/2026'],
    ['Invoice 12', 'Invoice 1'],
  ];
  for (const [wanted, shown] of kept) assert.ok(keepsMeaning(wanted, shown), `${wanted} as ${shown}`);
  for (const [wanted, shown] of changed) assert.ok(!keepsMeaning(wanted, shown), `${wanted} as ${shown}`);
});

test('a list of actions that sends the form is held back by a changed amount, and a list of values is not', async () => {
  const lists = `<select id=action onchange="pay.requestSubmit()"><option>Choose<option>Release</select>
    <button type=button id=more aria-haspopup=menu onclick="menu.hidden = false">More</button>
    <div id=menu role=menu hidden><p role=menuitem onclick="menu.hidden = true; pay.requestSubmit()">Release</div>`;
  const { run } = await open(form(GERMAN, PAYEE + lists));
  await act(fill('#amount', '12.50'), select('#payee', 'Acme'));
  for (const list of ['#action', '#more']) failed(await tryAct(select(list, 'Release')), 'ACTION_FAILED', /"1.250,00"/);
  assert.deepEqual(await run('sent'), []);
  await act(fill('#amount', '12,50'), select('#action', 'Release'));
  assert.deepEqual(await run('sent'), ['12,50||Acme']);
});

test('a choice or a tick that sends a changed amount by a listener is no success, and one that looks up is', async () => {
  const controls = `<select id=action><option>Choose<option>Release</select><input type=checkbox id=agree>`;
  const site = rig.pages.serve('');
  const sending = (how: string, change = GERMAN) =>
    open(
      form(`${change} for (const each of [action, agree]) each.addEventListener('change', () => ${how});`, controls),
    );
  const post = (body: string) => `fetch('${site}', { method: 'POST', body: ${body} })`;
  const ways = [
    post('amount.value'),
    post('new FormData(pay)'),
    `Object.assign(pay, { method: 'post', action: '${site}' }).submit()`,
  ];
  const inputs = [select('#action', 'Release'), { action: 'check', target: '#agree' }];
  for (const way of ways)
    for (const input of inputs) {
      await sending(way);
      failed(await tryAct(fill('#amount', '12.50'), input), 'ACTION_FAILED', /"1.250,00".*may have sent it/);
    }
  await sending(post('amount.value'));
  await act(fill('#amount', '12,50'), ...inputs);
  await sending(post('"country"'));
  await act(fill('#amount', '12.50'), ...inputs);

  for (const input of [fill('#action', 'Release'), { action: 'press', target: '#agree', value: 'Space' }]) {
    await sending(post('amount.value'));
    failed(await tryAct(fill('#amount', '12.50'), input), 'ACTION_FAILED', /may have sent it/);
  }
  await sending(post('amount.value'), `amount.onblur = () => { amount.value = '0.00'; };`);
  failed(await tryAct(fill('#amount', '12.50'), ...inputs), 'ACTION_FAILED', /"0.00".*may have sent it/);
  await sending(post('"seen=1798710000123"'), CLAMP);
  await act(fill('#amount', '5000'), ...inputs);
  await sending('0', `${CLAMP} amount.oninput = () => ${post('amount.value')};`);
  await act(fill('#amount', '5000'), press('Tab'), fill('#amount', '100'), fill('#amount', '5000'), press('Tab'));
  await act(fill('#amount', '1000'));
});

describe('a value that the page has undone', () => {
  const CONTROLS = `<select id=payee name=payee><option value=7>Nobody<option value=8>Acme</select>
    <input type=checkbox id=agree name=pay[auto_renew]><input id=line name=line[]><input name=line[] value=5>
    <input type=radio id=savings name=from value=1 checked><input type=radio id=current name=from value=2>
    <input type=hidden name=token value=t><select id=speed name=speed><option>Later<option>Now</select>`;
  const post = (body: string) => `fetch(site, { method: 'POST', body: ${body} })`;
  const FORM = post('new URLSearchParams(new FormData(pay))');
  const tick = (target: string) => ({ action: 'check', target });
  const AMOUNT = [fill('#amount', '12.50'), 'amount.value = ""'] as const;
  const BOX = [tick('#agree'), 'agree.checked = false'] as const;
  const OPTION = [select('#payee', 'Acme'), 'payee.selectedIndex = 0'] as const;
  const RADIO = [tick('#current'), 'savings.checked = true'] as const;
  const CHANGED = [fill('#amount', '12.50'), 'amount.value = 1'] as const;
  const UNDOING = fill('#note', 'Rent');
  const CHOICE = select('#speed', 'Now');
  const undoing = (undo: string, onChoice: string) =>
    open(
      form(
        `site = '${rig.pages.serve('')}'; note.oninput = () => { ${undo} }; speed.onchange = () => ${onChoice};`,
        CONTROLS,
      ),
    );

  test('fails the choice that sends it, however it is sent', async () => {
    const cases = [
      [...AMOUNT, post('JSON.stringify({ pay: { amount: amount.value } })')],
      [...AMOUNT, post('new FormData(pay)')],
      [...BOX, FORM],
      [...BOX, post('JSON.stringify({ autoRenew: agree.checked })')],
      [...OPTION, post('"payee=" + payee.value')],
      [...RADIO, FORM],
      [...CHANGED, 'Object.assign(pay, { action: site }).submit()'],
      [fill('#line', '9'), 'line.value = ""', FORM],
      [fill('#amount', 'Анна Смирнова'), 'amount.value = "Иван Петров"', FORM],
    ] as const;
    for (const [entry, undo, onChoice] of cases) {
      await undoing(undo, onChoice);
      failed(await tryAct(entry, UNDOING, CHOICE), 'ACTION_FAILED', /now reads.*may have sent it/);
    }
    await undoing('', FORM);
    await act(AMOUNT[0], BOX[0], OPTION[0], RADIO[0], UNDOING, CHOICE);
  });

  test('does not fail one that looks something up, or leads elsewhere', async () => {
    const cases = [
      [...AMOUNT, post('JSON.stringify({ payee: payee.value, speed: speed.value })')],
      [...AMOUNT, post('new Blob(["seen"])')],
      [...AMOUNT, 'fetch(site + "?amount=")'],
      [...BOX, post('"token=t&speed=Now&payee=7"')],
      [...CHANGED, 'location.assign(site + "?sort=price&page=1")'],
    ] as const;
    for (const [entry, undo, onChoice] of cases) {
      await undoing(undo, onChoice);
      await act(entry, UNDOING, CHOICE);
    }
  });

  test('can be put right in a form that sends each input', async () => {
    const json = post('JSON.stringify({ autoRenew: agree.checked, note: note.value, speed: speed.value })');
    const cases = [
      ...[AMOUNT, BOX, OPTION, RADIO].map(([entry, undo]) => [entry, undo, entry, FORM] as const),
      [...BOX, press('Space', { target: '#agree' }), json],
    ] as const;
    for (const [entry, undo, again, onInput] of cases) {
      await undoing(`${undo}; pay.oninput = (event) => event.target === note || ${onInput}`, '0');
      assert.match(await act(entry, UNDOING, again), /POST/);
    }
  });
});

test('a field that is called "form" does not let a changed amount past Enter', async () => {
  const { run } = await open(form(`${CLAMP} note.remove(); go.remove();`, '<input type=hidden name=form>'));
  failed(await tryAct(fill('#amount', '5000'), press('Enter')), 'ACTION_FAILED', /now reads "1000"/);
  assert.deepEqual(await run('sent'), []);
});

test('an amount that is shown as another once its field has hidden stops the submit', async () => {
  const { run } = await open(
    form(`${GERMAN}
    amount.after(shown = Object.assign(document.createElement('span'), { id: 'shown' }));
    amount.addEventListener('blur', () => { shown.textContent = amount.value; amount.hidden = true; });
    shown.onclick = () => { shown.textContent = ''; amount.hidden = false; };`),
  );
  failed(await tryAct(fill('#amount', '12.50'), click('#go')), 'ACTION_FAILED', /now reads "1.250,00", not "12.50"/);
  failed(await tryAct(click('#go')), 'ACTION_FAILED', /"1.250,00"/);
  await act(click('#shown'), fill('#amount', '12,5'), click('#go'));
  assert.deepEqual(await run('sent'), ['12,50|']);
});

test('a click that is lost because the press draws its button anew is no success', async () => {
  const { run } = await open(`<p id=bar><button id=save>Save</button><button id=tab>History</button></p><script>
    got = [];
    bar.onmousedown = ({ target }) => { got.push(target.id); bar.innerHTML += ''; };
    bar.onclick = ({ target }) => { if (target.id === 'save') got.push('saved'); };
  </script>`);
  failed(await tryAct(click('#save')), 'ACTION_FAILED', /not seen to get it/);
  await act(click('#tab'));
  assert.deepEqual(await run('got'), ['save', 'tab']);
});
