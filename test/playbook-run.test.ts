import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { startStandIn } from '../stand-in/index.ts';
import { becomes, click, failed, setUpBrowsing, succeeded } from './support/browsing.ts';
import { assertNoLeak } from './support/leaks.ts';
import { playing, runIdIn } from './support/playing.ts';

const site = await startStandIn();
after(() => site.close());
const browsing = setUpBrowsing({
  COMET_PERPLEXITY_URL: site.url,
  COMET_TIMINGS: JSON.stringify({ lateRows: 1000, moreRows: 300 }),
});
const { rig, call, cli, open, tryAct, trace } = browsing;
const { write, playbook, play, tryPlay, runOf } = playing(browsing);

const saved = (path: string) => readFileSync(join(rig.bridge.cwd, path), 'utf8');
const INVOICES = `<table><tr><th>Payee<th>2025<th>Action
  ${[
    ['Acme "North"', '120.00'],
    ['=cmd()', '5.00'],
    ['Globex', '1,300.50'],
  ]
    .map(
      ([payee, amount]) =>
        `<tr><td>${payee}<td>${amount}<td><button onclick="paid.push(this.closest('tr').cells[0].textContent)">Pay</button>`,
    )
    .join('')}
  </table><script>paid = []</script>`;
const PAY_LARGE = `
- { action: extract, target: table, as: invoices }
- action: for_each
  in: invoices
  as: invoice
  steps:
    - action: if
      value: '{{ invoice["2025"] }}'
      above: 100
      then: [{ action: click, target: 'row ~"{{ invoice.payee }}" >> button "Pay"', timeout: 300 }]
      else: [{ action: hover, target: table }]`;

test('loops and conditions act on the right rows, and saved rows are safe in a spreadsheet', async () => {
  const { run } = await open(INVOICES);
  const text = await play(
    `${PAY_LARGE}\n- { action: save, rows: invoices, path: out/all.csv }\n- { action: save, value: invoices, path: all.json }`,
  );
  assert.deepEqual(await run('paid'), ['Acme "North"', 'Globex']);
  assert.equal(
    saved('out/all.csv'),
    `Payee,2025,Action\n"Acme ""North""",120.00,Pay\n'=cmd(),5.00,Pay\nGlobex,"1,300.50",Pay\n`,
  );
  assert.equal(JSON.parse(saved('all.json'))[1].Payee, '=cmd()');
  assert.match(text, /^Done: job ran 6 steps[\s\S]*File: .*all\.csv[\s\S]*invoices: 3 rows/);
  const { status, kind, workflowId, journal } = await runOf(runIdIn(text));
  assert.deepEqual([status, kind, workflowId], ['completed', 'playbook', 'job']);
  assert.deepEqual(
    journal.map(({ action }) => action),
    ['extract', 'click', 'hover', 'click', 'save', 'save'],
  );
});

test('a failure names the step and shows the page, and a resume repeats nothing, also in a later daemon', async () => {
  const { run } = await open(INVOICES);
  await run('document.querySelectorAll("button")[2].disabled = true');
  const text = failed(
    await tryPlay(PAY_LARGE),
    'NOT_ACTIONABLE',
    /Step 2.1.1 \(click row .*\), in round 3, failed, before it did anything. It is at job.yaml:10:14/,
  );
  assert.match(text, /Globex.*button "Pay" e\d+ \[disabled\]/);
  const runId = runIdIn(text);
  const { status, journal } = await runOf(runId);
  assert.ok(status === 'failed' && journal.at(-1).screenshot);
  failed(await call('comet_playbook', { action: 'resume', runId, agentId: 'stranger' }), 'OWNERSHIP');

  await cli(['daemon', 'stop']);
  write('playbooks/job.yaml', PAY_LARGE.replace('hover', 'click'));
  assert.match((await playbook('resume', { runId })).text, /has changed in steps that had already run/);
  write('playbooks/job.yaml', PAY_LARGE.replace('300', '2000'));
  await run('document.querySelectorAll("button")[2].disabled = false');
  const replies = await Promise.all([playbook('resume', { runId }), playbook('resume', { runId })]);
  for (const reply of [...replies, await playbook('resume')])
    assert.match(succeeded(reply), /^Done: job ran 1 step, after 3 in earlier runs/);
  assert.deepEqual(await run('paid'), ['Acme "North"', 'Globex']);
});

