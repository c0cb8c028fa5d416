import assert from 'node:assert/strict';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import fc from 'fast-check';
import { type Agent, newBridge } from './support/bridge.ts';
import { eventually } from './support/browser-machine.ts';
import { failed } from './support/browsing.ts';
import { allRuns, bridgeFor, jsonOf, serve } from './support/recording.ts';
import { ACTIONS, backupsIn, lifecycleClient, TABLE } from './support/runs.ts';
import { kill, needsPosix } from './support/world.ts';

const bridge = newBridge({ env: { COMET_CDP_URL: 'http://127.0.0.1:9' } });
let client: Agent;
let http: Awaited<ReturnType<typeof serve>>;
before(async () => {
  client = await bridge.mcp();
  http = await serve(bridge);
});
after(() => bridge.close());

const operate = (action: string, args = {}) => client.call(`comet_lifecycle_${action}`, args);
const statusOf = async (args: object) => jsonOf(await client.call('comet_task_status', args));

/** Each gives the run, or the error's code. */
const FRONTS = {
  async mcp(action, args) {
    const reply = await operate(action, args);
    return reply.isError ? /^Code: (.+)$/m.exec(reply.text)?.[1] : JSON.parse(reply.text);
  },
  async cli(action, { runId, agentId, taskThreadId, deferred }) {
    const flags = ['--agent', agentId, '--thread', taskThreadId, ...(deferred ? ['--deferred'] : [])];
    const { code, stderr, json } = await bridge.cli(['lifecycle', action, runId, ...flags]);
    return code === 0 ? json() : /^Code: (.+)$/m.exec(stderr)?.[1];
  },
  async http(action, args) {
    const { status, body } = await http.post({ action, ...args });
    return status === 200 ? body : body.error.code;
  },
};
const ERRORS = { unknown: 'RUN_NOT_FOUND', refused: 'INVALID_TRANSITION' };
const WAYS_TO = {
  none: [],
  pending: ['start'],
  running: ['start'],
  completed: ['start', 'complete'],
  aborted: ['start', 'abort'],
  failed: ['start', 'fail'],
};

for (const [route, send] of Object.entries(FRONTS)) {
  test(`every cell of the table, over ${route}`, async () => {
    const ada = { agentId: 'ada', taskThreadId: `table-${route}` };
    for (const [from, row] of Object.entries(TABLE)) {
      for (const [action, to] of Object.entries(row)) {
        const runId = `${route} ${from} ${action}`;
        let earlier;
        for (const step of WAYS_TO[from])
          earlier = await FRONTS.mcp(step, { ...ada, runId, deferred: from === 'pending' || undefined });
        assert.equal(earlier?.status ?? 'none', from);

        const run = await send(action, { ...ada, runId });
        if (to in ERRORS) assert.equal(run, ERRORS[to], runId);
        else if (to === 'no change') assert.deepEqual(run, earlier, runId);
        else
          assert.deepEqual(
            [run.status, run.seq, run.route],
            [to, (earlier?.seq ?? 0) + 1, earlier ? 'mcp' : route],
            runId,
          );
        const stored = (await http.get({ runId })).body;
        assert.deepEqual(
          [stored.status, stored.seq],
          to in ERRORS ? [earlier?.status, earlier?.seq] : [run.status, run.seq],
          runId,
        );
      }
    }
    assert.equal((await send('start', { ...ada, runId: `${route} later`, deferred: true })).status, 'pending');
  });
}

