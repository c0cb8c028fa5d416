import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { wrongKind } from '../src/guards/file-kind.ts';
import { becomes, click, failed, setUpBrowsing, succeeded } from './support/browsing.ts';

const { rig, act, tryAct, open, call } = setUpBrowsing({
  COMET_TIMINGS: JSON.stringify({ lateDownload: 400, fileChooser: 400 }),
});

const inRoot = (path: string) => join(rig.bridge.cwd, path);
const contentOf = (path: string) => readFileSync(inRoot(path), 'utf8');
const download = (target: string, path: string, more = {}) => ({ action: 'download', target, path, ...more });
const reply = (status: number, headers: object, body = '') =>
  rig.pages.serve((_request, response) => response.writeHead(status, { ...headers }).end(body));
const attachment = (name: string) => ({ 'content-disposition': `attachment; filename="${name}"` });

const SIGN_IN = '<title>Welcome back</title><form><input name=user><input type=password></form>';
const SAVE = `<script>const save = (blob, name) =>
  Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(blob), download: name }).click()</script>`;
const pdfOf = (mark: string) =>
  [
    '%PDF-1.4',
    `% ${mark}`,
    '1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj',
    '2 0 obj <</Type /Pages /Count 1 /Kids [3 0 R]>> endobj',
    '3 0 obj <</Type /Page /MediaBox [0 0 99 99] /Parent 2 0 R>> endobj',
    'trailer <</Root 1 0 R>>',
    '%%EOF',
  ].join('\n');

describe('a file is of the kind that its name promises', () => {
  test('by its content', () => {
    const kindOf = (name: string, content: string | Buffer) => wrongKind(name, Buffer.from(content))?.is;
    const page = '\n<!-- a --><!DOCTYPE html><h1>Sorry</h1>';
    assert.equal(kindOf('a.CSV', `\ufeff${page}`), 'a web page');
    assert.equal(kindOf('a.csv', Buffer.from(`\ufeff${page}`, 'utf16le')), 'a web page');
    assert.equal(kindOf('a.xls', page), 'a web page');
    assert.equal(kindOf('a.json', page), 'a web page');
    assert.equal(kindOf('a.html', `<html>${SIGN_IN}`), 'a sign-in page');
    assert.equal(kindOf('a.csv', '{"error": "expired"}'), 'JSON');
    assert.equal(kindOf('a.xls', '[{"error": "expired"}]'), 'JSON');
    assert.equal(kindOf('a.csv', '<style>p {}</style><p>Sorry'), 'a web page');
    assert.equal(kindOf('a.csv', '<?xml version="1.0"?><Fault/>'), 'XML');
    assert.equal(kindOf('a.csv', pdfOf('')), 'a PDF');
    assert.equal(kindOf('a.xlsx', 'a,b'), 'of another kind');
    assert.equal(kindOf('a.pdf', ''), 'empty');
    const fine = {
      'a.csv': '<none>,"<html>"\n1,2',
      'a.xls': '<html><table><tr><td>1</table>',
      'a.html': page,
      'a.ofx': '<?xml version="1.0"?><OFX>',
      'a.xml': '<title>A list</title>',
      'a.json': '{"error": null}',
      'a.pdf': `\n${pdfOf('')}`,
      'a.xlsx': 'PK\x03\x04',
      'a.dat': '{"a": 1}',
    };
    for (const [name, content] of Object.entries(fine)) assert.equal(kindOf(name, content), undefined, name);
  });

  test('a sign-in page, an error or nothing never replaces a good file', async () => {
    const lapsed = reply(302, { location: rig.pages.serve(SIGN_IN) });
    const moved = reply(302, { location: rig.pages.serve('<title>Home</title>') });
    const fetched = (url: string) => `fetch('${url}').then((r) => r.blob()).then((b) => save(b, 'rows.csv'))`;
    await open(`${SAVE}<a download href="${lapsed}">Lapsed</a> <a download href="${moved}">Moved</a>
      <a download href="${reply(403, {}, 'No')}">Barred</a> <a href="${lapsed}">Plain</a>
      <button onclick="${fetched(reply(500, { 'content-length': 10 }, 'Try later.'))}">Refused</button>
      <a href="${reply(200, attachment('rows.csv'))}">Empty</a>`);
    writeFileSync(inRoot('rows.csv'), 'good');
    assert.match(await act(download('text=Empty', 'new.csv')), /0 bytes: the file is empty/);
    failed(await tryAct(download('text=Moved', 'out/')), 'DOWNLOAD_FAILED', /is a web page/);
    const causes = {
      Lapsed: /sign-in page[\s\S]*Welcome back/,
      Barred: /HTTP 403/,
      Refused: /HTTP 500/,
      Empty: /is empty/,
      Plain: /sign-in page/,
    };
    for (const [name, cause] of Object.entries(causes)) {
      failed(await tryAct(download(`text=${name}`, 'rows.csv', { overwrite: true })), 'DOWNLOAD_FAILED', cause);
      assert.equal(contentOf('rows.csv'), 'good');
    }
    assert.ok(readdirSync(inRoot('downloads')).every((name) => name.endsWith('.rejected')));
    assert.deepEqual(readdirSync(rig.browser.downloads), []);
  });
});