test('paging goes to the end, however the site shows it, and never passes for finished before', async () => {
  const pager = (atEnd: string) => `<ul id=list></ul><nav><a id=next href="#">Next</a></nav><script>
    let page = 0;
    const show = () => { page++; list.innerHTML = '<li>' + page + 'a<li>' + page + 'b'; if (page === 3) { ${atEnd} } };
    next.onclick = () => (page < 3 && setTimeout(show, 250), false);
    show();
  </script>`;
  const paging = (more = '') => `
steps:
  - { action: repeat, next: link "Next", ${more} steps: [{ action: extract, target: li, as: rows, append: true }] }
outputs: { count: "{{ rows | count }}" }`;
  for (const atEnd of [
    'next.remove()',
    'next.ariaDisabled = true',
    'next.parentNode.className = "page-item disabled"',
  ]) {
    await open(pager(atEnd));
    assert.match(await play(paging()), /^count: 6$/m);
  }
  await open(pager('document.body.append("Last page")'));
  failed(await tryPlay(paging('timeout: 1500,')), 'ACTION_FAILED', /reads the same after the click on next/);
  await open(pager('document.body.append("Last page")'));
  assert.match(await play(paging('until: { text: Last page },')), /^count: 6$/m);
  await open(pager(''));
  failed(await tryPlay(paging('max: 2,')), 'LIMIT_REACHED', /not ended after 2 rounds/);
  assert.match(
    await play(paging().replace('"Next"', '"Nxet"')),
    /Note: Step 1 read one page, since nothing matched link "Nxet"/,
  );
});

test('paging fails where a page is lost or would count twice', async () => {
  const paging = '- { action: repeat, next: button, steps: [{ action: extract, target: li, as: rows, append: true }] }';
  const broken = rig.pages.serve((_request, response) => void response.writeHead(500).end('Sorry'));
  await open(`<li>a<li>b</li><button onclick="fetch('${broken}').then(() => this.remove())">Next</button>`);
  failed(await tryPlay(paging), 'NAVIGATION_FAILED', /HTTP 500/);
  await open(`<ul id=list><li>a<li>b</ul><button onclick="list.innerHTML += '<li>c'; this.remove()">More</button>`);
  const runId = runIdIn(failed(await tryPlay(paging), 'ACTION_FAILED', /rows of the page before are still there/));
  failed(await playbook('resume', { runId }), 'ACTION_FAILED', /rows of the page before are still there/);

  const signIn = rig.pages.serve('<table><tr><td>User<td><input><tr><td>Password<td><input></table>');
  await open(`<table><tr><th>Who<tr><td>Acme</table><button onclick="location = '${signIn}'">Next</button>`);
  failed(await tryPlay(paging.replace('li,', 'table,')), 'ACTION_FAILED', /no column of the page before/);

  await open(`<form action="${broken}" method=post><button>Pay</button></form>`);
  failed(
    await tryPlay('- { action: click, target: button }'),
    'NAVIGATION_FAILED',
    /HTTP 500[\s\S]*may have had its effect/,
  );
});

test('rows and conditions wait for a page that answers its input late', async () => {
  const page = `<input oninput="setTimeout(() => (hits.innerHTML = '<li>New<li>Newer'), 300)"><ul id=hits><li>Old<li>Older</ul>`;
  const typing = '- { action: fill, target: input, value: x }\n';
  await open(page);
  assert.match(await play(`${typing}- { action: extract, target: li, as: rows }`), /Newer/);
  await open(page);
  await play(`${typing}- { action: if, text: Older, steps: [{ action: back }] }`);
  const empty = 'inputs: { id: { default: "" } }\nsteps: [{ action: expect, target: ul, text: "{{ id }}" }]';
  failed(await tryPlay(empty), 'TEMPLATE_FAILED', /text of expect is empty/);
});

