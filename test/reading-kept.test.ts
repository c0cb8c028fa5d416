import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { outlineOf } from '../src/page/reading/outline.ts';
import { patched, patchFor } from '../src/page/reading/patch.ts';
import { withoutSameRows } from '../src/page/reading/same-rows.ts';
import { changesBetween } from '../src/page/reading/tree-diff.ts';
import { cases } from './support/fuzz.ts';
import { useTabs } from './support/page.ts';

const { open, attach, serveElsewhere } = useTabs();

const times = (count: number, part: (number: number) => string) =>
  Array.from({ length: count }, (_, index) => part(index + 1)).join('');
/** A page with much style for its size is not kept. This makes it a large one, and costs no time to read. */
const PADDING = `<div hidden>${'<i></i>'.repeat(1100)}</div>`;

const STYLE = `<style>
  .compact .note, #flag.on ~ main .memo, body:has(#filter:checked) .row:has(:checked), .row:nth-child(8) .tag,
  #marker:target ~ main .tag, #query:focus ~ main .memo, #query:not(:placeholder-shown) ~ main .hint,
  body:has(#slot:empty) .hint, .gone, body:has([popover]:popover-open) .memo { display: none }
  .row { &:focus-within .tag { cursor: pointer } }
  .a\\,b:has(+ #flag.on) ~ main button::before { content: "Now " }
  .faint { visibility: hidden }
  .fold { overflow: hidden; height: calc(100vh - 400px) }
  .pane { overflow: auto; height: 30px; display: block }
  .line { display: flex } .line > * { width: 120px }
  #gauge { container-type: inline-size }
  @container (width < 300px) { .wide { display: none } }
  @media (width < 700px) { .note { cursor: pointer } }
  @media (prefers-color-scheme: dark) { .tag { visibility: hidden } }
  .row:hover .hint, x-late:not(:defined), .row:has(:invalid) .pane { display: none }
  .slow { transition: visibility 1000s steps(1) }
  @keyframes hide { to { visibility: hidden } }
</style><style id=extra></style>`;

const row = (number: number) => `<tr class=row><th>Invoice ${number}</th>
  <td><span class=tag>due</span> <span class=note>note</span> <span class=memo>memo</span> <x-part>part</x-part>
  <td><input type=checkbox id=pick${number}><input value=${number} required list=values aria-labelledby="unit">
  <select><option>Euro<option>Yen</select><input type=radio name=one>
  <td><button>Open</button><a href=next>Edit</a><span class=pane>text</span><span class=hint>hint</span>`;

