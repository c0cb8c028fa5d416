import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lines, useTabs } from './support/page.ts';

const { open, serve } = useTabs();

const PAGE = `<h1 id=title>Your <b>payments</b></h1><label>From <input id=from value=x></label><input id=search placeholder=Search>
  <button id=save data-testid=save-button>Save</button><button id=all>Save   all</button><button hidden>Save</button>
  <button id=quoted>Say "a >> b"</button><button id=tab role=tab>Save</button><button id=unseen hidden>Later</button>
  <input id=send type=submit value=Send><div id=card style="cursor:pointer">Open me</div><div id=heard>Heard</div>
  <table id=table><tr id=acme><td>Acme<td>10<td><button id=first>Details</button><tr><td>Globex<td>20<td><button id=second>Details</button></table>
  <label><input id=box type=checkbox hidden>Remember</label><input id=file type=file hidden>
  <script>heard.onclick = () => {}</script>`;

test('every form of target finds its element', async () => {
  const tab = await open(PAGE);
  const expected = {
    'button "Save"': 'save',
    'button "Save all"': 'all',
    'button ~"ALL"': 'all',
    'button "Say \\"a >> b\\""': 'quoted',
    'tab "Save"': 'tab',
    'button "Later"': 'unseen',
    'button "save"': undefined,
    table: 'table',
    h1: 'title',
    'clickable "Open me"': 'card',
    'clickable "Heard"': 'heard',
    'label=From': 'from',
    'label=Search': 'search',
    'label=Remember': 'box',
    'text=Your payments': 'title',
    'text=Send': 'send',
    'text=Later': 'unseen',
    'text=Your': undefined,
    '~"open m"': 'card',
    'testid=save-button': 'save',
    'xpath=//tr[2]//button': 'second',
    'input[type="file"]': 'file',
    'row ~"Acme" >> button "Details"': 'first',
    'row "Acme 10 Details"': 'acme',
    'row ~"Acme | 10"': 'acme',
    'row ~"Globex" >> xpath=//button': 'second',
    'table >> tr >> nth=0': 'acme',
    'button "Details" >> nth=-1': 'second',
    'button "Details" >> nth=2': undefined,
    'tbody >> > tr:first-child': 'acme',
  };
  const found = {};
  for (const target of Object.keys(expected)) found[target] = await tab.idOf(target);
  assert.deepEqual(found, expected);
  assert.equal((await tab.reader.find('#save')).description, 'button "Save"');
  assert.equal((await tab.reader.find('#card')).description, '<div#card> "Open me"');
  assert.equal((await tab.reader.findAll('row')).length, 2);
});

test('a line of the tree is a target, with or without its ref', async () => {
  const tab = await open(
    `${PAGE}<select id=pick aria-label=Pick><option>a</select><a id=long href=/>${'word '.repeat(99)}</a>`,
  );
  const withRefs = (await tab.tree()).split('\n').filter((line) => /^\w.* e\d+/.test(line));
  assert.ok(withRefs.length > 12);
  for (const line of withRefs) {
    const id = await tab.idOf(/ (e\d+)/.exec(line)[1]);
    assert.equal(await tab.idOf(line), id, line);
    if (line.includes('"')) assert.equal(await tab.idOf(line.replace(/ e\d+/, '')), id, line);
  }
  await assert.rejects(tab.reader.find('button "Other" e1'), { code: 'STALE_REF' });
});

test('several matches are listed with what tells them apart', async () => {
  const tab = await open(PAGE);
  const error = await tab.reader.find('button "Details"').catch((thrown) => thrown);
  assert.equal(error.code, 'TARGET_AMBIGUOUS');
  assert.match(error.message, /e1 in row "Acme 10 Details"\n {2}button "Details" e2 in row "Globex 20 Details"/);
  assert.equal(await tab.idOf('e2'), 'second');
});

test('no match lists the nearest', async () => {
  const { reader } = await open(PAGE);
  const nearest = async (target) => (await reader.notFound(target)).message.split('\n')[2];
  assert.equal((await reader.notFound('button "Safe"')).code, 'TARGET_NOT_FOUND');
  assert.match(await nearest('button "save all"'), /button "Save all" e\d/);
  assert.match(await nearest('link "Send"'), /button "Send" e\d/);
  assert.match(await nearest('label=Fromm'), /textbox "From" e\d/);
  assert.match(await nearest('testid=save'), /button "Save" e\d+ "testid=save-button"/);
  assert.match(await nearest('row ~"Acme" >> button "More"'), /button "Details" e\d/);
});

test('a selector that the browser rejects is an invalid target', async () => {
  const { reader } = await open(PAGE);
  for (const target of ['a:has-text(x)', 'xpath=//[', 'xpath=count(//a)']) {
    await assert.rejects(reader.find(target), { code: 'INVALID_TARGET' });
  }
});