describe('a step takes only the download that it caused', () => {
  /** January's export is answered only once February's has been asked for. */
  function exports() {
    let sendJanuary = () => {};
    const send = (response, month: string) => response.writeHead(200, attachment('export.csv')).end(month);
    const jan = rig.pages.serve((_request, response) => {
      sendJanuary = () => send(response, 'January');
    });
    const feb = rig.pages.serve(async (_request, response) => {
      sendJanuary();
      await becomes(() => existsSync(inRoot('downloads/export.csv')), true);
      send(response, 'February');
    });
    return { Jan: jan, Feb: feb };
  }
  const ways = {
    link: (month: string, url: string) => `<a download href="${url}">${month}</a>`,
    script: (month: string, url: string) =>
      `<button onclick="fetch('${url}').then((r) => r.blob()).then((b) => save(b, 'export.csv'))">${month}</button>`,
  };
  for (const [way, control] of Object.entries(ways)) {
    test(`an earlier export by ${way} comes first`, async () => {
      await open(SAVE + Object.entries(exports()).map(([month, url]) => control(month, url)));
      failed(await tryAct(download('text=Jan', 'jan.csv', { timeout: 500 })), 'DOWNLOAD_FAILED', /No download began/);
      await act(download('text=Feb', 'feb.csv'));
      assert.deepEqual([contentOf('feb.csv'), contentOf('downloads/export.csv')], ['February', 'January']);
    });
  }

  test('one that only a timer explains is not trusted while another is overdue', async () => {
    await open(`${SAVE}<button>Jan</button> <button onclick="save(new Blob(['March']), 'c.csv')">Mar</button>
      <button onclick="setTimeout(() => save(new Blob(['Which?']), 'b.csv'), 900)">Feb</button>`);
    failed(await tryAct(download('text=Jan', 'jan.csv', { timeout: 300 })), 'DOWNLOAD_FAILED');
    failed(await tryAct(download('text=Feb', 'feb.csv')), 'DOWNLOAD_FAILED', /may be the one that an earlier step/);
    await act(download('text=Feb', 'feb.csv'), download('text=Mar', 'mar.csv'));
    assert.equal(contentOf('mar.csv'), 'March');
  });

  test('one that ends after its step has failed goes to downloads/', async () => {
    const responses = [];
    const slow = rig.pages.serve((_request, response) => {
      response.writeHead(200, { ...attachment('slow.csv'), 'content-type': 'text/csv' }).write('a,b\n'.repeat(500));
      responses.push(response);
    });
    await open(`<a download href="${slow}">Export</a>`);
    writeFileSync(inRoot('kept.csv'), 'good');
    failed(await tryAct(download('link', 'kept.csv', { overwrite: true, timeout: 1500 })), 'DOWNLOAD_FAILED');
    await becomes(() => responses.length, 1);
    responses[0].end();
    await becomes(() => existsSync(inRoot('downloads/slow.csv')), true);
    assert.equal(contentOf('kept.csv'), 'good');
  });

  test('its own timeout also holds for finding and clicking its link', async () => {
    await open(`<a download hidden href="${reply(200, attachment('late.csv'), 'a,b')}">Export</a>
      <button onclick="setTimeout(() => (document.links[0].hidden = false), 6000)">Prepare</button>`);
    await act(click('button'), download('link', 'late.csv', { timeout: 60_000 }));
    assert.equal(contentOf('late.csv'), 'a,b');
  });

  test('a popup may start it', async () => {
    const popup = rig.pages.serve(`Wait <script>location = '${reply(200, attachment('a.csv'), 'a,b')}'</script>`);
    await open(`<a href="${popup}" target=_blank>Export</a>`);
    await act(download('link', 'a.csv'));
    assert.equal(contentOf('a.csv'), 'a,b');
  });
});

