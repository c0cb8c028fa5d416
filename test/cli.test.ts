import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { StepLog } from '../src/fronts/cli/step-log.ts';
import { progressOf } from '../src/tools/format/progress.ts';
import { setUpAsking } from './support/asking.ts';
import { DIST } from './support/bridge.ts';
import { eventually } from './support/browser-machine.ts';
import { needsPosix } from './support/world.ts';

const { rig } = setUpAsking();
const start = (args: string[], stdin?: string | Buffer) =>
  rig.bridge.startCli(args, { stdin, env: { COMET_AGENT_ID: rig.name } });
const comet = (args: string[], stdin?: string | Buffer) => start(args, stdin).done;
const prompts = () => rig.site.asks.map((ask) => ask.query_str);

test('the steps go to stderr, and only the result to stdout', async () => {
  rig.site.script('tides', { steps: ['Reading the tables', 'Adding up'], answer: 'Twice a day.', sources: [] });
  const { code, stdout, stderr } = await comet(['ask', 'How', 'often', 'are', 'tides?']);
  assert.equal(code, 0);
  assert.match(stdout, /^Twice a day\.\n\n\[The text above .*\]\nThread: \S+\n$/);
  assert.match(stderr, /^- Reading the tables\n- Adding up\n/m);
  assert.deepEqual(prompts(), ['How often are tides?']);
});

test('a step whose title grows word by word is printed once', () => {
  const lines: string[] = [];
  const log = new StepLog({ write: (line) => lines.push(line) });
  for (const steps of [['Read'], ['Read the'], ['Read the tables', 'Add'], ['Read the tables', 'Add up']]) {
    log.show({ steps, current: steps.at(-1) });
  }
  log.end();
  assert.deepEqual(lines, ['- Read the tables\n', '- Add up\n']);
});

test('a step of a playbook is printed once, when it is done', (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const lines: string[] = [];
  const log = new StepLog({ write: (line) => lines.push(line) });
  for (const steps of [[], ['1. click Pay']]) {
    log.show(
      progressOf({ kind: 'playbook', status: 'working', steps, current: { number: steps.length + 1, what: 'click' } }),
    );
    t.mock.timers.tick(1000);
  }
  assert.deepEqual(lines, ['- 1. click Pay\n']);
});

test('help whose reader has gone is no failure', async () => {
  const { child, done } = start(['act', '--help']);
  child.stdout.destroy();
  const { code, stderr } = await done;
  assert.deepEqual([code, stderr], [0, '']);
});

test('--input and --inputs are one flag', async () => {
  writeFileSync(join(rig.bridge.cwd, 'one.yaml'), 'inputs:\n  a: {}\nsteps:\n  - { action: pause, value: 1 }\n');
  for (const command of [
    ['delegate', 'x', '--template', 'one.yaml'],
    ['playbook', 'run', 'one.yaml'],
  ])
    assert.match((await comet([...command, '--input', 'a=1', '--inputs', 'a=2'])).stderr, /a is given twice/);
});

test('piped text is the prompt, or goes before it, however it was saved', async () => {
  const utf16 = Buffer.from('\ufeffÇa va?\r\n潮汐\r\n', 'utf16le');
  await comet(['ask'], '\ufeffÇa va?\r\n潮汐\r\n');
  await comet(['ask', '-'], Buffer.from(utf16).swap16());
  await comet(['ask', 'Translate'], utf16);
  assert.deepEqual(prompts(), ['Ça va?\n潮汐', 'Ça va?\n潮汐', 'Ça va?\n潮汐\n\nTranslate']);

  for (const [stdin, message] of [
    [Buffer.from('Ça va?', 'latin1'), /not UTF-8/],
    ['x'.repeat(2_000_001), /larger than/],
    ['\n', /prompt cannot be empty/],
  ]) {
    const { code, stderr } = await comet(['ask'], stdin);
    assert.match(stderr, message);
    assert.equal(code, 2);
  }
});