test('a ref lasts as long as its element, and never means another', async () => {
  const refs = { next: 1 };
  const html = '<button id=a>Play</button><button id=b>B</button>';
  const [tab, other] = await Promise.all([open(html, refs), open(html, refs)]);
  const first = await tab.tree();
  assert.equal(await other.tree(), 'button "Play" e3\nbutton "B" e4');
  assert.equal(await tab.tree(), first);
  await assert.rejects(tab.reader.find('e3'), { code: 'STALE_REF' });

  await tab.run('a.textContent = "Pause"; b.outerHTML = "<button>C</button>"; document.body.append(a)');
  assert.equal(await tab.tree(), 'button "C" e5\nbutton "Pause" e1');
  await assert.rejects(tab.reader.find('e2'), { code: 'STALE_REF' });
  assert.deepEqual(await tab.reader.findAll('e2'), []);
  assert.equal((await tab.reader.notFound('e2')).code, 'STALE_REF');

  await tab.go(serve(html));
  assert.equal(await tab.tree(), 'button "Play" e6\nbutton "B" e7');
  await assert.rejects(tab.reader.find('e1'), { code: 'STALE_REF' });
});

test('a ref goes stale when its row is reused for other data, but not when the row is updated', async () => {
  const shapes = [
    (name) => `<li><b>${name}</b> <i>Open</i> <button>Pay</button></li>`,
    (name) => `<div style="top:0"><b>${name}</b> <i>Open</i> <button>Pay</button></div>`,
  ];
  for (const shape of shapes) {
    const tab = await open(`<main>${['Acme', 'Globex', 'Initech'].map(shape).join('')}</main>`);
    await tab.tree();
    await tab.run(
      'document.querySelector("i").textContent = "Paid"; document.querySelector("button").textContent = "Undo"',
    );
    assert.ok(await tab.reader.find('e1'));
    await tab.run('document.querySelector("b").textContent = "Hooli"');
    assert.match(await tab.tree(), /button "Undo" e4/);
    await assert.rejects(tab.reader.find('e1'), { code: 'STALE_REF', message: /other data/ });
    await tab.run('document.querySelectorAll("b")[1].textContent = "Umbrella"');
    await assert.rejects(tab.reader.find('e2'), { code: 'STALE_REF' });
    assert.ok(await tab.reader.find('e3'));
  }
});

test('a text is found however its elements divide it', async () => {
  const long = 'The pilots read the tide tables before dawn, and planned each crossing';
  const tab = await open(`<p id=split>Pay<b>ment</b>\n  <i>sent</i></p><div id=blocks><p>Total</p><p>due</p></div>
    <p id=greek><b>ΛΟΓΑΡΙΑΣ</b>ΜΟΣ ΜΑΣ</p><p id=long>${long} by the depth</p><p id=soft>In&shy;voice</p>`);
  const expected = {
    'text=Payment sent': 'split',
    'text=Pay ment sent': undefined,
    'text=~"MENT S"': 'split',
    'text=Total due': 'blocks',
    'text=Totaldue': undefined,
    'text=~"λογαριασμος μας"': 'greek',
    [`text="${long}…"`]: 'long',
    'text=~"voice"': 'soft',
  };
  for (const [target, id] of Object.entries(expected)) assert.equal(await tab.idOf(target), id, target);
});

test('a page that has long had nothing to reveal shows a new listener or closed root at once', async () => {
  const tab = await open('<div id=card>Card</div><p id=host></p><span id=other></span>');
  const afterQuietReads = async (change: string) => {
    for (let count = 0; count < 3; count++) await tab.tree();
    await tab.run(`${change}; 0`);
  };
  await afterQuietReads('card.onclick = () => {}');
  assert.match(await tab.tree(), /clickable "Card"/);
  await afterQuietReads('host.attachShadow({ mode: "closed" }).innerHTML = "<button>Pay</button>"');
  assert.match(await tab.tree(), /button "Pay"/);
  await afterQuietReads('other.attachShadow({ mode: "closed" }).innerHTML = "<button>Pay</button>"');
  await assert.rejects(tab.reader.find('button "Pay"'), { code: 'TARGET_AMBIGUOUS' });
});

test('shadow roots are read and searched, closed and late ones too', async () => {
  const tab =
    await open(`<div id=outer><button id=slotted slot=s>Slotted</button><p>Unslotted</div><div id=late></div><p id=words></p>
    <script>const root = outer.attachShadow({ mode: 'closed' });
    root.innerHTML = '<nav><slot name=s></slot></nav><div></div>';
    root.lastChild.attachShadow({ mode: 'open' }).innerHTML = '<label>Deep <input id=deep class=field></label>'</script>`);
  assert.equal(await tab.idOf('label=Deep'), 'deep');
  assert.equal(await tab.idOf('#outer >> .field'), 'deep');
  assert.equal(await tab.idOf('xpath=//input'), 'deep');
  assert.equal(await tab.idOf('navigation >> button'), 'slotted');
  await tab.run(`late.attachShadow({ mode: 'closed' }).innerHTML = '<div>'.repeat(300) + '<span></span>';
    words.attachShadow({ mode: 'closed' }).textContent = 'Only words'`);
  assert.equal(
    await tab.tree(),
    lines`
    navigation
      button "Slotted" e1
    textbox "Deep" e2
    "Only words"`,
  );
});