test('a read goes on once it shows the result of the input, and rests while more may come', async () => {
  // `later` stands for whatever the bridge cannot see. `putAside` is how libraries keep their timers.
  const page = (onClick: string) => `<button id=go>Go</button>
    <table><thead><tr><th id=head>Payee<tbody id=rows><tr><td>Old<tr><td>Older</table><script>
    const [putAside, inNextFrame] = [setTimeout.bind(window), requestAnimationFrame.bind(window)];
    const later = (work, ms) => (AbortSignal.timeout(ms).onabort = work);
    const show = (name) => () => (rows.innerHTML = '<tr><td>' + name + ' 1<tr><td>' + name + ' 2');
    const [first, last] = [show('Early'), show('Final')];
    go.onclick = () => { ${onClick} };
  </script>`;
  const job = '- { action: click, target: button }\n- { action: extract, target: table, as: rows }';
  const answer = rig.pages.serve('');
  const stages = {
    'two timers, of which the click waits for the first': 'setTimeout(() => (first(), setTimeout(last, 250)), 50)',
    'a response, and then a timer': `fetch('${answer}').then(first).then(() => setTimeout(last, 250))`,
    'a timer that only sets another': 'first(); setTimeout(() => setTimeout(last, 150), 250)',
    'an interval': 'let n = 0; const id = setInterval(() => (++n < 3 ? first() : (last(), clearInterval(id))), 120)',
    'the header first': 'head.append(" ▲"); later(last, 300)',
    'the old rows drawn anew': 'rows.innerHTML += ""; later(last, 300)',
    'a busy table': 'first(); rows.ariaBusy = true; later(() => (last(), (rows.ariaBusy = false)), 300)',
    'a spinner': `first(); go.innerHTML += '<svg class="icon appSpinner" height=9></svg>';
      later(() => (last(), go.lastChild.remove()), 300)`,
    'a timer that was put aside': 'first(); putAside(last, 300)',
    'a part in each frame': 'let n = 0; (function draw() { ++n < 20 ? (show(n)(), inNextFrame(draw)) : last() })()',
    'a frame at work': `first(); document.body.appendChild(document.createElement('iframe')); frames[0].setTimeout(last, 300)`,
    'an animation': 'first(); rows.animate({ opacity: 0.5 }, 300).onfinish = last',
  };
  for (const [name, onClick] of Object.entries(stages)) {
    await open(page(onClick));
    assert.match(await play(job), /Final 2/, name);
  }

  const helper = rig.pages.serve(
    '<script>onmessage = () => setTimeout(() => parent.postMessage(1, "*"), 300)</script>',
  );
  const framed = (onClick: string) =>
    open(`${page(onClick)}<iframe src=${rig.pages.otherSite(helper, 'localhost')}></iframe>`);
  await framed('first(); onmessage = last; frames[0].postMessage(1, "*")');
  assert.match(await play(`- { action: wait }\n${job}`), /Final 2/, 'a frame of another site at work');

  const harmless = [
    `fetch('${answer}').then(first).then(() => setTimeout(last, 50))`,
    'last(); setTimeout(() => {}, 400)',
  ];
  for (const onClick of harmless) {
    await framed(onClick);
    await play('- { action: wait }');
    const calls = await trace(async () => assert.match(await play(job), /Final 2/));
    assert.ok(calls.includes('page watch.showsNews'));
    assert.ok(!calls.includes('page watch.lastMutation'), `It has waited for the page to go idle after ${onClick}.`);
  }
});

test('a loop that turns pages scrolls through each, unless the pager counts its rows', async () => {
  const page = (pager: string) => `<ul id=list></ul><div id=sentinel></div><p>${pager} <button disabled>Next</button>
    <style>li { height: 100px }</style><script>
    const add = () => { for (let n = 0; n < 20; n++) list.innerHTML += '<li>Row ' + (list.children.length + 1) };
    add();
    new IntersectionObserver(([each]) => each.isIntersecting && list.children.length < 40 && add()).observe(sentinel);
  </script>`;
  const job = `
steps: [{ action: repeat, next: button, steps: [{ action: extract, target: ul, as: rows, append: true }] }]
outputs: { count: "{{ rows | count }}" }`;
  await open(page('Page 1 of 2'));
  assert.match(await play(job), /^count: 40$/m);
  await open(page('21–40 of 40'));
  assert.match(await play(job), /^count: 20$/m);
});