test('random operations of two agents over all three fronts agree with a model', async () => {
  const operations = fc.sample(
    fc.record({
      front: fc.constantFrom('mcp', 'mcp', 'mcp', 'http', 'http', 'http', 'cli'),
      action: fc.constantFrom('start', 'start', 'update', ...ACTIONS),
      run: fc.nat(3),
      agentId: fc.constantFrom('ada', 'ada', 'ada', 'bob'),
    }),
    { seed: 4, numRuns: 160, unbiased: true },
  );
  const model = new Map<string, { status: string; owner: string; seq: number }>();
  for (const [index, { front, action, run, agentId }] of operations.entries()) {
    const runId = `random-${Math.floor(index / 10) + run}`;
    const known = model.get(runId);
    const deferred = (!known && action === 'start' && index % 3 === 0) || undefined;
    const to = TABLE[known?.status ?? 'none'][action];
    const got = await FRONTS[front](action, { runId, agentId, taskThreadId: 'random', deferred });
    const refusal = known && known.owner !== agentId ? 'OWNERSHIP' : ERRORS[to];
    if (!refusal && to !== 'no change')
      model.set(runId, { status: deferred ? 'pending' : to, owner: agentId, seq: (known?.seq ?? 0) + 1 });
    assert.deepEqual(
      refusal ? got : { status: got.status, owner: got.owner, seq: got.seq },
      refusal ?? model.get(runId),
      `${index}`,
    );
  }
  const backedUp = backupsIn(bridge.home).filter(({ taskThreadId }) => taskThreadId === 'random');
  assert.deepEqual(new Map(backedUp.map(({ runId, status, owner, seq }) => [runId, { status, owner, seq }])), model);
  const { counts } = await statusOf({ taskThreadId: 'random' });
  for (const [status, count] of Object.entries(counts))
    assert.equal(count, [...model.values()].filter((run) => run.status === status).length);
  assert.ok(Object.values(counts).filter(Boolean).length >= 4);
});

test('a run is changed by its owner, its parent’s owner, or its client without a name', async () => {
  const own = jsonOf(await operate('start'));
  assert.deepEqual([own.owner, own.taskThreadId, own.agentId], ['agent@project', 'agent@project', null]);
  await operate('start', { runId: 'parent', agentId: 'lead' });
  await operate('start', { runId: 'child', agentId: 'sub', parentRunId: 'parent' });

  const refusal = 'Error: OwnershipError: run child belongs to sub, not to eve\nCode: OWNERSHIP';
  assert.equal((await operate('abort', { runId: 'child', agentId: 'eve' })).text, refusal);
  const atShell = await bridge.cli(['lifecycle', 'abort', 'child', '--agent', 'eve']);
  assert.deepEqual([atShell.code, atShell.stderr.trim()], [3, refusal]);
  failed(await (await bridge.mcp({ name: 'other' })).call('comet_lifecycle_fail', { runId: 'child' }), 'OWNERSHIP');
  assert.equal((await statusOf({ runId: 'child', agentId: 'eve' })).status, 'running');

  assert.equal(jsonOf(await operate('update', { runId: 'child', agentId: 'lead', workflowId: 'w' })).workflowId, 'w');
  const aborted = jsonOf(await operate('abort', { runId: 'parent', reason: 'No longer needed' }));
  assert.deepEqual([aborted.status, aborted.reason], ['aborted', 'No longer needed']);
  assert.equal((await statusOf({ runId: 'child' })).status, 'aborted');
});

test('in multi-agent mode a run needs an agent and a thread', async () => {
  const { call } = await bridge.mcp({ env: { COMET_MULTI_AGENT: '1' } });
  for (const identity of [{}, { agentId: 'ada' }, { taskThreadId: 'strict' }]) {
    failed(await call('comet_lifecycle_start', identity), 'IDENTITY', /IdentityError/);
    failed(await call('comet_delegate', { description: 'Go', ...identity }), 'IDENTITY');
  }
  assert.equal(
    jsonOf(await call('comet_lifecycle_start', { agentId: 'ada', taskThreadId: 'strict' })).status,
    'running',
  );
});

test('fallbackUsed tells of a run that went on at a shell, or of --fallback', async () => {
  const atShell = async (...args: string[]) => (await bridge.cli(['--agent', 'fay', 'lifecycle', ...args])).json();
  assert.equal(jsonOf(await operate('start', { runId: 'moved', agentId: 'fay' })).fallbackUsed, false);
  const runs = [await atShell('complete', 'moved'), await atShell('start'), await atShell('start', '--fallback')];
  assert.deepEqual(
    runs.map(({ route, fallbackUsed }) => `${route} ${fallbackUsed}`),
    ['mcp true', 'cli false', 'cli true'],
  );
});