describe('a PDF that opens in the viewer is a download', () => {
  /** Each request gives other bytes, so a second one would show. */
  function oneTimePdf() {
    let count = 0;
    return rig.pages.serve(({ method }, response) =>
      response.writeHead(200, { 'content-type': 'application/pdf' }).end(pdfOf(`${method} ${++count}`)),
    );
  }

  test('by link, popup, form, frame or blob', async () => {
    const url = oneTimePdf();
    const show = (tag: string, source: string) =>
      `document.body.append(Object.assign(document.createElement('${tag}'), { src: ${source} }))`;
    const { url: pageUrl, run } = await open(`<a href="${url}">A</a> <a href="${url}" target=_blank>B</a>
      <form method=post action="${url}"><button>C</button></form> <button onclick="${show('embed', `'${url}'`)}">D</button>
      <button onclick="const at = made('tab'); window.open(at); window.URL.revokeObjectURL(at)">E</button>
      <button onclick="${show('iframe', "made('frame')")}">F</button>
      <script>const made = (mark) => window.URL.createObjectURL(
        new Blob([${JSON.stringify(pdfOf('MARK'))}.replace('MARK', mark)], { type: 'application/pdf' }))</script>`);
    const marks = { A: 'GET 1', B: 'GET 2', C: 'POST 3', D: 'GET 4', E: 'tab', F: 'frame' };
    await act(...Object.keys(marks).map((name) => download(`text=${name}`, `${name}.pdf`)));
    for (const [name, mark] of Object.entries(marks)) assert.equal(contentOf(`${name}.pdf`), pdfOf(mark));
    assert.equal(await run('location.href'), pageUrl);
    assert.equal((await rig.user.tabs()).length, 2);
  });

  test('one that the tab shows already is saved as it came', async () => {
    const url = oneTimePdf();
    await open(`<form method=post action="${url}"><button>Show</button></form>`);
    await act(click('button'), { action: 'pdf', path: 'a.pdf' }, { action: 'download', url, path: 'b.pdf' });
    assert.deepEqual([contentOf('a.pdf'), contentOf('b.pdf')], [pdfOf('POST 1'), pdfOf('POST 1')]);
  });
});

test("a click's reply has the file of a download link that the site is slow to answer", async () => {
  const slow = rig.pages.serve((_request, response) => setTimeout(() => response.end('a,b'), 400));
  await open(`<a download="quick.csv" href="data:text/csv,a">Quick</a> <a download="slow.csv" href="${slow}">Slow</a>`);
  assert.match(await act(click('text=Quick'), click('text=Slow')), /downloads.quick\.csv[\s\S]*downloads.slow\.csv/);
  assert.equal(contentOf('downloads/slow.csv'), 'a,b');

  await open(`<script>var navigation = ['Home']</script>
    <button onclick="setTimeout(() => (this.textContent = 'Later'), 150)">Now</button>`);
  assert.match(await act(click('button')), /button "Later"/);
});

test('a name that is too long is shortened, or named as the cause', async () => {
  const name = `${'n'.repeat(300)}.csv`;
  await open(`${SAVE}<a href="${reply(200, attachment(name), 'a,b')}">Get</a>
    <button onclick="save(new Blob(['a']), '${name}')">Make</button>`);
  assert.match(await act(download('link', 'out/')), /n\.csv \(3 bytes\)/);
  failed(await tryAct(download('button', 'a.csv')), 'DOWNLOAD_FAILED', /name is too long/);
});