test('a resume refuses an edit that would skip an item or send one twice', async () => {
  const { run } = await open(INVOICES);
  const paying = (payees: string, first = 'North') => `inputs: { first: ${first} }
steps:
  - action: for_each
    in: [${payees}]
    steps: [{ action: click, target: 'row ~"{{ item }}" >> button', timeout: 300 }]`;
  const runId = runIdIn(failed(await tryPlay(paying('"{{ first }}", Globx')), 'TARGET_NOT_FOUND'));
  const resumed = (text: string, args = {}) => {
    write('playbooks/job.yaml', text);
    return playbook('resume', { runId, ...args });
  };
  for (const text of [paying('Globex'), paying('Globex, "{{ first }}"'), paying('"{{ first }}", North', 'Globex')])
    assert.match((await resumed(text)).text, /has changed in steps that had already run/);
  succeeded(await resumed(paying('"{{ first }}", Globex')));
  assert.deepEqual(await run('paid'), ['Acme "North"', 'Globex']);

  const sending = '- { action: evaluate, value: "paid.push(1); throw 1" }';
  const inDoubt = runIdIn(failed(await tryPlay(sending), 'SCRIPT_FAILED'));
  const reply = await resumed(`- { action: wait }\n${sending}`, { runId: inDoubt, lastStep: 'happened' });
  assert.match(reply.text, /has changed in steps that had already run/);
  assert.equal(await run('paid.length'), 3);
});

test('a retry is only on request, and never of input that may have had its effect', async () => {
  let requests = 0;
  const flaky = rig.pages.serve(
    (_request, response) =>
      void response
        .writeHead(++requests < 3 ? 503 : 200, { 'content-type': 'text/html' })
        .end('<input oninput="keys++; this.value = \'\'"><script>keys = 0</script>'),
  );
  failed(await tryPlay(`- { action: navigate, url: ${flaky} }`), 'NAVIGATION_FAILED', /HTTP 503/);
  await play(`- { action: navigate, url: ${flaky}, retries: 1 }`);
  assert.equal(requests, 3);

  const runId = runIdIn(
    failed(
      await tryPlay('- { action: type, target: input, value: x, retries: 3 }'),
      'ACTION_FAILED',
      /may have had its effect/,
    ),
  );
  failed(await playbook('resume', { runId }), 'STEP_IN_DOUBT', /step 1 \(type input\) was begun/);
  succeeded(await playbook('resume', { runId, lastStep: 'happened' }));
  assert.match(await play('- { action: evaluate, value: keys, as: keys }'), /^keys: 1$/m);
});

test('a fallback stands in for a target and says so, unless the fallbacks disagree', async () => {
  const { run } = await open(
    '<button id=send onclick="sent = true">Transfer</button><button class=other>Cancel</button>',
  );
  const step = (fallbacks: string) =>
    `- { action: click, target: button "Send", fallbacks: [${fallbacks}], timeout: 300 }`;
  failed(await tryPlay(step('"#send", .other')), 'TARGET_AMBIGUOUS', /fallbacks lead to several elements/);
  failed(await tryPlay(step('button')), 'TARGET_AMBIGUOUS');
  assert.equal(await run('window.sent'), undefined);
  assert.match(
    await play(step('.gone, "#send", button')),
    /Note: Step 1: nothing matched button "Send", so its fallback #send was used/,
  );
  assert.equal(await run('sent'), true);
});

