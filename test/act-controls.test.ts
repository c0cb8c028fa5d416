import assert from 'node:assert/strict';
import { test } from 'node:test';
import { click, failed, fill, select, setUpBrowsing, succeeded } from './support/browsing.ts';

const { call, act, tryAct, open, read } = setUpBrowsing({}, { keepsTab: true });

const QUICK = { timeout: 500 };

test('select takes links in a listbox, and leaves a ticked one ticked', async () => {
  const { run } = await open(`<div id=labels role=combobox tabindex=0 aria-controls=menu aria-expanded=false>Labels
    <div id=menu role=listbox hidden><input placeholder=Filter><div style="display: grid">
      <a href=#>invoice</a><a href=# class=checked>tax</a><a href=#>rent</a></div></div></div><script>
    labels.onclick = (event) => {
      event.preventDefault();
      event.target.closest('a')?.classList.toggle('checked');
      menu.hidden = false;
      labels.ariaExpanded = true;
    };
  </script>`);
  await act(select('#labels', ['invoice', 'tax']));
  assert.deepEqual(await run('[...menu.querySelectorAll(".checked")].map((a) => a.text)'), ['invoice', 'tax']);
});

test('select takes options with a second text, rows of a grid and plain items, or lists them', async () => {
  const lists = {
    second: `<div role=listbox><div role=option>General ledger <small>1.00</small></div>
      <div role=option>General <small>368.34</small></div></div>`,
    grid: `<div role=grid><div role=row><div role=gridcell>Food</div><div role=gridcell>Daily</div></div>
      <div role=row><div role=gridcell>General</div><div role=gridcell>Monthly</div></div></div>`,
    plain: '<div><div>Food</div><div>General</div></div>',
    double: '<ul><li>Food<li>General</ul>',
  };
  const { run } = await open(`${Object.entries(lists)
    .map(([id, list]) => `<section><div id=${id} tabindex=0>Choose</div><div hidden>${list}</div></section>`)
    .join('')}<script>
    for (const { children: [trigger, list] } of document.querySelectorAll('section')) {
      trigger[trigger.id === 'double' ? 'ondblclick' : 'onclick'] = () => { list.hidden = false; };
      addEventListener('keydown', () => { list.hidden = true; });
      list.onclick = ({ target }) => {
        trigger.textContent = (target.closest('[role=option], [role=row]') ?? target).firstChild.textContent.trim();
        list.hidden = true;
      };
    }
  </script>`);
  for (const id of Object.keys(lists)) {
    await act(select(`#${id}`, 'General'));
    assert.equal(await run(`${id}.textContent`), 'General');
  }
  failed(await tryAct(select('#plain', 'Bills', QUICK)), 'ACTION_FAILED', /Its options: "Food", "General"/);
  failed(await tryAct(select('#second', 'Gen', QUICK)), 'ACTION_FAILED', /"General 368.34"/);
});

test('select fails where the list keeps an option with a longer name', async () => {
  await open(`<div id=payee role=combobox tabindex=0 onclick="list.hidden = false">Acme Freight</div>
    <div id=list hidden role=listbox onclick="hidden = true"><p role=option>Acme<p role=option>Acme Freight</div>`);
  failed(await tryAct(select('#payee', 'Acme')), 'ACTION_FAILED', /does not show it/);
});

test('select does not take the marked letters of a search for a name', async () => {
  const { run } = await open(`<input id=payee role=combobox aria-controls=list><div id=list role=listbox></div><script>
    payee.oninput = () => { list.innerHTML = '<p role=option><span style="color: red">Acme</span> Holdings'; };
    list.onclick = () => { window.chosen = payee.value = list.textContent; list.textContent = ''; };
  </script>`);
  failed(await tryAct(select('#payee', 'Acme', QUICK)), 'ACTION_FAILED', /Its options: "Acme Holdings"/);
  assert.equal(await run('window.chosen'), undefined);
});