test('an input that is left open and silent does not hold up a prompt', async () => {
  const { env, cwd } = rig.bridge;
  const child = spawn(process.execPath, [join(DIST, 'comet.cjs'), 'ask', 'Hello', '--agent', rig.name], { env, cwd });
  assert.deepEqual(await once(child, 'exit'), [0, null]);
  assert.deepEqual(prompts(), ['Hello']);
});

test('text that looks like a flag stays text', async () => {
  await comet(['ask', '- milk\n- eggs']);
  await comet(['ask', '-V means what?', '--context', '--- notes ---']);
  assert.match((await comet(['ask', '--', '--json', '-rf'])).stdout, /^This answer comes/);
  assert.deepEqual(prompts(), ['- milk\n- eggs', '--- notes ---\n\n-V means what?', '--json -rf']);
  assert.equal((await comet(['ask', '--mode', 'x', '--', '--json'])).stdout, '');
  assert.equal((await comet(['ask', '--bad', '--', '--json'])).stdout, '');
});

test('JSON has the whole report, with its flag anywhere; search starts a new thread', async () => {
  const source = { name: 'Tables', url: 'https://example.com/tides' };
  // In this shape the related questions come with the answer, so that no wait for them can run out.
  rig.site.script('One', {
    shape: 'ask-text',
    steps: ['Reading'],
    answer: 'Yes.[1]',
    sources: [source],
    related: ['Why?'],
  });
  const first = (await comet(['--json', 'ask', 'One', '--mode', 'research'])).json();
  assert.deepEqual(
    [first.status, first.answer, first.sources[0].url, first.relatedQuestions, first.mode, first.model, first.steps],
    ['completed', 'Yes.[1]', source.url, ['Why?'], 'research', 'pplx_alpha', ['Reading']],
  );
  const second = (await comet(['search', 'Two', '--format', 'json'])).json();
  assert.notEqual(second.threadUrl, first.threadUrl);
  const third = (await comet(['ask', '--format=json', '--thread-url', first.threadUrl, 'Three'])).json();
  assert.ok(third.threadUrl.startsWith(`${rig.site.url}/search/`));
  assert.equal(third.threadUrl, first.threadUrl);
});

test('each kind of failure has its exit code, and is JSON when asked', async () => {
  rig.site.script('Limited', { fault: 'http-429' });
  const limited = await comet(['ask', 'Limited', '--json']);
  assert.deepEqual([limited.code, limited.json().error.code], [1, 'RATE_LIMITED']);

  const cases = [
    [['poll', 'nope'], 1, 'TASK_NOT_FOUND', /No task found/],
    [['aks'], 2, 'INVALID_INPUT', /Did you mean ask/],
    [['ask', '-rf'], 2, 'INVALID_INPUT', /put -- before/],
    [['ask', 'x', '--timeout', '5s'], 2, 'INVALID_INPUT', /timeout: .*number/],
    [['ask', 'x', '--thread', 'http://127.0.0.1/search/1'], 2, 'INVALID_INPUT', /--thread-url/],
    [['call', 'comet_poll', '{task_id: 1}'], 2, 'INVALID_INPUT', /must be JSON/],
    [['poll', limited.json().taskId, '--agent', 'other'], 3, 'OWNERSHIP', /OwnershipError: .* not to other/],
  ];
  for (const [args, exitCode, errorCode, message] of cases) {
    const { code, json, stderr } = await comet([...args, '--json']);
    assert.deepEqual([code, json().error.code], [exitCode, errorCode]);
    assert.match(stderr, message);
  }
  const refused = await rig.bridge.cli(['poll'], { env: { COMET_MULTI_AGENT: '1' } });
  assert.deepEqual([refused.code, refused.stdout], [3, '']);
  assert.match(refused.stderr, /^Error: IdentityError/);
});