test('a zone takes a dropped file, and a file picker is named as the cause', async () => {
  const { run } = await open(`<p id=zone>Drop here</p> <p>Elsewhere</p>
    <button onclick="showOpenFilePicker()">Open</button> <button onclick="showSaveFilePicker()">Save</button>
    <script>
      document.ondragover = document.ondrop = (event) => event.preventDefault();
      zone.ondrop = (event) => { window.got = event.dataTransfer.files[0].text() };
    </script>`);
  writeFileSync(inRoot('up.txt'), 'hello');
  const upload = (target: string) => ({ action: 'upload', target, path: 'up.txt' });
  failed(await tryAct(upload('text=Elsewhere')), 'ACTION_FAILED', /did not take the file/);
  assert.match(await act(upload('#zone')), /dropped on/);
  assert.equal(await run('got'), 'hello');
  failed(await tryAct(upload('button "Open"')), 'ACTION_FAILED', /system's file picker/);
  failed(await tryAct(download('button "Save"', 'a.csv')), 'DOWNLOAD_FAILED', /system's file picker/);
});

test('the step after an upload waits until the page has read and sent the file', async () => {
  const { run } = await open(`<input type=file><button onclick="seen.push('click')">Next</button><script>var seen = [];
    document.querySelector('input').onchange = async ({ target }) => {
      for (let count = 0; count < 30; count++) await target.files[0].text();
      await fetch('${reply(200, {})}', { method: 'PUT' });
      seen.push('sent');
    }</script>`);
  writeFileSync(inRoot('up.txt'), 'hello');
  await act({ action: 'upload', target: 'input', path: 'up.txt' }, click('text=Next'));
  assert.deepEqual(await run('seen'), ['sent', 'click']);
});

test("a printed PDF has the page's own title", async () => {
  const { run } = await open('<title>Receipt 7</title>Paid');
  await act({ action: 'pdf', path: 'a.pdf' });
  assert.match(contentOf('a.pdf'), /\/Title \(Receipt 7\)/);
  assert.match(await run('document.title'), /^\[comet-agent:/);
});

describe("the browser's own prompts", () => {
  const dialog = (value: string) => ({ action: 'dialog', value });
  const press = { action: 'press', value: 'x' };
  const COUNT_KEYS = '<script>var keys = 0; onkeydown = () => keys++</script>';

  test('printing is named, and the tab goes on', async () => {
    const slowLogo = rig.pages.serve((_request, response) => setTimeout(() => response.end(), 200));
    const receipt = rig.pages.serve(`<body onload="print()"><img src="${slowLogo}">Receipt`);
    const { run } = await open(`${COUNT_KEYS}<button onclick="print()">Page</button>
      <button onclick="frames[0].print()">Frame</button> <iframe></iframe>
      <button onclick="const w = window.open(); w.document.write('Paid'); w.print(); w.close()">Written</button>
      <button onclick="window.open('${receipt}')">Loaded</button>`);
    assert.match(await act(click('text=Page')), /^The page asked to print/m);
    assert.match(await act(click('text=Frame')), /^A frame of the page asked to print/m);
    assert.match(await act(click('text=Written')), /Popup, tab[\s\S]*^A popup asked to print/m);
    assert.match(await act(click('text=Loaded')), /^A popup asked to print/m);
    assert.doesNotMatch(await act(press, { action: 'pdf' }), /asked to print/);
    assert.equal(await run('keys'), 1);
    writeFileSync(inRoot('job.json'), JSON.stringify([click('text=Page')]));
    assert.match(
      (await call('comet_playbook', { action: 'run', name: 'job.json' })).text,
      /^Note: The page asked to print/m,
    );
  });

  test('printing between two calls is named in the next reply, and only there', async () => {
    const { run } = await open('<button>Receipt</button>');
    assert.doesNotMatch(await act(click('button')), /asked to print/);
    await run('print()');
    assert.match(await act(press), /^The page asked to print/m);
    assert.doesNotMatch(await act(press), /asked to print/);
    await run('print()');
    const next = { action: 'navigate', url: rig.pages.serve('Next') };
    assert.match(await act(next), /^An earlier page asked to print, and nothing was printed\.$/m);
  });

  test('printing is named though the page then hangs', async () => {
    const hang = rig.pages.hang();
    const { run } = await open('<button>Receipt</button>');
    await act(click('button'));
    await run(`print(); ${hang.script}`);
    const response = await hang.began;
    const { text } = await tryAct({ action: 'pause', value: 0 });
    response.end();
    assert.match(text, /^The page asked to print/m);
  });

  test('a permission is named, can be refused, and is never granted', async () => {
    const { run, tabId } = await open(`<script>var seen = []</script>
      <button onclick="navigator.geolocation.watchPosition(() => seen.push('yes'), (e) => seen.push(e.code))">Near</button>`);
    assert.match(await act(click('button')), /asks for permission to know the user's location, and waits/);
    failed(await tryAct(dialog('accept')), 'PROMPT_OPEN', /only they can say yes/);
    assert.deepEqual(await run('seen'), []);
    assert.doesNotMatch(await act(dialog('dismiss')), /and waits/);
    assert.deepEqual(await run('seen'), [1]);
    const evaluate = (value: string) => ({ action: 'evaluate', value });
    failed(await tryAct(evaluate('navigator.clipboard.readText()')), 'PROMPT_OPEN', /read the clipboard/);
    assert.doesNotMatch(succeeded(await call('comet_inspect')), /comet-bridge/);

    // The held call goes on to the browser, which refuses it for want of a click.
    assert.match(await act(evaluate('void navigator.usb.requestDevice({}).catch((e) => seen.push(e.name))')), /device/);
    succeeded(await call('comet_tabs', { action: 'release', tabId }));
    await becomes(() => run('seen'), [1, 'TypeError']);
  });

  test('a permission that the user has decided on is no prompt', async () => {
    const url = rig.pages.serve('<button onclick="Notification.requestPermission().then((p) => document.title = p)">A');
    const elsewhere = rig.pages.otherSite(url, 'allowed.localhost');
    await rig.user.connection.browser.send('Browser.grantPermissions', {
      origin: new URL(elsewhere).origin,
      permissions: ['notifications'],
    });
    const { run } = await open(elsewhere);
    assert.doesNotMatch(await act(click('button')), /asks/);
    await becomes(async () => /granted$/.test(await run('document.title')), true);
  });

  test('another application is not opened, and the input stays with the page', async () => {
    const { run } = await open(`${COUNT_KEYS}<a href="meet://room">Join</a>
      <a href="${reply(302, { location: 'meet://room' })}">Detour</a>`);
    assert.match(await act(click('text=Join'), press), /asked to open another application, and none was opened/);
    assert.equal(await run('keys'), 1);
    await act(click('text=Detour'));
    await becomes(
      async () => /asks to open another application, and takes no input/.test((await tryAct(press)).text),
      true,
    );
    failed(await tryAct(press), 'PROMPT_OPEN');
    await act(dialog('dismiss'), { action: 'evaluate', value: 'keys = 0' }, press);
    assert.equal(await run('keys'), 1);
  });

  test('a request for a user name and password is named; a plain 401 or a slow request is not', async () => {
    const guarded = reply(401, { 'www-authenticate': 'Basic realm="Office"' });
    const { run } = await open(`${COUNT_KEYS}<button onclick="fetch('${guarded}')">Load</button>
      <button onclick="fetch('${reply(401, { 'www-authenticate': 'Bearer' })}')">Token</button>
      <button onclick="fetch('${rig.pages.serve(() => {})}')">Poll</button>`);
    assert.doesNotMatch(await act(click('text=Token')), /user name/);
    assert.doesNotMatch(await act(click('text=Poll')), /user name/);
    assert.match(await act(click('text=Load')), /user name and password/);
    failed(await tryAct(press), 'PROMPT_OPEN');
    await act(dialog('dismiss'), press);
    assert.equal(await run('keys'), 1);

    failed(await tryAct({ action: 'navigate', url: guarded }), 'NAVIGATION_FAILED', /user name and password.*401/);
    failed(await tryAct(press), 'PROMPT_OPEN');
    await act(dialog('dismiss'), { action: 'evaluate', value: 'keys = 0' }, press);
    assert.equal(await run('keys'), 1);
  });
});