test('fill sets a slider by its keys, and says where it cannot stop', async () => {
  const { run } = await open(`<div id=rate role=slider tabindex=0 aria-label=Rate aria-valuemin=0 aria-valuemax=250
    aria-valuenow=10 style="height: 20px"></div><script>
    rate.onkeydown = ({ key }) => {
      const by = { ArrowRight: 2, ArrowLeft: -2, PageUp: 20, PageDown: -20, Home: -250, End: 250 }[key] ?? 0;
      rate.ariaValueNow = Math.max(0, Math.min(250, Number(rate.ariaValueNow) + by));
    };
  </script>`);
  for (const value of ['128', '250', '244']) {
    await act(fill('slider "Rate"', value));
    assert.equal(await run('rate.ariaValueNow'), value);
  }
  failed(await tryAct(fill('#rate', '300')), 'ACTION_FAILED', /from 0 to 250/);
  failed(await tryAct(fill('#rate', '241')), 'ACTION_FAILED', /does not stop at "241"/);
});

test('check and uncheck work where a class tells the state, and refuse where nothing does', async () => {
  const { run } =
    await open(`<style>div, .box { min-width: 20px; height: 20px } .switch.active, .box.checked { color: red }</style>
    <div id=mail class="switch active" onclick="classList.toggle('active')"></div>
    <label id=part onclick="children[0].classList.toggle('checked')"><span class=box></span> Part-time</label>
    <div id=both class=toggle><b class=toggle-on>On</b><b class=toggle-off>Off</b></div>
    <div id=plain class=tile onclick="title = 'clicked'">Plain</div>`);
  const states = '[mail.className, part.children[0].className]';
  for (let round = 0; round < 2; round++) {
    await act({ action: 'uncheck', target: '#mail' }, { action: 'check', target: '#part' });
    assert.deepEqual(await run(states), ['switch', 'box checked']);
  }
  await act({ action: 'check', target: '#mail' }, { action: 'expect', target: '#mail', value: 'true' });
  failed(await tryAct({ action: 'check', target: '#plain' }), 'ACTION_FAILED', /Use click/);
  failed(await tryAct({ action: 'check', target: '#both' }), 'ACTION_FAILED', /Use click/);
  assert.equal(await run('plain.title'), '');
});

test('fill replaces the text of an editor that takes keys through a hidden input', async () => {
  const { run } = await open(`<div id=editor style="position: relative; height: 100px">
    <textarea id=keys aria-label=Code style="position: absolute; width: 2px; padding: 0; border: 0"></textarea>
    <pre id=view style="position: absolute; inset: 0; margin: 0; background: white">old: 1</pre></div><script>
    model = view.textContent;
    let [from, to] = [0, 0];
    view.onmousedown = (event) => { event.preventDefault(); keys.focus(); };
    keys.onkeydown = ({ key }) => { if (key === 'a') [from, to] = [0, model.length]; };
    keys.oninput = () => {
      view.textContent = model = model.slice(0, from) + keys.value + model.slice(to);
      to = from += keys.value.length;
      keys.value = '';
    };
  </script>`);
  for (const target of ['textbox', '#editor', '#view']) {
    const text = `a:\n  b: ${target}\nc: 2`;
    await act(fill(target, text));
    assert.equal(await run('model'), text);
  }
});

test('a read says when an editor has drawn only a part of its text', async () => {
  const editor = (lines: number, height: number) => `<div style="position: relative; height: 100px; overflow: auto">
    <textarea style="position: absolute; width: 1px; padding: 0; border: 0"></textarea>
    <div aria-hidden=true style="height: ${height}px">${'<div>total: 1</div>'.repeat(lines)}</div></div>`;
  await open(editor(8, 5000));
  for (const format of ['tree', 'text']) assert.match(await read({ format }), /total: 1[\s\S]*may hold more/);
  await open(editor(2, 100));
  assert.doesNotMatch(await read(), /may hold more/);
});