test('a playbook runs others with inputs, asks Perplexity, answers dialogs and follows popups', async () => {
  site.script('Acme', { answer: 'Acme makes anvils.' });
  const popup = rig.pages.serve(
    '<button onclick="opener.document.body.append(\'Allowed\'); window.close()">Allow</button>',
  );
  const page = rig.pages.serve(`<input><button onclick="confirm('Sure?') && window.open('${popup}')">Go</button>`);
  mkdirSync(join(rig.bridge.home, 'playbooks'), { recursive: true });
  writeFileSync(
    join(rig.bridge.home, 'playbooks/Research.yml'),
    'description: Looks a firm up\ninputs: [firm]\nsteps: [{ action: ask, prompt: "What is {{ firm }}?", as: answer }]',
  );
  const text = await play(
    `inputs: { firm: { required: true } }
steps:
  - { action: navigate, url: ${page} }
  - { action: run, playbook: research, inputs: { firm: "{{ firm }}" }, as: found }
  - { action: fill, target: input, value: "{{ found.answer }}" }
  - { action: click, target: button }
  - { action: dialog, value: accept }
  - { action: tab, value: popup }
  - { action: click, target: button "Allow" }
  - { action: tab, value: opener }
  - { action: expect, text: Allowed }
  - { action: expect, target: input, value: Acme makes anvils. }`,
    { inputs: { Firm: 'Acme' } },
  );
  assert.match(text, /^found: \{"answer":"Acme makes anvils."\}$/m);
  assert.match(succeeded(await playbook('list')), /^job .*inputs: firm\nResearch .*Looks a firm up$/);
  assert.match((await playbook('run', { name: 'job' })).text, /^Error: job needs the input firm. No step has run/);
  assert.match((await playbook('run', { name: 'job', inputs: ['frim=x'] })).text, /Did you mean "firm"/);
  assert.match((await playbook('run', { name: 'reserch' })).text, /Did you mean "Research"/);
  await becomes(rig.user.front, rig.usersUrl);
});

test('a long playbook goes on after its call, keeps its tab to itself, and can be stopped', async () => {
  const { run, url } = await open('<button onclick="clicks++">Pay</button><script>clicks = 0</script>');
  const args = { timeout: 1, requestId: 'once' };
  const runId = runIdIn(
    await play(
      '[{ action: click, target: button }, { action: wait, text: Never, timeout: 1m }, { action: click, target: button }]',
      args,
    ),
  );
  await becomes(async () => /Current: Step 2/.test((await call('comet_poll')).text), true);
  assert.equal(runIdIn(succeeded(await playbook('run', { name: 'job', ...args }))), runId);
  const intruder = tryAct(click('button'));
  write('other.yaml', `[{ action: navigate, url: "${url}" }, { action: click, target: button }]`);
  succeeded(await playbook('run', { name: 'other.yaml' }));
  failed(await intruder, 'TAB_BUSY', new RegExp(`playbook ${runId} is working in tab`));

  assert.equal(succeeded(await call('comet_stop', { task_id: runId })), 'Agent stopped');
  assert.equal((await runOf(runId)).status, 'aborted');
  assert.deepEqual([await run('clicks'), (await rig.user.tabs()).length], [1, 2]);
  succeeded(await tryAct(click('button')));
});

test('comet auto shows progress, gives outputs as JSON, and keeps an input that is a password off the disk', async () => {
  const url = rig.pages.serve('<input aria-label=Code><input aria-label=Key>');
  const steps = [
    { action: 'navigate', url },
    { action: 'fill', target: 'label=Code', value: '{{ code }}' },
    { action: 'fill', target: 'label=Key', value: '{{ password }}' },
    { action: 'evaluate', value: 'document.querySelector("input").value', as: 'typed' },
  ];
  write('workflow.json', JSON.stringify({ inputs: { code: '007', password: null }, steps }));
  const args = ['auto', '--steps', 'workflow.json', '--input', 'password=tulip-garden-9'];
  const [plain, asJson] = [await cli(args), await cli([...args, '--input', 'code={{ secret.KEY }}', '--json'])];
  assert.equal(plain.code, 0, plain.stderr);
  assert.match(plain.stderr, /^- 2\. fill textbox "Code"$/m);
  assert.match(plain.stdout, /^typed: "007"$/m);
  assert.deepEqual(asJson.json().outputs, { typed: '{{ secret.KEY }}' });
  assertNoLeak(['tulip-garden-9'], rig.bridge.home, [plain.stdout, plain.stderr, asJson.stdout]);

  write('workflow.json', '[{ "action": "navigate", "url": "x.example" },\n { "action": "clcik" }]');
  const refused = await cli(['auto', 'workflow.json']);
  assert.deepEqual([refused.code, /workflow.json:2:14: There is no action "clcik"/.test(refused.stderr)], [2, true]);
});