const PAGE = `${STYLE}<base href=/a/><div style="display: flex"><p id=spacer></p><p id=gauge style="flex: 1"><b class=wide>Wide</b></div>
  <span id=marker></span><span class="a,b"></span><span id=flag></span><span id=slot>slot</span>
  <input id=query placeholder=Find><input type=checkbox id=filter><h1>Bills</h1><span id=unit>Amount</span>
  <label for=pick1 id=label>Pick</label><div popover>Tip</div><dialog><button>Close</button></dialog>
  <div id=veil hidden style="position: fixed; inset: 0; background: #0008"><p>Sure? <button>Yes</button></div>
  <main><fieldset><table><tr><th>Bill<th>State<th>Fields<th>Action${times(6, row)}</table></fieldset>
  <section><div class="line head"><b>Name</b><b>Amount</b><b>Do</b></div>
  ${times(4, (n) => `<div class="line row"><span>Payee ${n}</span><span class=note>${n}.50</span><button>Pay</button></div>`)}</section>
  <div>${times(4, (n) => `<div class="card row"><h4>Card ${n}</h4><p class=memo>3<sup>50</sup></p><span>Limit</span><input><button>Stop</button></div>`)}</div>
  <ul>${times(4, (n) => `<li class=row><a href=#${n} class=tab>Tab ${n}</a>`)}</ul><div class=fold>Folded</div>
  <div id=host><template shadowrootmode=open><style></style><p>Shadow <slot></slot></p></template><b class=tag>Slotted</b></div>
  <x-late>Defined</x-late><p class=slow>Slow</p><details name=one><summary>A</summary>First</details><details name=one><summary>B</summary>Second</details>
  <svg height=20><text y=15>Drawn<set attributeName=visibility to=hidden begin=indefinite /></text></svg>
  <form><input aria-label=Note value=first><output>0</output></form><div class=fold style="height: auto"><img alt="" style="display: block"><a href=up style="float: left; height: 0">Up</a></div>
  <iframe srcdoc="<p>Inside" height=30></iframe></main>${PADDING}
  <script>
    const all = (selector) => [...document.querySelectorAll(selector)];
    const any = (selector) => all(selector)[n % all(selector).length] ?? document.createElement('input');
    const flip = (object, name, one = true, other = false) => { object[name] = object[name] === one ? other : one };
    const drawn = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    const adopted = new CSSStyleSheet();
    document.adoptedStyleSheets = [adopted];
    adopted.replaceSync('.note {}');
    const fade = document.querySelector('td .note').animate({ visibility: ['hidden', 'hidden'] }, { delay: 1e6, duration: 1e6 });
  </script>`;

/** Scripts of the page, where `any` picks by the number `n`, and calls to the browser. Most undo themselves next time. */
const CHANGES = [
  `any('.row .note, .row th, h4, sup').textContent = n`,
  `any('.row .tag, .row .memo').firstChild?.appendData('1')`,
  `any('.row').remove()`,
  `any('.row').after(any('.row').cloneNode(true))`,
  `any('.row').parentElement.prepend(any('.row'))`,
  `any('li').append(document.createElement('b'))`,
  `any('.row > td:nth-child(2)').replaceChildren()`,
  `any('td').toggleAttribute('rowspan') && (any('td').rowSpan = 2)`,
  `any('.row, .row *').classList.toggle('gone')`,
  `any('.tab, .row button').classList.toggle('active')`,
  `any('main, table, section').classList.toggle('compact')`,
  `any('table, ul').classList.toggle('faint')`,
  `flip(any('table, section'), 'ariaDisabled', 'true', null)`,
  `flip(any('.head b'), 'ariaSort', 'ascending', null)`,
  `flip(any('fieldset'), 'disabled')`,
  `flag.classList.toggle('on')`,
  `flip(slot, 'textContent', '', 'slot')`,
  `flip(filter, 'checked')`,
  `flip(query, 'value', 'x', '')`,
  `flip(any('.row [type=checkbox], .row [type=radio]'), 'checked')`,
  `flip(any('.row [type=checkbox]'), 'indeterminate')`,
  `flip(any('.row input:not([type])'), 'value', '', 'v' + n)`,
  `flip(any('select'), 'selectedIndex', 1, 0)`,
  `any('.row input, .row button').focus()`,
  `query.focus()`,
  `flip(location, 'hash', '#marker', '#none')`,
  `flip(any('base'), 'href', location.origin + '/b/', '/c/')`,
  `any('h1').textContent = 'Bills ' + n`,
  `unit.textContent = 'Amount ' + n`,
  `flip(any('#unit, #other'), 'id', 'unit', 'other'); window.unit = any('#unit, #other')`,
  `label.textContent = 'Pick ' + n`,
  `label.htmlFor = any('.row [type=checkbox]').id`,
  `flip(any('.card span'), 'textContent', 'Cap', 'Limit')`,
  `all('#values')[0]?.remove() ?? (n % 2 && document.body.insertAdjacentHTML('beforeend', '<datalist id=values></datalist>'))`,
  `any('.row span').addEventListener('click', () => {})`,
  `any('.row span').onmousedown = () => {}`,
  `any('[popover]').togglePopover()`,
  `any('dialog').showModal(); setUndo(() => any('dialog').close())`,
  `veil.hidden = false; setUndo(() => { veil.hidden = true })`,
  `flip(extra, 'textContent', '.memo { cursor: pointer }', '')`,
  `extra.sheet.insertRule('.row:nth-child(' + (n % 6) + ') .hint { display: block }')`,
  `flip(adopted.cssRules[0].style, 'display', 'none', '')`,
  `flip(adopted, 'disabled')`,
  `document.adoptedStyleSheets = document.adoptedStyleSheets.length ? [] : [adopted]`,
  `flip(document.styleSheets[0], 'disabled'); setUndo(() => flip(document.styleSheets[0], 'disabled'))`,
  `flip(spacer.style, 'width', '90%', '0px')`,
  `flip(any('.pane').style, 'animation', 'auto', 'hide 0s forwards')`,
  `fade.currentTime = fade.currentTime > 1e6 ? 0 : 1.5e6`,
  `any('.row .memo').animate({ visibility: 'hidden' }, { fill: 'forwards' })`,
  `flip(any('.pane'), 'innerText', 'a\\nb\\nc', 'a')`,
  `scrollTo(0, n)`,
  `try { any('x-part').attachShadow({ mode: n % 2 ? 'open' : 'closed' }).innerHTML = '<button>Within</button>' } catch {}`,
  `host.shadowRoot.querySelector('p').firstChild.data = 'Shadow ' + n`,
  `flip(host.shadowRoot.firstChild, 'textContent', '::slotted(*) { display: none }', '')`,
  `flip(any('#host > b'), 'slot', 'none', '')`,
  `customElements.get('x-late') ?? customElements.define('x-late', class extends HTMLElement {})`,
  `any('.slow').classList.add('faint'); setUndo(() => any('.slow').getAnimations()[0]?.finish())`,
  `any('set').beginElement(); setUndo(() => { any('set').endElement(); return drawn() }); await drawn()`,
  `flip(any('details'), 'open')`,
  `any('form input').value = any('output').value = n; setUndo(() => any('form').reset())`,
  `any('.row input').setCustomValidity(n % 2 ? 'Wrong' : '')`,
  `any('.row option').text = 'Option ' + n`,
  `any('img').src = 'data:image/svg+xml,<svg xmlns="http://www.w3.org/2000/svg" width="9" height="' + (n + 1) + '"/>'; await any('img').decode()`,
  `extra.textContent = '@import "data:text/css,.tab { cursor: text }";'; await drawn()`,
  `any('.pane').scrollTop = n`,
  (n) => ['Input.dispatchMouseEvent', { type: 'mouseMoved', x: 50, y: 200 + (n % 200) }],
  `frames[0].document.body.textContent = 'Inside ' + n`,
  `flip(document, 'designMode', 'on', 'off'); setUndo(() => { document.designMode = 'off' })`,
  (n) => ['Input.insertText', { text: String(n) }],
  (n) => [
    'Emulation.setDeviceMetricsOverride',
    { width: n % 2 ? 650 : 1000, height: n % 3 ? 800 : 390, deviceScaleFactor: 1, mobile: false },
  ],
  (n) => ['Emulation.setEmulatedMedia', { features: [{ name: 'prefers-color-scheme', value: n % 2 ? 'dark' : '' }] }],
];

const TARGETS = [
  'button "Open"',
  'row ~"due" >> checkbox',
  'text=memo',
  'clickable',
  'textbox ~"Amount"',
  'row >> has="note"',
];

/** Runs beside the reader's own code, in its world. */
const besideReader = (tab, code: string) => tab.page.frames.main.world.evaluate(code);

/** The page seems small to a reader during `work`, so it keeps nothing. */
async function afresh(tab, work: () => Promise<unknown>) {
  await besideReader(tab, 'document.getElementsByTagName = (tag) => tag === "*" ? [] : document.querySelectorAll(tag)');
  return work().finally(() => besideReader(tab, 'delete document.getElementsByTagName'));
}

/** How many styles the reader looks at during `work`. */
async function looksDuring(tab, work: () => Promise<unknown>) {
  await besideReader(
    tab,
    'looks = 0; self.own ??= getComputedStyle; getComputedStyle = (...args) => (looks++, own(...args))',
  );
  await work();
  return (await besideReader(tab, 'looks')).result.value;
}

test('after any change, what is kept reads and is found like the page read afresh', async () => {
  const tab = await open(PAGE);
  const fresh = await attach(tab.page.id);
  const look = async ({ reader }, n: number) => [
    await reader.read({ format: 'tree', links: n % 5 === 0 }),
    n % 4 === 0
      ? await reader.read({ format: 'text' })
      : (await reader.findAll(TARGETS[n % TARGETS.length])).slice(0, 20).map(({ description }) => description),
  ];
  const compare = async (n: number, what: unknown) =>
    assert.deepEqual(await look(tab, n), await afresh(fresh, () => look(fresh, n)), `after ${what}, with n = ${n}`);
  await tab.run('setUndo = (work) => { undo = work }');
  await compare(0, 'nothing');
  const [kept, all] = [await looksDuring(tab, tab.tree), await looksDuring(fresh, () => afresh(fresh, fresh.tree))];
  assert.ok(kept * 2 < all, `Only one of the readers is to keep its results: ${kept} and ${all} looks.`);

  const { seed, numRuns } = cases(1);
  const orders = fc.sample(fc.shuffledSubarray(CHANGES, { minLength: CHANGES.length }), { seed, numRuns });
  const numbers = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: numRuns * CHANGES.length });
  for (const [index, change] of orders.flat().entries()) {
    const n = numbers[index];
    if (typeof change === 'string') await tab.run(`n = ${n}; undo = undefined; (async () => { ${change} })()`);
    else await tab.page.session.send(...change(n));
    await compare(n, change);
    if (!String(change).includes('setUndo')) continue;
    await tab.run('undo()');
    await compare(n, `undoing ${change}`);
  }
});

const LARGE = `<style>tr:hover > * { background: #eee } tr:is(:focus-within, :hover) b { display: none }</style>
  <input aria-label=Find><p id=news>Nothing</p><table><tr><th>Payee<th>Amount<th>Action
  ${times(220, (n) => `<tr><td>Invoice ${n}<td>${n}.50 <b>due</b><td><button>Open</button>`)}</table>`;

test('a small change on a large page has only a small part read again', async () => {
  const tab = await open(LARGE);
  const find = () => tab.reader.find('row ~"Invoice 199" >> button "Open"');
  const readAndFind = () => tab.tree().then(find);
  assert.ok((await looksDuring(tab, readAndFind)) > 2000);
  for (const [change, shown] of [
    ['news.textContent = "Saved"', '"Saved"'],
    ['document.querySelector("input").value = "Acme"', '= "Acme"'],
    ['document.querySelectorAll("button")[200].focus()', '|201.50|button "Open"'],
    ['document.querySelectorAll("td")[30].append(" (paid)")', '|Invoice 11 (paid)|'],
    ['document.querySelector("table").insertRow(5).innerHTML = "<td>New<td>1.00<td>"', '|New|1.00|'],
  ]) {
    await tab.run(`${change}; 0`);
    const looks = await looksDuring(tab, readAndFind);
    assert.ok(looks < 150, `${looks} looks after ${change}`);
    assert.ok((await tab.tree()).includes(shown), shown);
  }
  const { x, y } = await tab.run('scrollTo(0, 0); document.querySelector("td").getBoundingClientRect().toJSON()');
  await tab.page.session.send('Input.dispatchMouseEvent', { type: 'mouseMoved', x: x + 5, y: y + 5 });
  assert.match(await tab.tree(), /\|Invoice 1\|1.50\|/);
});

test('a listener on the document or on a text has nothing read again', async () => {
  const tab = await open(LARGE);
  const before = await tab.tree();
  await tab.run(`for (const node of [document, news.firstChild]) node.addEventListener('click', () => {})`);
  assert.ok((await looksDuring(tab, tab.tree)) < 150);
  assert.equal(await tab.tree(), before);
});

test("another site's style sheet is followed, and a page whose rules cannot be is read afresh", async () => {
  const rule = '#flag:checked ~ p b { display: none }';
  const sheet = (text: string) =>
    serveElsewhere((_, response) => response.writeHead(200, { 'content-type': 'text/css' }).end(text));
  const versions = [rule, 'p { color: red }'];
  const changing = serveElsewhere((_, response) =>
    response.writeHead(200, { 'content-type': 'text/css', 'cache-control': 'no-store' }).end(versions.shift()),
  );
  const styles = [
    [`<link rel=stylesheet href=${changing}><script>0</script><link rel=stylesheet href=${changing}>`, false],
    [`<link rel=stylesheet href=${sheet(rule)}>`, true],
    [`<style>@layer base; @import "${sheet(rule)}";</style>`, true],
    [`<link rel=stylesheet href=${sheet(`@import "${sheet(rule)}";`)}>`, false],
    [`<style>@scope (body) { ${rule} }</style>`, false],
  ] as const;
  for (const [style, isKept] of styles) {
    const tab = await open(
      `${style}<script>0</script><input type=checkbox id=flag><p><b>due</b></p>${'<i>a</i>'.repeat(1100)}`,
    );
    assert.match(await tab.tree(), /due/);
    assert.equal((await looksDuring(tab, tab.tree)) < 100, isKept, style);
    await tab.run('flag.checked = true');
    assert.doesNotMatch(await tab.tree(), /due/, style);
  }
});

test('a patch gives the later tree, and the rows that are left out of a comparison hold no change', () => {
  const rows = Array.from({ length: 60 }, (_, n) => `  |Invoice ${n}|${n % 2 ? `button "Open" e${n + 10}` : ''}`);
  const earlier = ['"Saved"', 'table e1', '  header |Payee|Action', ...rows, 'button "More" e2'];
  const line = fc.constantFrom('  |New|', '  |Invoice 7|paid', 'table e3', '"Failed"');
  const edit = fc.tuple(fc.nat(earlier.length), fc.nat(3), fc.array(line, { maxLength: 2 }));
  const changes = (trees: string[]) =>
    changesBetween(outlineOf(trees[0]), outlineOf(trees[1])).map(({ sign, line, inside }) => [sign, line.text, inside]);
  assert.ok(withoutSameRows(earlier.join('\n'), earlier.slice(1).join('\n'))[0].split('\n').length < 20);
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 3 }), (edits) => {
      const later = edits.reduce((all, [at, count, added]) => all.toSpliced(at, count, ...added), earlier);
      assert.deepEqual(patched(earlier, patchFor(earlier, later)), later);
      const trees = [earlier.join('\n'), later.join('\n')];
      assert.deepEqual(changes(withoutSameRows(...trees)), changes(trees));
    }),
    cases(200),
  );
});
