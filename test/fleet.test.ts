import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { Postgres } from '../scripts/rig/postgres.ts';
import { newId } from '../src/base/crypto.ts';
import { assignTasks } from '../src/runs/assignments.ts';
import { TaskFolder } from '../src/tasks/fleet/bridge/task-folder.ts';
import { Database } from '../src/tasks/fleet/center/database.ts';
import { newBridge } from './support/bridge.ts';
import { eventually } from './support/browser-machine.ts';
import { linkOf, openDashboard } from './support/dashboard.ts';
import { bridgeToken, CENTERS_SECRET, needsPostgres, QUICK, scriptedBridge, startCenter } from './support/fleet.ts';
import { startPages } from './support/pages.ts';
import { LIFECYCLE, refused, remoteClient, tokenFor, worked } from './support/remote.ts';
import { agent as actor, newStore } from './support/runs.ts';
import { sharedBrowser } from './support/shared-browser.ts';
import { inTerminal, needsTerminal } from './support/terminal.ts';

const STEPS = { steps: [{ action: 'navigate', url: 'https://bank.example/' }] };
const entry = (more = {}) => ({ number: 1, action: 'click', at: new Date().toISOString(), outcome: 'ok', ...more });

test('the requestId of a task that has waited days for its bridge is still a repeat after its end', async (t) => {
  const { services, tasks, tables } = await newStore(t);
  const assignment = { version: 1, on: { kind: 'bridge', name: 'laptop' }, position: 1, folder: '' } as const;
  const taskId = newId('task');
  tasks.begin(
    { taskId, kind: 'steps', requestId: 'rent', run: { kind: 'delegate' }, job: {}, assignment },
    actor('ada'),
  );
  tables.db.write('UPDATE tasks SET started_at = started_at - ?', 3 * 24 * 3_600_000);
  assignTasks(services, [{ taskId, holder: { bridge: 'laptop', runId: newId('task'), queue: '' } }]);
  tasks.end(taskId, { action: 'complete' });
  assert.equal(tables.tasks.requested('ada', 'rent')?.taskId, taskId);
});

