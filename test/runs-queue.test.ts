import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isOpen } from '../src/runs/lifecycle.ts';
import { agent, newRecords } from './support/runs.ts';

const ada = agent('ada');
const delegated = (runId: string, more = {}) => ({ runId, kind: 'delegate', ...more });
const endOf = async ({ feed, runs }, runId) => {
  await feed.changes.until(() => !isOpen(runs.get(runId)), 10_000);
  return runs.get(runId);
};

/** Its jobs go on until the test finishes them. */
function heldWorker(limits: Record<string, number>) {
  const atWork = new Map<string, { finish(): void; signal: AbortSignal }>();
  const work = ({ runId }, job, signal) =>
    new Promise((resolve) => {
      const finish = () => {
        atWork.delete(runId);
        resolve({ action: 'complete', result: job });
      };
      atWork.set(runId, { finish, signal });
    });
  return { atWork, work, limitOf: (need) => limits[need] ?? 1 };
}

test('jobs run oldest first within each limit, and one that must wait holds up no other', async (t) => {
  const records = await newRecords(t);
  const worker = heldWorker({ task: 3, errand: 1 });
  records.queue.serve(worker);
  for (const runId of ['errand 1', 'errand 2', 'steps 1', 'steps 2', 'steps 3']) {
    records.queue.add(delegated(runId), ada, { answer: runId }, ['task', ...(runId.startsWith('e') ? ['errand'] : [])]);
  }
  assert.deepEqual([...worker.atWork.keys()], ['errand 1', 'steps 1', 'steps 2']);
  worker.atWork.get('errand 1').finish();
  await endOf(records, 'errand 1');
  assert.deepEqual([...worker.atWork.keys()], ['steps 1', 'steps 2', 'errand 2']);
  assert.deepEqual(records.store.results.of('errand 1'), { answer: 'errand 1' });
});

test("a parent's abort stops its children, which keep their places until they have stopped", async (t) => {
  const records = await newRecords(t);
  const { runs, queue } = records;
  const worker = heldWorker({});
  queue.serve(worker);
  runs.apply({ action: 'start', runId: 'parent' }, ada);
  for (const runId of ['working', 'queued']) queue.add(delegated(runId, { parentRunId: 'parent' }), ada, {}, ['task']);
  queue.add(delegated('other'), ada, {}, ['task']);
  runs.apply({ action: 'abort', runId: 'parent' }, ada);
  assert.ok(worker.atWork.get('working').signal.aborted);
  assert.equal(runs.get('other').status, 'pending');

  worker.atWork.get('working').finish();
  await records.feed.changes.until(() => runs.get('other').status === 'running', 10_000);
  assert.deepEqual([...worker.atWork.keys()], ['other']);
  assert.deepEqual([runs.get('working').status, runs.get('queued').status], ['aborted', 'aborted']);
  assert.deepEqual(records.store.db.all('SELECT * FROM jobs'), []);
});

test('after a crash, work in progress has failed, queued work runs, and a held run is still open', async (t) => {
  const { runs, queue, journal, crash } = await newRecords(t);
  queue.serve(heldWorker({}));
  for (const runId of ['working', 'queued']) queue.add(delegated(runId), ada, { answer: runId }, ['task']);
  runs.apply({ action: 'start', runId: 'held' }, ada);
  runs.apply({ action: 'start', runId: 'loose', kind: 'actions' }, ada);
  for (const runId of ['held', 'loose']) journal.begin(runId, { action: 'click', detail: 'button "Pay"' });

  const after = await crash();
  const statuses = ['working', 'queued', 'held', 'loose'].map((runId) => after.runs.get(runId).status);
  assert.deepEqual(statuses, ['failed', 'pending', 'running', 'failed']);
  assert.match(after.runs.get('loose').reason, /crashed.*may or may not have taken effect/);
  assert.equal(after.store.journal.of('held')[0].outcome, 'unknown');
  const worker = heldWorker({});
  after.queue.serve(worker);
  assert.deepEqual([...worker.atWork.keys()], ['queued']);
});

test('a deadline aborts, silence aborts a held run, and loose actions complete', async (t) => {
  t.mock.timers.enable({ apis: ['Date', 'setTimeout'], now: Date.now() });
  const { runs, journal } = await newRecords(t, { silenceMinutes: 10, actionsMinutes: 1 });
  const start = (runId, more = {}) => runs.apply({ action: 'start', runId, ...more }, ada);
  const statuses = (...runIds) => runIds.map((runId) => runs.get(runId).status).join(' ');
  const pass = (minutes) => t.mock.timers.tick(minutes * 60_000);
  start('late', { deferred: true, deadlineAt: new Date(Date.now() + 90_000).toISOString() });
  start('loose', { kind: 'actions' });
  for (const runId of ['silent', 'stepping', 'parent']) start(runId);
  start('child', { kind: 'ask', parentRunId: 'parent' });

  pass(1);
  assert.equal(statuses('late', 'loose'), 'pending completed');
  pass(8);
  assert.match(runs.get('late').reason, /deadline/);
  journal.begin('stepping', { action: 'click' })({ outcome: 'ok' });
  pass(1);
  assert.equal(statuses('silent', 'stepping', 'parent', 'child'), 'aborted running running running');
  assert.equal(runs.get('silent').reason, 'It was silent for 10 minutes.');
  pass(9);
  assert.equal(statuses('stepping', 'parent'), 'aborted running');
});

test('loose actions do not end while at work, and then say how many of them went wrong', async (t) => {
  t.mock.timers.enable({ apis: ['Date', 'setTimeout'], now: Date.now() });
  const { runs, journal } = await newRecords(t, { actionsMinutes: 1 });
  runs.apply({ action: 'start', runId: 'loose', kind: 'actions' }, ada);
  const leave = runs.workIn('loose', () => assert.fail('stopped'));
  for (const outcome of ['ok', 'failed'] as const) journal.begin('loose', { action: 'click' })({ outcome });
  t.mock.timers.tick(60_000);
  assert.equal(runs.get('loose').status, 'running');
  leave();
  t.mock.timers.tick(60_000);
  assert.deepEqual(
    [runs.get('loose').status, runs.get('loose').reason],
    ['completed', '1 of 2 steps did not succeed.'],
  );
});

test('a crash between two steps of a batch fails its run', async (t) => {
  const { runs, store, journal, crash } = await newRecords(t);
  for (const [runId, report] of [['cut'], ['whole', {}]] as [string, object?][]) {
    runs.apply({ action: 'start', runId, kind: 'actions' }, ada);
    store.batches.put({ taskId: runId, runId, owner: 'ada', startedAt: Date.now(), report });
    journal.begin(runId, { action: 'click' })({ outcome: 'ok' });
  }
  const after = await crash();
  assert.deepEqual([after.runs.get('cut').status, after.runs.get('whole').status], ['failed', 'running']);
});