test('at and keys give a point and modifiers to click, hover and drag', async () => {
  const { run } = await open(`<body style="margin: 0; height: 3000px">
    <canvas id=pad width=300 height=200 style="margin: 50px 100px"></canvas><script>
    heard = [];
    pad.onmousedown = pad.onmouseup = (event) =>
      heard.push([event.type.slice(5), event.offsetX, event.offsetY, ...(event.shiftKey ? ['shift'] : [])].join(' '));
    pad.onmousemove = ({ offsetX, offsetY }) => { window.over = [offsetX, offsetY]; };
  </script>`);
  const heard = () => run('heard.splice(0)');
  await act(click('#pad', { at: '10,20', keys: 'Shift' }), click('#pad', { at: '30,40' }));
  assert.deepEqual(await heard(), ['down 10 20 shift', 'up 10 20 shift', 'down 30 40', 'up 30 40']);
  await act({ action: 'drag', target: '#pad', at: '10,10', toAt: '200,150', keys: 'Shift' });
  assert.deepEqual(await heard(), ['down 10 10 shift', 'up 200 150 shift']);
  await act({ action: 'hover', target: '#pad', at: '7,8' });
  assert.deepEqual(await run('over'), [7, 8]);

  succeeded(await call('comet_screenshot'));
  await act({ action: 'click', at: '120,80' }, { action: 'drag', at: '110,60', toAt: '130,90' });
  assert.deepEqual(await heard(), ['down 20 30', 'up 20 30', 'down 10 10', 'up 30 40']);

  await run('scrollTo(0, 30)');
  failed(await tryAct({ action: 'click', at: '120,80' }), 'ACTION_FAILED', /scrolled/);
  failed(await tryAct(click('#pad', { at: '400,10', ...QUICK })), 'NOT_ACTIONABLE', /does not reach/);
  assert.match((await tryAct(click('#pad', { at: 'left' }))).text, /no point/);
  assert.match((await tryAct(click('#pad', { keys: 'a' }))).text, /modifiers alone/);
  assert.deepEqual(await heard(), []);
});

test('shapes that are no boxes take a click', async () => {
  const { run } =
    await open(`<script>heard = []; onclick = (event) => { event.preventDefault(); heard.push(event.target.closest('[id]').id); };</script>
    <svg width=300 height=120 fill=none stroke=black stroke-width=6>
      <circle id=ring cx=60 cy=60 r=50 /><line id=line x1=150 y1=60 x2=280 y2=60 /></svg>
    <div id=corner style="width: 90px; height: 90px; background: red; clip-path: polygon(0 0, 25% 0, 0 25%)"></div>
    <a id=contents href=# style="display: contents"><span>Open</span></a>
    <img usemap=#plan width=100 height=100 src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>">
    <map name=plan><area id=room href=# alt=Room shape=circle coords=20,20,10></map>`);
  const ids = ['ring', 'line', 'corner', 'contents', 'room'];
  await act(...ids.map((id) => click(`#${id}`)));
  assert.deepEqual(await run('heard'), ids);
});

test('a drop that the zone does not take is a failure', async () => {
  const { run } = await open(`<p id=card draggable=true ondragstart="late.hidden = false">Card</p>
    <p id=wall>Wall</p><p id=late hidden ondragover="return false" ondrop="window.dropped = true">Bin</p>`);
  await act({ action: 'drag', target: '#card', to: '#late' });
  assert.equal(await run('dropped'), true);
  failed(await tryAct({ action: 'drag', target: '#card', to: '#wall' }), 'ACTION_FAILED', /did not take the drop/);
});

test('a switch that is only enabled is not taken to be on', async () => {
  const { run } = await open(`<style>.switch { width: 20px; height: 20px } .switch.on { color: red }</style>
    <div id=mail class="switch enabled" onclick="classList.toggle('on')"></div>`);
  await act({ action: 'check', target: '#mail' });
  assert.equal(await run('mail.className'), 'switch enabled on');
});

test('a form is read and used whatever its fields are called', async () => {
  const names = `action method elements submit id name title role style hidden children attributes className matches
    nodeType parentNode parentElement firstChild nextSibling assignedSlot shadowRoot`.split(/\s+/);
  const { run } = await open(`<main><form aria-label=Booking style="display: contents"
      onsubmit="window.sent = new FormData(this).get('guest'); return false">
    ${names.map((name) => `<input type=hidden name=${name}>`).join('')}
    <p>Two nights</p><label>Guest <input name=guest></label><button>Book</button></form></main>`);
  assert.match(await read(), /form "Booking" e\d+\n +"Two nights"\n +textbox "Guest"/);
  assert.match(await read({ format: 'markdown' }), /Two nights/);
  await act(fill('textbox "Guest"', 'Ann'), click('text=Book'));
  assert.equal(await run('sent'), 'Ann');
});
