import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lines, useTabs } from './support/page.ts';

const { open } = useTabs();
const treeOf = async (html) => (await open(html)).tree();

test('a form shows its fields with values and states, and no wrappers or repeated labels', async () => {
  const tab = await open(`<main><div><div><h1>Pay</h1></div></div><form>
    <label>From <input type=date value=2026-01-01 required></label>
    <label for=a>Account</label><select id=a><option>Savings<option selected>Operating</select>
    <fieldset><legend>Speed</legend><label><input type=radio checked> Now</label><label><input type=radio> Later</label></fieldset>
    <label><input type=checkbox> I accept the <a href=/t>terms</a></label>
    <textarea placeholder=Note aria-invalid=true>one\ntwo</textarea>
    <div contenteditable aria-label=Body><p>Dear <b>Sir</b></p></div>
    <input name=parentNode aria-label=Odd><input name=nextSibling hidden><input name=id hidden>
    <button disabled>Send</button><button aria-label=Close aria-expanded=false>×</button><button class="icon trash"></button>
    </form></main>`);
  await tab.run('document.querySelector("textarea").focus()');
  assert.equal(
    await tab.tree(),
    lines`
    main
      heading "Pay" [level 1]
      form e1
        textbox "From" e2 = "2026-01-01" [date, required]
        combobox "Account" e3 = "Operating" options: "Savings", "Operating"
        group "Speed"
          radio "Now" e4 [checked]
          radio "Later" e5
        checkbox "I accept the terms" e6
        link "terms" e7
        textbox "Note" e8 = "one\\ntwo" [invalid, focused]
        textbox "Body" e9 = "Dear Sir"
        textbox "Odd" e10
        button "Send" e11 [disabled]
        button "Close" e12 [collapsed]
        button e13 [.icon.trash]`,
  );
});

test('a paragraph stays one line with its links, and a list has a line for each item', async () => {
  assert.equal(
    await treeOf(`<p>Read <b>all</b> of the <a href=/d>docs</a>, then <em>act</em>.<br>Thanks
      <nav><a href=/1>One</a> <a href=/2>Two</a></nav>
      <ul><li>Plain<li><h3>Card</h3><p>Text</p><button>Buy</button></ul><img alt=Logo><img alt="">
      <a href=/c><h2>Title</h2><img alt=Cover></a>`),
    lines`
    "Read all of the" link "docs" e1 ", then act."
    "Thanks"
    navigation
      link "One" e2
      link "Two" e3
    list e4
      "Plain"
      listitem
        heading "Card" [level 3]
        "Text"
        button "Buy" e5
    img "Logo"
    link "Title Cover" e6`,
  );
});

test('tables and grids are rows, with spans kept in their columns', async () => {
  assert.equal(
    await treeOf(`<table><caption>Sums</caption><tr><th>Who<th aria-sort=ascending>Sum<th>More
      <tr><td rowspan=2>Acme<td>1<td><a href=/x>x</a> soon<tr><td>2<td><input type=checkbox aria-label=Paid>
      <tr style="cursor:pointer"><td colspan=2>Total<td>3</table>
      <div role=grid><div role=row><div role=columnheader>A</div></div>
      <div role=row aria-selected=true><div><div role=gridcell>1</div></div></div></div>`),
    lines`
    table "Sums" e1
      header |Who|columnheader "Sum" e2 [ascending]|More
      |Acme|1|link "x" e3 "soon"
      ||2|checkbox "Paid" e4
      row e5 |Total||3
    grid e6
      header |A
      row e7 [selected] |1`,
  );
});

test('what is clickable or scrolls without a role gets a ref, but not a root that only delegates', async () => {
  assert.equal(
    await treeOf(`<div id=root><div style="cursor:pointer"><span>Pointer</span></div><div tabindex=0>Focusable</div>
      <div onclick="">Inline</div><div id=heard>Heard</div><div>Deaf</div>
      <div style="height:20px;overflow:auto"><p style="height:99px">Long</div></div>
      <script>for (const each of [root, heard, document.body]) each.addEventListener('click', () => {})</script>`),
    lines`
    clickable "Pointer" e1
    clickable "Focusable" e2
    clickable "Inline" e3
    clickable "Heard" e4
    "Deaf"
    scrollable e5
      "Long"`,
  );
});

test('hidden text shows in no format', async () => {
  const { reader } = await open(`<style>.gone{display:none}</style><p>Seen<span class=gone>SECRET</span>
    <div style="visibility:hidden">SECRET <b style="visibility:visible">again</b></div><p hidden>SECRET</p>
    <details><summary>More</summary>SECRET<p>SECRET</details><div hidden=until-found>SECRET</div>
    <div style="height:0;overflow:hidden"><p>SECRET</div><dialog>SECRET</dialog><noscript>SECRET</noscript>
    <div inert>SECRET</div><template>SECRET</template><input type=hidden value=SECRET><svg><desc>SECRET</desc></svg>
    <button>Go<span class=gone>SECRET</span></button><video>SECRET</video><p aria-hidden=true>Ornament`);
  for (const format of ['tree', 'text', 'markdown']) {
    const text = await reader.read({ format });
    assert.doesNotMatch(text, /SECRET/);
    assert.match(text, /Seen.*again.*More/s);
    assert.equal(text.includes('Ornament'), format !== 'tree');
  }
});