test('a secret that a page echoes is masked before a filter can disguise it, and is not typed on', async () => {
  await open(`<input oninput="echo.innerHTML = '<li>' + value + '<li>x'"><ul id=echo></ul>`);
  const steps = `inputs: [password]
steps:
  - { action: fill, target: input, value: "{{ password }}" }
  - { action: extract, target: li, as: rows }
  - { action: save, value: "{{ rows.0.text | upper }}", path: echo.csv }
  - { action: fill, target: input, value: "{{ rows.0.text }}" }`;
  failed(await tryPlay(steps, { inputs: ['password=lily-pond-7'] }), 'TEMPLATE_FAILED', /reads \[masked\]/);
  assert.equal(saved('echo.csv'), '[MASKED]\n');
});

test('a delegated task plays a playbook in a tab of its own', async () => {
  write(
    'playbooks/title.yaml',
    'inputs: [url]\nsteps: [{ action: navigate, url: "{{ url }}" }, { action: evaluate, value: document.body.innerText, as: text }]',
  );
  const inputs = [`url=${rig.pages.serve('Hello')}`];
  const { status, result } = JSON.parse(
    succeeded(await call('comet_delegate', { description: 'Read', template: 'title', inputs })),
  );
  assert.deepEqual([status, result.outputs], ['success', { text: 'Hello' }]);
  assert.match((await call('comet_delegate', { description: 'Read', template: 'title' })).text, /needs the input url/);
});

test('neither a playbook nor a delegated task is done while its last click waits at a dialog', async () => {
  const url = rig.pages.serve(`<button onclick="paid = confirm('Send $5?')">Pay</button>`);
  const steps = [{ action: 'navigate', url }, click('button')];
  const { status, result } = JSON.parse(succeeded(await call('comet_delegate', { description: 'Pay', steps })));
  assert.deepEqual([status, result.error?.code], ['failure', 'DIALOG_OPEN']);

  failed(await tryPlay(JSON.stringify(steps)), 'DIALOG_OPEN', /Send \$5\?.*may have had its effect/s);
  failed(await playbook('resume'), 'DIALOG_OPEN');
  succeeded(await tryAct({ action: 'dialog', value: 'accept' }));
  assert.match(succeeded(await playbook('resume')), /^Done: job ran 0 steps, after 2/);
});

test('a delegated task keeps its tab until the site has answered the last click, and fails if it never does', async () => {
  let payments = 0;
  const pay = rig.pages.serve((_request, response) => response.end(String(++payments)));
  async function delegate(token: (request, response) => void) {
    const url = rig.pages.serve(
      `<button onclick="fetch('${rig.pages.serve(token)}').then(() => fetch('${pay}'))">Pay</button>`,
    );
    const steps = [{ action: 'navigate', url }, click('button')];
    return JSON.parse(succeeded(await call('comet_delegate', { description: 'Pay', steps })));
  }
  // Slower than a batch waits before its reply.
  const slow = await delegate((_request, response) => setTimeout(() => response.end(), 2500));
  assert.deepEqual([slow.status, payments], ['success', 1]);
  const silent = await delegate(() => {});
  assert.deepEqual([silent.status, silent.result.error.code, payments], ['failure', 'EXPECT_FAILED', 1]);
});

test('a value that a field refuses is in the reply, and not on record', async () => {
  await open('<label>Due <input type=date></label>');
  const text = failed(await tryPlay('- { action: fill, target: label=Due, value: opensesame }'), 'ACTION_FAILED');
  assert.match(text, /"opensesame"/);
  assert.doesNotMatch(JSON.stringify(await runOf(runIdIn(text))), /opensesame/);
});