test('fields are taken as people write them, a note leaves the reply JSON, and bad ones change nothing', async () => {
  const started = await bridge.cli([
    'lifecycle',
    'start',
    '--run-id',
    '../a b',
    '--metadata',
    '{"n":1}',
    '--tab-group-id',
    '7',
  ]);
  assert.deepEqual([started.json().runId, started.json().metadata, started.json().tabGroupId], ['../a b', { n: 1 }, 7]);
  const noted = jsonOf(await operate('start', { run_id: 7, deferred: 'true', colour: 'red' }));
  assert.deepEqual([noted.runId, noted.status, noted.notes], ['7', 'pending', ['Ignored unknown arguments: colour.']]);
  for (const [args, message] of [
    [{ runId: 'x'.repeat(201) }, /runId: must be at most 200/],
    [{ runId: 'bad', metadata: '[1' }, /metadata: expected a JSON object/],
    [{ runId: 'bad', metadata: { text: 'x'.repeat(20_000) } }, /limit is 16000/],
  ] as const)
    assert.match((await operate('start', args)).text, message);
  failed(await client.call('comet_task_status', { runId: 'bad' }), 'RUN_NOT_FOUND');
  assert.equal((await statusOf({ taskThreadId: 'never used' })).status, 'unknown');
});

test('the status of a large thread fits in a reply, and says what it leaves out', async () => {
  const long = { taskThreadId: 'large', description: 'd'.repeat(2000), metadata: { text: 'm'.repeat(10_000) } };
  for (let count = 0; count < 60; count++) await operate('start', long);
  const { text } = await client.call('comet_task_status', { taskThreadId: 'large' });
  const { counts, runs, notListed } = JSON.parse(text);
  assert.deepEqual([counts.running, runs.length, notListed, Object.keys(runs[0].metadata)], [60, 50, 10, ['cut']]);
  assert.ok(text.length < 40_000, `${text.length}`);
  assert.deepEqual((await statusOf({ runId: runs[0].runId })).metadata, long.metadata);
});

test('a shell gets a status in the ways that people ask for one', async () => {
  await bridge.cli(['lifecycle', 'start', 'spelled', '--agent-id', 'ada', '--task-thread-id', 'spelling']);
  for (const command of ['status', 'task-status', 'task_status', 'lifecycle status', 'runs status'])
    assert.equal((await bridge.cli([...command.split(' '), 'spelled'])).json().agentId, 'ada', command);
  for (const args of [
    ['status', 'spelling'],
    ['status', '--thread', 'spelling'],
    ['call', 'comet_task_status', '{"taskThreadId":"spelling"}'],
  ])
    assert.equal((await bridge.cli(args)).json().runs[0].runId, 'spelled', args.join(' '));
});

test('a status can wait for the end, and a deadline aborts', async () => {
  await operate('start', { runId: 'awaited', agentId: 'ada' });
  assert.equal((await statusOf({ runId: 'awaited', timeout: 1 })).timedOut, true);
  const waiting = statusOf({ runId: 'awaited', timeout: 30_000 });
  await bridge.cli(['lifecycle', 'fail', 'awaited', 'It', 'broke', '--agent', 'ada']);
  const { status, reason, timedOut } = await waiting;
  assert.deepEqual([status, reason, timedOut], ['failed', 'It broke', false]);

  await operate('start', { runId: 'late', timeout_ms: 50 });
  assert.match((await statusOf({ runId: 'late', timeout: 30_000 })).reason, /deadline passed/);
});