test('Ctrl-C leaves the task running for a poll', needsPosix, async () => {
  const turn = rig.site.script('Slow', { hold: 'steps', steps: ['Digging'], answer: 'Late.' });
  const { child, output, done } = start(['ask', 'Slow']);
  await eventually(() => output.stderr.includes('- Digging\n'));
  child.kill('SIGINT');
  const { code, stdout, stderr } = await done;
  assert.deepEqual([code, stdout], [130, '']);
  assert.match(stderr, /The task goes on/);

  assert.match((await comet(['poll'])).stdout, /^Status: WORKING.*`comet poll --timeout/s);
  turn.release();
  assert.match((await comet(['poll', '--timeout', '60000'])).stdout, /^Status: COMPLETED\n\nLate\./);
});

test('a reader that stops early is no failure', async () => {
  rig.site.script('Unread', { steps: ['Digging'], chunkDelayMs: 10 });
  const { child, done } = start(['ask', 'Unread']);
  child.stdout.destroy();
  child.stderr.destroy();
  assert.equal((await done).code, 0);
});

test('stop, mode, shortcut, screenshot and call', async () => {
  const stdoutOf = async (...args: string[]) => (await comet(args)).stdout;
  const turn = rig.site.script('Slow', { hold: 'middle' });
  assert.match(await stdoutOf('ask', 'Slow', '--timeout', '1'), /^Task in progress\nStatus: WORKING/);
  await turn.held;
  assert.equal(await stdoutOf('stop'), 'Agent stopped\n');
  assert.equal(await stdoutOf('mode', 'Learn'), 'Switched to learn mode\n');
  assert.match(await stdoutOf('call', 'comet_mode'), /^Current mode: learn\nModes left: search/);
  assert.equal((await comet(['call', 'mode', '-'], '\ufeff{"mode":"search"}')).stdout, 'Switched to search mode\n');

  assert.match(await stdoutOf('shortcut'), /^Shortcuts:\n.*\/write: /s);
  assert.match(await stdoutOf('shortcut', 'write', 'a', 'poem'), /^This answer comes/);
  assert.match(prompts().at(-1), /write a poem$/);
  assert.equal(readFileSync((await stdoutOf('screenshot')).trim(), 'latin1').slice(1, 4), 'PNG');
});

test('--attach reads from the working folder', async () => {
  for (const name of ['a.txt', 'b.txt']) writeFileSync(join(rig.bridge.cwd, name), name);
  await comet(['ask', '--attach', 'a.txt', '--attach', './b.txt', 'Compare']);
  assert.deepEqual(rig.site.uploads.map(({ bytes }) => String(bytes)).sort(), ['a.txt', 'b.txt']);
});

test('terminal escapes from the site do nothing', async () => {
  const text = 'a\x1b]0;title\x07\x1b[2J\x9b31m\r\bz';
  rig.site.script('Escape', { steps: [text], answer: text, sources: [{ name: text, url: 'https://example.com/' }] });
  const asked = await comet(['ask', 'Escape']);
  const polled = await comet(['poll', '--json']);
  assert.doesNotMatch(asked.stdout + asked.stderr + polled.stdout, /[^\P{Cc}\n]/u);
  assert.match(asked.stdout, /^a.*z\n/);
  assert.equal(polled.json().answer, text);
});

test('help shows the commands, their flags and the exit codes', async () => {
  const [bare, ask, stop] = await Promise.all(
    [[], ['ask', '--help'], ['session', 'stop', '-h']].map((args) => comet(args)),
  );
  assert.deepEqual([bare.code, ask.code, stop.code], [2, 0, 0]);
  assert.match(bare.stderr, /^Usage: comet .*\n {2}search .*Examples:.*Exit codes:/s);
  assert.doesNotMatch(bare.stderr, /^ {2}[a-z]+ *$/m, 'A command has no description.');
  assert.match(ask.stdout, /--attach .*--json .*Piped text is the prompt/s);
  assert.match(stop.stdout, /--force/);
});