test('a database URL whose password would be read as something else is refused', () => {
  for (const password of ['a#b', 'a/b', '12/34', 'a?b', '12?34', 'a@b#c', 'a@b/c'])
    assert.throws(() => new Database(`postgres://comet:${password}@localhost/comet`, 's'), /write # as %23/, password);
  for (const rest of ['comet:a%23b@[::1]:5432/comet', 'comet:a@b@localhost', '/comet?user=a@b', 'a:b@/c?host=/tmp'])
    assert.doesNotThrow(() => new Database(`postgresql://${rest}`, 's'), rest);
});

describe('a fleet', needsPostgres, () => {
  let postgres: Postgres;
  let center: Awaited<ReturnType<typeof startCenter>>;
  const scripted = (name: string, state = {}, labels = undefined) =>
    scriptedBridge(center.url, bridgeToken(center, name, labels), state);
  const delegate = (args: object) => center.ada.post('/api/delegate', { description: 'A task', async: true, ...args });

  before(async () => {
    postgres = await Postgres.create();
    center = await startCenter(postgres.url);
  });
  after(async () => {
    await center?.close();
    await postgres?.close();
  });

  describe('the Command Center', () => {
    test('grants a task once, and answers a repeated claim, report or requestId as it did the first', async () => {
      const one = scripted('once');
      const taskId = await center.send('Once', { ...STEPS, requestId: 'pay-1' });
      assert.equal(await center.send('once', { ...STEPS, requestId: 'pay-1' }), taskId);
      assert.equal((await one.nextOffer()).taskId, taskId);
      assert.equal((await one.nextOffer()).taskId, taskId, 'an offer that was lost is made again');

      // Two machines with one token.
      const [held, twin] = [newId('task'), newId('task')].map((runId) => ({ taskId, runId }));
      assert.deepEqual([await one.claim(held), await one.claim(twin), await one.claim(held)], [true, false, true]);
      refused(await one.end(twin), '404 TASK_NOT_FOUND');
      worked(await one.end(held, { outputs: { paid: 1 } }, { journal: [entry()] }));
      worked(await one.end(held, { status: 'failed' }, { journal: [entry({ action: 'fill' })] }));

      const { status, outputs, fleet } = await center.result(taskId);
      assert.deepEqual([status, outputs, fleet], ['completed', { paid: 1 }, { on: 'once', bridge: 'once' }]);
      assert.equal((await center.status(taskId)).journal[0].action, 'click');
      assert.equal(await one.claim(held), false);
      assert.equal(await center.send('once', { ...STEPS, requestId: 'pay-1' }), taskId);
    });

    test('gives the offer that a sleeping bridge has not claimed to another, and then refuses the first', async () => {
      const [laptop, desk] = ['laptop', 'desk'].map((name) => scripted(name, { labels: ['shop'] }));
      await laptop.appear();
      const taskId = await center.send('shop', STEPS);
      await laptop.nextOffer();
      const held = await desk.take();
      assert.equal(held.taskId, taskId);
      assert.equal(await laptop.claim({ taskId, runId: newId('task') }), false);
      worked(await desk.end(held));
    });

    test('lets either a stop or a claim win, and says which', async () => {
      const racer = scripted('racer');
      for (let round = 0; round < 6; round++) {
        const held = { taskId: await center.send('racer', STEPS), runId: newId('task') };
        await racer.nextOffer();
        const stop = () => center.ada.post('/api/stop', { task_id: held.taskId });
        const early = round % 3 === 0 ? stop() : undefined;
        const claiming = racer.claim(held);
        if (round % 3 === 1) await claiming;
        const stopping = early ?? stop();
        const isGranted = await claiming;
        assert.deepEqual((await racer.poll({ holding: [{ ...held, isStopping: false }] })).stop, [held.taskId]);
        await racer.end(held, { status: 'stopped' });
        assert.equal(worked(await stopping).stopped, true);
        const { fleet } = await center.result(held.taskId);
        if (isGranted) assert.deepEqual(fleet, { on: 'racer', bridge: 'racer' });
        else assert.ok(fleet.bridge || /nothing was done/.test(fleet.note));
      }
    });

    test('keeps a task for a bridge that is away until its deadline', async () => {
      const away = scripted('away');
      const [late, kept] = [await center.send('away', { ...STEPS, timeout_ms: 200 }), await center.send('away', STEPS)];
      assert.equal((await center.poll(kept)).fleet.note, 'The bridge away has never called.');
      const { status, notes, fleet } = await center.result(late);
      assert.deepEqual([status, notes], ['stopped', ['Its deadline passed (timeout_ms).']]);
      assert.match(fleet.note, /nothing was done/);
      assert.equal((await away.take()).taskId, kept);
    });

    test('passes on a task that a bridge cannot do, and fails it when none is left', async () => {
      const both = ['picky', 'pickier'].map((name) => scripted(name, { labels: ['choosy'] }));
      for (const bridge of both) await bridge.appear();
      const taskId = await center.send('choosy', STEPS);
      for (const [index, bridge] of both.entries()) {
        await bridge.nextOffer();
        worked(await bridge.say('decline', { taskId, error: { code: 'FORBIDDEN', message: `Reason ${index}.` } }));
        if (index === 0) assert.match((await center.poll(taskId)).fleet.note, /picky cannot do it: Reason 0/);
      }
      assert.deepEqual((await center.result(taskId)).error, {
        code: 'FORBIDDEN',
        message: 'Nothing was done. picky cannot do it: Reason 0. pickier cannot do it: Reason 1.',
      });
    });

    test('sends a task for a site to a bridge that is signed in there, and none beyond its places or labels', async () => {
      const logins = (isSignedIn: boolean) => [{ site: 'bank.example', isSignedIn }];
      const signedIn = scripted('signed-in', { logins: logins(true), places: 1 });
      const others = [
        scripted('signed-out', { logins: logins(false) }),
        scripted('limited', { logins: logins(true), labels: ['signed-in'] }, ['mail']),
        scripted('impostor', { labels: ['signed-in'] }),
      ];
      await signedIn.appear();
      const polls = [...others, scripted('full', { logins: logins(true), places: 0 })].map((bridge) => bridge.poll());
      const sent = [await center.send('bank.example', STEPS), await center.send('signed-in', STEPS)];
      const first = await signedIn.take();
      polls.push(signedIn.poll({ holding: [{ ...first, isStopping: false }] }));
      for (const reply of await Promise.all(polls)) assert.deepEqual(reply, { stop: [] });
      worked(await signedIn.end(first));
      assert.deepEqual([first.taskId, (await signedIn.take()).taskId], sent);

      const { stdout } = await center.cli(['fleet']);
      assert.match(stdout, /^signed-in +online +1\/1 +\S+ m?s ago +bank\.example$/m);
      assert.match(stdout, /^signed-out .* bank\.example \(signed out\)$/m);
    });

    test("lets a bridge's token read and change nothing of another's", async () => {
      const [owner, other] = [scripted('owner'), scripted('other')];
      const taskId = await center.send('owner', STEPS);
      await owner.nextOffer();
      const held = { taskId, runId: newId('task') };
      assert.equal(await other.claim(held), false);
      worked(await other.say('decline', { taskId, error: { code: 'FORBIDDEN', message: 'No.' } }));
      assert.equal(await owner.claim(held), true);
      const { path } = worked(await owner.say(`file?${new URLSearchParams({ ...held, name: 'a.csv' })}`, 'mine'));

      assert.equal(await other.claim(held), false);
      refused(await other.end(held), '404 TASK_NOT_FOUND');
      refused(await other.say('update', { ...held, journal: [entry()] }), '404 TASK_NOT_FOUND');
      refused(await other.say(`file?${new URLSearchParams({ ...held, name: 'a.csv' })}`, 'not'), '404 TASK_NOT_FOUND');
      for (const reply of [
        other.get('/api/task-status', { runId: taskId }),
        other.get('/api/poll', { task_id: taskId }),
        other.get('/api/files', { path }),
        other.get(LIFECYCLE, { runId: taskId }),
        other.post(LIFECYCLE, { action: 'abort', runId: taskId }),
        other.post('/api/stop', { task_id: taskId }),
        other.post('/api/delegate', { description: 'A task', on: 'owner', ...STEPS }),
        other.post('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/list' }),
      ])
        refused(await reply, '403 FORBIDDEN', /for a fleet's bridge/);
      refused(await center.ada.post('/fleet/poll'), '403 FORBIDDEN', /no bridge's token/);

      const { status, journal } = await center.status(taskId);
      assert.deepEqual([status, journal, readFileSync(path, 'utf8')], ['running', [], 'mine']);
      worked(await owner.end(held));
    });

    test("keeps a bridge's files in their task's folder, and takes no other path or bad shape from its report", async () => {
      const odd = scripted('odd');
      const folder = join(center.adasFolder, 'downloads', await center.send('odd', STEPS));
      const held = await odd.take();
      const paths = [];
      for (const name of [
        'in/März 1.csv',
        '../../../tokens.json',
        '/root',
        '~/x',
        '.bashrc',
        'a\\..\\b',
        'NUL.txt',
        '',
      ])
        paths.push(worked(await odd.say(`file?${new URLSearchParams({ ...held, name })}`, 'x')).path);
      assert.equal(paths[0], join(folder, 'in', 'März 1.csv'));
      for (const path of paths) assert.ok(path.startsWith(folder) && existsSync(path), path);

      const save = async (name: string, text: string) =>
        worked(await odd.say(`file?${new URLSearchParams({ ...held, name })}`, text)).path;
      const alike = [await save('9:30.csv', 'one'), await save('9?30.csv', 'two'), await save('x'.repeat(255), 'long')];
      assert.equal(await save('9:30.csv', 'one'), alike[0]);
      assert.deepEqual(
        alike.map((path) => readFileSync(path, 'utf8')),
        ['one', 'two', 'long'],
      );

      refused(await odd.end(held, { steps: 7 }), '400 INVALID_INPUT');
      refused(await odd.end(held, { current: { action: 'click', writes: 7 } }), '400 INVALID_INPUT');
      refused(await odd.end(held, { status: 'working' }), '400 INVALID_INPUT');
      const named = [paths[0], join(center.home, 'tokens.json'), `${folder}/../../../../tokens.json`];
      const report = {
        status: 'failed',
        error: { code: 'NEW_CODE', message: 'No.' },
        steps: named.map((path) => ({ action: 'download', summary: 'saved', path })),
      };
      const journal = [entry({ outcome: 'started', files: named, screenshot: named[1], childRunId: 'another' })];
      worked(await odd.end(held, report, { journal }));
      const {
        result,
        journal: [stored],
      } = await center.status(held.taskId);
      assert.deepEqual([result.files, result.error.code], [[paths[0]], 'RUN_FAILED']);
      assert.deepEqual(
        [stored.files, stored.outcome, stored.screenshot, stored.childRunId],
        [[paths[0]], 'unknown', undefined, undefined],
      );
    });

    test('names the cause for an unknown name, a revoked token and another version', async () => {
      const former = scripted('former');
      await former.appear();
      refused(await delegate({ on: 'formr', ...STEPS }), '400 INVALID_INPUT', /No bridge has .* Did you mean "former"/);
      refused(await delegate({ on: 'former', target_tab: 'x', ...STEPS }), '400 INVALID_INPUT', /No tab can be lent/);
      refused(await former.say('poll', {}, { version: '2' }), '409 VERSION_MISMATCH', /Upgrade the Command Center/);
      refused(await former.say('poll', {}, { version: '0' }), '409 VERSION_MISMATCH', /Upgrade former/);
      assert.equal((await center.cli(['token', 'revoke', 'former'])).code, 0);
      refused(await former.say('poll', {}), '401 UNAUTHORIZED');
      refused(
        await delegate({ on: 'former', ...STEPS }),
        '400 INVALID_INPUT',
        /token of the bridge former was revoked/,
      );
    });

    test('loses nothing when it and its database are killed, and says that the database is down', async () => {
      const steady = scripted('steady');
      const sent = [];
      for (let count = 0; count < 4; count++) sent.push(await center.send('steady', { ...STEPS, description: 'Rent' }));
      const [first, second] = [await steady.take(), await steady.take()];
      assert.ok(!/Rent|https:/.test(await postgres.dump()), 'the database knows nothing of the work');
      assert.doesNotMatch(readFileSync(join(center.home, 'daemon.log'), 'utf8'), /\[fleet\]/);

      await postgres.kill();
      await eventually(async () => (await center.poll(sent[2])).fleet.note?.includes('database'));
      const message = refused(
        await delegate({ on: 'steady', ...STEPS }),
        '503 DATABASE_UNAVAILABLE',
        /PostgreSQL runs/,
      );
      worked(await steady.end(first));
      assert.match((await center.cli(['doctor'])).stdout, /^database +down +The fleet's database cannot be used/m);
      await center.kill();
      const { stderr } = await center.start();
      assert.match(stderr, /database cannot be used/);
      await postgres.start();

      const rest = [await steady.take(), await steady.take()];
      assert.deepEqual(
        [first, second, ...rest].map(({ taskId }) => taskId),
        sent,
      );
      for (const held of [second, ...rest]) worked(await steady.end(held));
      for (const taskId of sent) assert.equal((await center.result(taskId)).status, 'completed');
      assert.match((await center.cli(['doctor'])).stdout, /^Status: healthy.*^database +healthy/ms);
      const told = message + stderr + readFileSync(join(center.home, 'daemon.log'), 'utf8');
      assert.ok(!told.includes(postgres.password));
    });

    test('ends a task whose deadline has passed while it was down, and still asks a bridge about an aborted one', async () => {
      const slow = scripted('slow');
      await center.send('slow', STEPS);
      const held = await slow.take();
      worked(await center.ada.post(LIFECYCLE, { action: 'abort', runId: held.taskId }));
      const late = await center.send('slow', { ...STEPS, timeout_ms: 1000 });
      const { deadlineAt } = await center.status(late);
      await center.kill();
      await eventually(() => Date.now() > Date.parse(deadlineAt));
      await center.start();

      assert.equal((await center.poll(held.taskId)).status, 'working');
      assert.deepEqual(await slow.poll({ holding: [{ ...held, isStopping: false }] }), { stop: [held.taskId] });
      worked(await slow.end(held));
      assert.equal((await center.result(held.taskId)).status, 'completed');
      assert.equal((await center.result(late)).status, 'stopped');
    });

    test('keeps a scheduled task that is to be skipped if late for only a minute', async () => {
      scripted('asleep');
      writeFileSync(join(center.cwd, 'alarm.json'), JSON.stringify(STEPS));
      await center.cli(['schedule', 'add', 'alarm.json', '* * * * * *', '--on', 'asleep', '--if-missed', 'skip']);
      const runId = await eventually(
        async () => (await center.cli(['schedule', '--json'])).json().schedules[0].lastRunId,
      );
      await center.cli(['schedule', 'remove', 'alarm']);
      const { createdAt, deadlineAt } = (await center.cli(['status', runId])).json();
      assert.ok(Date.parse(deadlineAt) - Date.parse(createdAt) <= 60_000, deadlineAt);
    });

    test('does not start on a database that has never worked, and one machine needs none', async (t) => {
      const alone = newBridge();
      t.after(alone.close);
      const env = { COMET_DATABASE_URL: postgres.url.replace(postgres.password, 'wrong') };
      const { code, stderr } = await alone.cli(['serve', '--port', '0'], { env });
      assert.deepEqual([code, /password authentication failed.*DATABASE_UNAVAILABLE/s.test(stderr)], [1, true], stderr);
      assert.match(
        (await alone.cli(['delegate', 'Pay', '--on', 'office'])).stderr,
        /COMET_DATABASE_URL.*FLEET_UNAVAILABLE/s,
      );
      const withDriver = readdirSync(alone.dist).filter(
        (name) =>
          name.endsWith('.cjs') && /node_modules\/pg(-boss)?\//.test(readFileSync(join(alone.dist, name), 'utf8')),
      );
      assert.deepEqual(withDriver, ['job-queue.cjs']);
    });
  });

  describe('a bridge', () => {
    const PASSWORD = 'correct-horse-9';
    let shared: Awaited<ReturnType<typeof sharedBrowser>>;
    let pages: Awaited<ReturnType<typeof startPages>>;
    let office: ReturnType<typeof newBridge>;
    const received: string[] = [];
    const configure = (more = {}) =>
      office.configure({ fleet: { url: center.url, labels: ['Books'], secrets: ['bank'] }, ...more });
    const write = (path: string, text: string) => {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    };
    const playbook = (name: string, steps: object[], more = {}) => {
      write(join(center.adasFolder, 'playbooks', `${name}.json`), JSON.stringify({ steps, ...more }));
      return { template: name };
    };
    const open = () => ({ action: 'navigate', url: `${pages.origin}/form` });
    const pay = [
      { action: 'click', target: 'button "Pay"' },
      { action: 'expect', text: 'Paid' },
    ];

    before(async () => {
      [shared, pages] = await Promise.all([sharedBrowser(), startPages()]);
      pages.serve(
        `<form method=post action=/pay><input name=payee aria-label=Payee><input name=pin type=password aria-label=PIN>
         <button>Pay</button></form><a href=/statement.csv download>Statement</a>`,
        '/form',
      );
      pages.serve(async (request, response) => {
        received.push((await request.toArray()).join(''));
        response.writeHead(200, { 'content-type': 'text/html' }).end('Paid');
      }, '/pay');
      pages.serve(
        (_request, response) => void response.writeHead(200, { 'content-type': 'text/csv' }).end('a,b\n1,2\n'),
        '/statement.csv',
      );
      const secrets = { BANK: PASSWORD, BANK_SITES: '127.0.0.1', MAIL: 'another-secret-7', MAIL_SITES: '127.0.0.1' };
      const variables = Object.entries(secrets).map(([name, value]) => [`COMET_SECRET_${name}`, value]);
      const env = { COMET_CDP_URL: shared.browser.httpUrl, COMET_FLEET_TOKEN: bridgeToken(center, 'office') };
      office = newBridge({ env: { ...QUICK, ...env, ...Object.fromEntries(variables) } });
      configure();
      assert.match((await office.cli(['fleet'])).stdout, /as office, with the labels books and the secrets BANK/);
    });
    after(async () => {
      await office?.close();
      pages?.close();
      await shared?.leave();
    });

    test('does a playbook that it is sent with its own secret, and sends back the journal and the files', async () => {
      write(join(center.adasFolder, 'lists', 'payees.csv'), 'name\nMüller\n');
      playbook('open', [open()]);
      const each = [
        { action: 'fill', target: 'textbox "Payee"', value: '{{ row.name }}' },
        { action: 'fill', target: 'textbox "PIN"', value: '{{ secret.BANK }}' },
        ...pay,
      ];
      const steps = [
        { action: 'load', path: '{{ list }}', as: 'rows' },
        { action: 'run', playbook: 'open' },
        { action: 'download', target: 'link "Statement"', path: 'out/statement.csv' },
        { action: 'for_each', in: '{{ rows }}', as: 'row', steps: each },
      ];
      const inputs = [`list=${join(center.adasFolder, 'lists', 'payees.csv')}`];
      const taskId = await center.send('office', { ...playbook('pay', steps, { inputs: { list: {} } }), inputs });
      const result = await center.result(taskId);
      assert.equal(result.status, 'completed', JSON.stringify(result));
      assert.deepEqual(received.splice(0), [`payee=M%C3%BCller&pin=${PASSWORD}`]);

      assert.deepEqual(result.files, [join(center.adasFolder, 'downloads', taskId, 'out', 'statement.csv')]);
      assert.equal(await (await center.ada.fetchFile(result.files[0])).text(), 'a,b\n1,2\n');
      const { journal, metadata } = await center.status(taskId);
      assert.deepEqual(
        journal.map(({ action }) => action),
        ['load', 'navigate', 'download', 'fill', 'fill', 'click', 'expect'],
      );
      assert.deepEqual(journal[5].writes, [{ method: 'POST', url: `${pages.origin}/pay`, status: 200 }]);
      assert.deepEqual(metadata, { on: 'office', bridge: 'office' });
      for (const name of readdirSync(center.home, { recursive: true, encoding: 'utf8' })) {
        const path = join(center.home, name);
        assert.ok(!statSync(path).isFile() || !readFileSync(path).includes(PASSWORD), name);
      }
      await eventually(() => readdirSync(join(office.home, 'fleet')).length === 0);
    });

    test('uploads a file that the steps name by its whole path', async () => {
      const path = join(center.adasFolder, 'lists', 'März.txt');
      write(path, 'Invoice 7');
      const shown = 'this.files[0].text().then((text) => document.body.append(this.files[0].name, text))';
      pages.serve(`<input type=file onchange="${shown}">`, '/attach');
      const steps = [
        { action: 'navigate', url: `${pages.origin}/attach` },
        { action: 'upload', target: 'input', files: [path] },
        { action: 'expect', text: 'März.txtInvoice 7' },
      ];
      const result = await center.result(await center.send('office', { steps }));
      assert.equal(result.status, 'completed', JSON.stringify(result));
    });

    test("does nothing that its own policy, or the sender's, forbids", async (t) => {
      t.after(() => configure());
      const why = async (args: object, agent = center.ada) => {
        const { error, fleet } = await center.result(await center.send('books', args, agent), agent);
        assert.equal(fleet.bridge, undefined);
        return error.message;
      };
      const typing = (name: string) => ({
        steps: [open(), { action: 'fill', target: 'textbox "PIN"', value: `{{ secret.${name} }}` }],
      });
      const bob = remoteClient(center.url, tokenFor(center, 'bob', { secrets: ['MAIL'] }));
      assert.match(await why(typing('MAIL'), bob), /secret MAIL is not open to this task/);
      assert.match(await why(typing('BANK'), bob), /secret BANK is not open to this task/);
      assert.match(
        await why({ steps: [{ action: 'navigate', url: `file://${office.home}` }] }),
        /file: URLs are refused/,
      );
      assert.match(
        await why({ steps: [{ action: 'upload', target: 'input', path: '../../config.json' }] }),
        /outside your folder/,
      );

      center.configure({ policy: { agents: { bob: { allow: ['mail.example'] } } } });
      assert.match(await why({ steps: [open()] }, bob), /is not allowed for you/);
      configure({ policy: { agents: { fleet: { deny: ['127.0.0.1'] } } } });
      assert.match(await why(playbook('visit', [open()])), /office cannot do it: The site .* is not allowed/);

      const secretInput = {
        ...playbook('asks', [open()], { inputs: { password: {} } }),
        inputs: ['password=hunter22'],
      };
      refused(await delegate({ on: 'books', ...secretInput }), '400 INVALID_INPUT', /carries no secret/);
      const secret = CENTERS_SECRET.COMET_SECRET_SHOP;
      const spelledOut = [open(), { action: 'fill', target: 'input', value: secret }];
      const inQuery = [{ action: 'navigate', url: `${pages.origin}/?key=${secret}` }];
      for (const steps of [spelledOut, inQuery, [{ action: 'dialog', value: 'accept', text: secret }]])
        for (const work of [() => ({ steps }), () => playbook('spelled', steps)])
          refused(await delegate({ on: 'books', ...work() }), '400 INVALID_INPUT', /carries no secret/);
    });

    test('passes a task on if it has no browser', async (t) => {
      const env = { COMET_PATH: '/no/browser', COMET_FLEET_TOKEN: bridgeToken(center, 'attic') };
      const attic = newBridge({ env: { ...QUICK, ...env } });
      t.after(() => attic.close());
      attic.configure({ fleet: { url: center.url } });
      assert.match((await attic.cli(['fleet'])).stdout, /as attic/);
      const visit = async () => center.result(await center.send('attic', { steps: [open()] }));
      // The first is passed on too, unless the search for a browser is slow.
      assert.equal((await visit()).status, 'failed');
      const { error, fleet } = await visit();
      assert.match(error.message, /attic cannot do it: .*browser/i);
      assert.equal(fleet.bridge, undefined);
      const withoutPages = playbook('rows', [{ action: 'save', value: 'today', path: 'a.json' }]);
      assert.equal((await center.result(await center.send('attic', withoutPages))).status, 'completed');
    });

    test("sends no write that its own rule, or the sender's, denies", async (t) => {
      t.after(() => [configure(), center.configure({})]);
      const paying = async () => (await center.result(await center.send('books', { steps: [open(), ...pay] }))).error;
      const loosest = { writes: { '*': 'allow' }, reads: ['*'], errandsDespiteLimits: true };
      center.configure({ policy: loosest });
      configure({ policy: { writes: { '127.0.0.1': 'deny' } } });
      assert.equal((await paying())?.code, 'WRITE_REFUSED');
      const errand = await center.result(await center.send('books', { description: 'Pay the rent' }));
      assert.match(errand.error.message, /office cannot do it: You are under a rule for writes/);

      center.configure({ policy: { agents: { ada: { writes: { '*': 'deny' } } } } });
      configure();
      assert.equal((await paying())?.code, 'WRITE_REFUSED');
      assert.deepEqual(received, []);
    });

    test(
      'asks the person at its own machine, while the Command Center sees that it waits',
      needsTerminal,
      async (t) => {
        t.after(() => configure());
        configure({ policy: { writes: { '127.0.0.1': 'ask' } } });
        const asking = [
          { action: 'approve', message: 'Pay it?' },
          { action: 'handoff', message: 'Enter the code' },
        ];
        const approved = { ...playbook('approved', [open(), ...asking, ...pay]), timeout_ms: 120_000 };
        const { task_id, waitingFor } = worked(await delegate({ on: 'books', ...approved, async: false }));
        assert.match(waitingFor, /Waiting for a person at office \(approval\).*"Pay it\?"/);
        assert.equal((await center.poll(task_id)).steps.length, 1);
        assert.equal((await center.status(task_id)).metadata.waitingFor.kind, 'approval');
        assert.match((await inTerminal(t, center, 'approve').converse()).text, /Nothing waits/);
        assert.match((await center.cli(['fleet'])).stdout, /^Waiting for a person at office: 1 task$/m);
        const dashboard = await openDashboard(shared.user, await linkOf(center));
        await dashboard.sees(
          /office\s+Online, 1 of 4 places taken · 1 task waiting for a person there · labels: books/,
        );
        await shared.user.connection.browser.send('Target.closeTarget', { targetId: dashboard.targetId });

        for (const [kind, answer] of Object.entries({ approval: 'allow', handoff: 'done', write: 'allow' })) {
          await eventually(async () => (await center.poll(task_id)).fleet.waitingFor?.kind === kind);
          assert.deepEqual(received, []);
          await inTerminal(t, office, 'approve').converse([/Type/, answer]);
        }
        const { status, writes } = await center.result(task_id);
        assert.deepEqual([status, writes[0].status, writes[0].approved], ['completed', 200, true]);
        assert.equal(received.splice(0).length, 1);
      },
    );

    test('takes nothing while it is paused, and stops a task when it is told to', needsTerminal, async (t) => {
      await office.cli(['session', 'pause']);
      const listed = async () => (await center.cli(['fleet', '--json'])).json();
      await eventually(async () => (await listed()).bridges.find(({ name }) => name === 'office').state === 'paused');
      const task_id = await center.send('office', {
        steps: [open(), { action: 'wait', text: 'Never', timeout: 60_000 }, ...pay],
      });
      assert.deepEqual(
        (await listed()).queues.find(({ on }) => on === 'office'),
        { on: 'office', waiting: 1 },
      );
      await inTerminal(t, office, 'session resume').converse();
      await eventually(async () => (await center.poll(task_id)).current?.action === 'wait');
      assert.equal(worked(await center.ada.post('/api/stop', { task_id })).stopped, true);
      const { status, journal } = await center.status(task_id);
      assert.deepEqual([status, journal.map(({ outcome }) => outcome), received], ['aborted', ['ok', 'stopped'], []]);
    });

    test('stays in its fleet, and takes nothing, while its config.json is being saved', async (t) => {
      t.after(() => configure());
      const listed = async () =>
        (await center.cli(['fleet', '--json'])).json().bridges.find(({ name }) => name === 'office');
      writeFileSync(join(office.home, 'config.json'), '');
      await eventually(async () => (await listed()).places === 0);
      const taskId = await center.send('books', { steps: [open()] });
      assert.equal((await center.poll(taskId)).fleet.bridge, undefined);
      configure();
      assert.equal((await center.result(taskId)).status, 'completed');
    });

    test("does a schedule's playbook for a site at which it is signed in", async (t) => {
      const { host } = new URL(pages.origin);
      t.after(() => office.cli(['login', host, '--forget']));
      const login = await office.cli(['login', open().url, '--signed-in', 'button "Pay"', '--keepalive']);
      assert.equal(login.code, 0, login.stderr);
      await eventually(async () => (await center.cli(['fleet'])).stdout.includes(host));
      write(join(center.cwd, 'rent.json'), JSON.stringify({ steps: [open()] }));
      const added = await center.cli(['schedule', 'add', 'rent.json', '* * * * * *', '--on', host]);
      assert.ok(added.stdout.includes(`, on ${host}`), added.stderr);
      const runId = await eventually(
        async () => (await center.cli(['schedule', '--json'])).json().schedules[0].lastRunId,
      );
      await center.cli(['schedule', 'remove', 'rent']);
      const { status, metadata, journal } = (await center.cli(['status', runId, '--timeout', '20000'])).json();
      assert.deepEqual([status, metadata.bridge, journal[0].url], ['completed', 'office', open().url]);
    });

    test('does a task once, and within its folder, whatever its Command Center sends', async (t) => {
      const heard = [];
      let offered: { taskId: string; order: object } | undefined;
      const answer = (route: string, reply: () => object) =>
        pages.serve(async (request, response) => {
          const body = JSON.parse((await request.toArray()).join(''));
          // As a proxy does with what is too large for it.
          if (body.journal?.some(({ png }) => png)) return void response.writeHead(413).end();
          heard.push({ route, ...body });
          // An offer stands until it is answered, since a bridge can give up a poll.
          if (route !== 'poll' && body.taskId === offered?.taskId) offered = undefined;
          response.end(JSON.stringify(reply()));
        }, `/fleet/${route}`);
      answer('poll', () => ({ stop: [], offer: offered }));
      answer('claim', () => ({ isGranted: true }));
      answer('hello', () => ({ name: 'office' }));
      for (const route of ['decline', 'update']) answer(route, () => ({}));
      pages.serve((_request, response) => void response.writeHead(502).end(), '/fleet/file');
      // As if the run store had been lost since it began a task.
      const lost = { taskId: newId('task'), runId: newId('task') };
      const folder = new TaskFolder(office.home, lost.runId);
      folder.hold(lost, pages.origin);
      folder.markBegun();
      office.configure({ fleet: { url: pages.origin }, policy: { evaluate: false } });
      t.after(() => configure());
      assert.equal((await eventually(() => heard.find(({ end }) => end))).report.error.code, 'TASK_IN_DOUBT');

      const limits = { sites: [], writes: [], evaluate: true, computer: true, errandsDespiteLimits: true };
      const offer = async (taskId: string, steps: object[], more = {}) => {
        heard.length = 0;
        offered = {
          taskId,
          order: { version: 1, description: 'x', work: { kind: 'steps', steps }, files: [], limits, ...more },
        };
        const last = await eventually(() => heard.find(({ route, end }) => route === 'decline' || end));
        await eventually(() => heard.at(-1).holding?.length === 0);
        return last.error?.message ?? last.report.status;
      };
      const once = newId('task');
      assert.deepEqual(
        [await offer(once, [open(), ...pay]), await offer(once, [open(), ...pay])],
        ['completed', 'completed'],
      );
      assert.equal(received.splice(0).length, 1);

      // Neither a file nor a screenshot that never gets through holds up the result.
      const failing = [
        { action: 'download', target: 'link "Statement"' },
        { action: 'expect', text: 'Never', timeout: 1 },
      ];
      assert.equal(await offer(newId('task'), [open(), ...failing]), 'failed');
      const { note, journal, report } = heard.find(({ end }) => end);
      assert.match(note, /^1 file could not be sent, and stayed there in [^\n]*$/);
      assert.deepEqual([journal.length, report.isBlank], [3, undefined]);

      const files = [{ path: '../../config.json', content: '' }];
      assert.match(await offer(newId('task'), [open()], { files }), /outside your folder/);
      assert.match(await offer(newId('task'), [{ action: 'evaluate', value: '1' }]), /evaluate/);
      assert.match(await offer(newId('task'), [open()], { tabId: shared.usersTab }), /Run the same version/);
    });

    test('joins only with a person and a good token, and leaves', needsTerminal, async (t) => {
      const created = await inTerminal(t, center, 'token create shed --bridge').converse([/Type/, 'yes']);
      const [token] = /comet_[\da-f]{64}/.exec(created.text);
      assert.equal((await office.cli(['fleet', 'leave'])).stdout, `Left ${center.url}\n`);
      assert.match((await office.cli(['fleet', 'join', center.url])).stderr, /needs a person/);
      const join = (COMET_FLEET_TOKEN: string) =>
        inTerminal(t, office, `fleet join ${center.url}/ --label garden`, { COMET_FLEET_TOKEN });
      assert.match((await join('comet_wrong').converse()).text, /wrong, or has been revoked/);
      assert.match((await office.cli(['fleet'])).stdout, /in no fleet/);

      assert.equal((await join('').converse([/token: /, token], [/Type/, 'yes'])).code, 0);
      await eventually(async () => (await center.cli(['fleet'])).stdout.match(/^shed +online .* garden$/m));
      await center.cli(['token', 'revoke', 'shed']);
      const { code, stdout } = await office.cli(['fleet']);
      assert.deepEqual([code, /has been revoked/.test(stdout)], [1, true]);
      await office.cli(['session', 'pause']);
      assert.match((await office.cli(['doctor'])).stdout, /^fleet +down .* has been revoked/m);
    });
  });
});