test('comet runs lists, filters, follows, exports, imports and prunes', async (t) => {
  const [one, two] = [bridgeFor(t), bridgeFor(t)];
  const { call } = await one.mcp();
  await call('comet_lifecycle_start', { runId: 'first', agentId: 'ada', description: '=SUM(A1)' });
  await call('comet_lifecycle_start', { runId: 'second', agentId: 'bob', taskThreadId: 'books' });
  const following = one.startCli(['runs', 'follow', 'first']);
  await eventually(() => following.output.stdout.includes('first running'));
  await call('comet_lifecycle_fail', { runId: 'first', reason: 'No bank' });
  assert.match((await following.done).stdout, /^\S+ first running\n\S+ first failed: No bank\n$/);

  const listed = async (...flags: string[]) =>
    (await one.cli(['runs', '--json', ...flags]))
      .json()
      .runs.map(({ runId }) => runId)
      .join();
  const filters = [
    [],
    ['--status', 'FAILED'],
    ['--agent', 'bob'],
    ['--thread', 'books'],
    ['--since', '2999-01-01'],
    ['--since', '1h', '--before', 'second'],
  ];
  assert.deepEqual(await Promise.all(filters.map((flags) => listed(...flags))), [
    'second,first',
    'first',
    'second',
    'second',
    '',
    'first',
  ]);
  assert.match(
    (await one.cli(['runs', '--limit', '1'])).stdout,
    /^RUN +STATUS.*\nsecond +running +manual +bob .*\nFor older ones, add --before second/,
  );
  assert.match(
    (await one.cli(['runs', 'show', 'first'])).stdout,
    /^Run: first\nStatus: failed: No bank\n.*Backup: .*auto-\d+\.json/s,
  );
  for (const [code, ...args] of [
    [2, '--since', 'soon'],
    [2, '--since', '2026-02-31'],
    [1, 'follow', 'none'],
    [3, 'show', 'first', '--agent', 'bob'],
    [3, 'prune', '--agent', 'bob'],
  ] as [number, ...string[]][])
    assert.equal((await one.cli(['runs', ...args])).code, code, args.join(' '));

  assert.match(
    (await one.cli(['runs', 'export', '--format', 'csv'])).stdout,
    /^runId,status.*\nfirst,failed,No bank,manual,'=SUM\(A1\),/,
  );
  await one.cli(['runs', 'export', 'all.json']);
  assert.match((await two.cli(['runs', 'import', join(one.cwd, 'all.json')])).stdout, /^Imported 2 runs; 0 known/);
  assert.deepEqual(await allRuns(two), await allRuns(one));
  writeFileSync(join(two.cwd, 'notes.json'), '{');
  assert.equal((await two.cli(['runs', 'import', 'notes.json'])).code, 1);

  assert.equal((await one.cli(['runs', 'prune'])).stdout, 'Removed 0 runs.\n');
  assert.equal((await one.cli(['runs', 'prune', '--keep-days', '0'])).stdout, 'Removed 1 run.\n');
  assert.deepEqual([await listed(), backupsIn(one.home).length], ['second', 1]);
});

test(
  'comet serve makes up a token, keeps agents off its port, and outlives a crash but not a stop',
  needsPosix,
  async (t) => {
    const own = bridgeFor(t);
    const serving = await serve(own, { COMET_BRIDGE_TOKEN: '' });
    const tokenFile = /^Token: in (.+)$/m.exec(serving.output.stdout)?.[1] ?? '';
    const token = readFileSync(tokenFile, 'utf8').trim();
    assert.equal(statSync(tokenFile).mode & 0o077, 0);
    assert.match(serving.url, /^http:\/\/127\.0\.0\.1:\d+\/command-center\/api\/comet\/lifecycle$/);
    assert.equal((await serving.post({ action: 'start', runId: 'kept', taskThreadId: 't' })).status, 401);
    assert.equal(
      (await lifecycleClient(serving.url, token).post({ action: 'start', runId: 'kept', taskThreadId: 't' })).status,
      200,
    );
    assert.match((await own.cli(['browse', serving.url])).stderr, /the bridge's own address/);
    assert.match(
      (await own.cli(['serve', '--port', new URL(serving.url).port])).stderr,
      /another program listens there/,
    );

    await kill(await own.daemonPid());
    const again = await eventually(() => [...serving.output.stdout.matchAll(/^Lifecycle: (.+)\n/gm)][1]?.[1]);
    assert.equal((await lifecycleClient(again, token).get({ runId: 'kept' })).body.status, 'running');
    await own.cli(['daemon', 'stop']);
    assert.equal((await serving.done).code, 0);
    assert.equal(await own.daemonPid(), undefined);

    const interrupted = await serve(own);
    interrupted.child.kill('SIGINT');
    await eventually(() =>
      interrupted.get({ runId: 'kept' }).then(
        () => false,
        () => true,
      ),
    );
  },
);