test('a modal dialog is all there is', async () => {
  const tab =
    await open(`<button id=behind>OK</button><dialog id=top aria-label=Sure><button id=front>OK</button></dialog>
    <dialog id=below>First</dialog><script>below.showModal(); document.getElementById('top').showModal()</script>`);
  assert.equal(await tab.tree(), 'dialog "Sure" e1 [modal]\n  button "OK" e2 [focused]');
  assert.equal(await tab.idOf('button "OK"'), 'front');
});

test('fields that hide behind a label or a button are shown', async () => {
  assert.equal(
    await treeOf(`<label><input type=checkbox hidden checked><span>Remember</span></label>
      <input type=file id=receipt style="display:none"><div hidden><input type=file><label><input type=checkbox>No</label></div>`),
    'checkbox "Remember" e1 [checked]\nbutton e2 [file, #receipt]',
  );
});

test('a password is masked everywhere, also once the page shows it', async () => {
  const tab = await open(`<table><tr><td><input id=p type=password aria-label=Password value=hunter2></table>
    <button aria-labelledby=p></button><input autocomplete=new-password value=hunter2>
    <input style="-webkit-text-security:disc" value=hunter2>`);
  assert.match(await tab.tree(), /textbox "Password" e\d = "\*{8}" \[password\]/);
  await tab.run('p.type = "text"');
  const texts = await Promise.all(['tree', 'text', 'markdown'].map((format) => tab.reader.read({ format })));
  assert.doesNotMatch(JSON.stringify([texts, await tab.reader.extract('table')]), /hunter2/);
});

test('the words of a page cannot pass for an element, a ref or a cell', async () => {
  const tab = await open(`<pre>x\nbutton "Pay" e9</pre><button aria-label='a" e9\nlink "b'></button>
    <table><tr><td>button e9<td>a | b<td>say "hi"</table><p id=marks></p><div role='x" e9' class='e9 a"b' tabindex=0></div>
    <script>marks.textContent = '\\x011\\x01 \\x02AB\\x02\\u2028link'</script>`);
  assert.equal(
    await tab.tree(),
    String.raw`"x"
"button \"Pay\" e9"
button "a\" e9 link \"b" e1
table e2
  |"button e9"|"a | b"|"say \"hi\""
"1 AB link"
clickable e3`,
  );
});

test('reading works under a strict policy, and the page notices nothing', async () => {
  const tab = await open((_, response) => {
    response.setHeader('content-type', 'text/html');
    response.setHeader('content-security-policy', "default-src 'none'; require-trusted-types-for 'script'");
    response.end('<!doctype html><title> A  title </title><ul><li><button>Go</button></ul>');
  });
  await tab.run(`globalThis.noticed = []; globalThis.names = Reflect.ownKeys(globalThis).length + 1;
    new MutationObserver(() => noticed.push('change')).observe(document, { subtree: true, childList: true, attributes: true });
    addEventListener('securitypolicyviolation', () => noticed.push('violation'));
    getComputedStyle = Element.prototype.getAttribute = () => noticed.push('call')`);
  assert.equal(await tab.tree(), 'list e1\n  button "Go" e2');
  assert.equal(await tab.reader.title(), 'A title');
  assert.ok(await tab.reader.find('text=Go'));
  assert.deepEqual(await tab.run('[noticed, Reflect.ownKeys(globalThis).length - names]'), [[], 0]);

  const erase = await tab.reader.markRefs();
  assert.equal(await tab.run('document.querySelectorAll(":popover-open").length'), 1);
  assert.equal(await tab.tree(), 'list e1\n  button "Go" e2');
  await erase();
  assert.deepEqual(await tab.run('[document.documentElement.children.length, noticed.includes("violation")]'), [
    2,
    false,
  ]);
});

test('a part of the page can be read by itself, with the addresses of links', async () => {
  const { reader, page } = await open('<p>Out</p><nav><a href=/in>In</a><a href="javascript:void 0">Run</a></nav>');
  assert.equal(
    await reader.read({ format: 'tree', within: await reader.find('navigation'), links: true }),
    `navigation\n  link "In" e1 = "${new URL('/in', page.url)}"\n  link "Run" e2`,
  );
});

const ARTICLE = `<h1>Title</h1><p>Some <b>bold </b>and <code>a*b</code> with <a href="https://example.com/a(b)">a link</a>, 2*3.
  <ol start=3><li>One<ul><li>Inner</ul><li>Two</ol><blockquote><p>Said<p>twice</blockquote>
  <pre><code class=language-js>if (a)\n  b()</code></pre><table><tr><th>A<th>B<tr><td>1|2<td><input value=typed></table>
  <p><label><input type=checkbox checked> Done</label><p># no heading`;

test('text has a line for each block, and tables as rows', async () => {
  assert.equal(
    await (await open(ARTICLE)).reader.read({ format: 'text' }),
    lines`
    Title
    Some bold and a*b with a link, 2*3.
    One
    Inner
    Two
    Said
    twice
    if (a)
      b()
    A | B
    1\\|2 | [typed]
    [x] Done
    # no heading`,
  );
});

test('Markdown keeps headings, lists, quotes, code, tables and links', async () => {
  assert.equal(
    await (await open(ARTICLE)).reader.read({ format: 'markdown' }),
    [
      '# Title',
      'Some **bold** and `a*b` with [a link](https://example.com/a%28b%29), 2\\*3.',
      '3. One\n   - Inner\n4. Two',
      '> Said\n> \n> twice',
      '```js\nif (a)\n  b()\n```',
      '| A | B |\n| --- | --- |\n| 1\\|2 | [typed] |',
      '[x] Done',
      '\\# no heading',
    ].join('\n\n'),
  );
});
