import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { ROOT } from '../scripts/command.ts';
import { killProcessesIn } from '../scripts/testing/leftovers.ts';
import { needsPosix } from '../test/support/world.ts';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'r')));
after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
const support = (name: string) => JSON.stringify(join(ROOT, 'test/support', name));

/** Runs the script of `npm test` on a new folder with these test files. */
function npmTest(name: string, bodies: string[], { flags = '', env = {} } = {}) {
  mkdirSync(join(folder, name));
  for (const [index, body] of bodies.entries())
    writeFileSync(join(folder, name, `${index}.test.ts`), `import { after, test } from 'node:test';\n${body}`);
  const args = ['--import', 'tsx', 'scripts/test.ts', join(folder, name), ...flags.split(' ').filter(Boolean)];
  return new Promise<{ stdout: string; ending: unknown[] }>((resolve) => {
    execFile(process.execPath, args, { cwd: ROOT, env: { ...process.env, ...env } }, (error, stdout) =>
      resolve({ stdout, ending: [error?.code ?? 0, stdout.trimEnd().split('\n').at(-1)] }),
    );
  });
}

test('`npm test` passes flags on, and ends with its count', async () => {
  const files = ['test("yes", () => {}); test.skip("yes, later");', 'test("yes", () => {});'];
  assert.deepEqual((await npmTest('good', files)).ending, [0, '2 passed, 0 failed, 1 skipped']);
  const mixed = ['test("yes", () => {}); test("no", () => { throw 1; });'];
  const { ending } = await npmTest('chosen', mixed, { flags: '--test-name-pattern yes' });
  assert.match(ending.join(' '), /^0 1 passed, 0 failed/);
});

test('`npm test` counts a file that fails, crashes, leaves early or is cancelled', async () => {
  const { stdout, ending } = await npmTest('bad', [
    'test("passes", () => {}); test("fails", () => { throw new Error("the reason"); });',
    'throw new Error("while loading");',
    'this does not compile',
    'test("leaves", () => process.exit(0));',
    'test("is cancelled", () => new Promise(() => {}));',
    'test("passes", () => {}); after(() => { throw new Error("in a hook"); });',
  ]);
  assert.deepEqual(ending, [1, '2 passed, 6 failed'], stdout);
  // Once as each file ends, and once more above the count.
  assert.match(stdout, /(?:^✖ .*0\.test\.ts[\s\S]*the reason[\s\S]*){2}/m);
});

test('`npm test` ends a file that hangs', async () => {
  const hanging = ['test("hangs", () => new Promise(() => setInterval(() => {}, 1000)));'];
  const { stdout, ending } = await npmTest('hanging', hanging, { env: { COMET_TEST_FILE_TIMEOUT_MS: '500' } });
  assert.deepEqual(ending, [1, '0 passed, 1 failed']);
  assert.match(stdout, /It was ended after 0.5 s/);
});

test('`npm test` fails when no test ran', async () => {
  assert.deepEqual((await npmTest('empty', [])).ending, [1, '0 passed, 0 failed']);
});

test('a test that fails with daemon and browser stuck does not fail the next one', needsPosix, async () => {
  const { stdout, ending } = await npmTest('stuck', [
    `import { setUpBrowsing } from ${support('browsing.ts')};
    const { rig, cli, open } = setUpBrowsing();
    test('fails', async () => {
      await open('First');
      await cli(['session', 'pause']);
      for (const pid of [await rig.bridge.daemonPid(), rig.browser.pid]) process.kill(pid, 'SIGSTOP');
      throw new Error('on purpose');
    });
    test('passes', () => open('Second'));`,
  ]);
  assert.deepEqual(ending, [1, '1 passed, 1 failed'], stdout);
  assert.match(stdout, /on purpose/);
});

test(
  'a file that crashes leaves no daemon or browser running, and the next file gets a clean one',
  needsPosix,
  async () => {
    const temporary = mkdtempSync(join(folder, 't'));
    const sharing = `import assert from 'node:assert/strict';
    import { setUpBrowsing } from ${support('browsing.ts')};
    const { rig, open } = setUpBrowsing();
    test('passes', async () => {
      assert.equal((await rig.user.tabs()).length, 1);
      assert.equal(await (await open('Page')).run('[document.cookie, (document.cookie = "left=over")][0]'), '');
      console.log('browser', rig.browser.pid);
    });`;
    const crashing = `import { newBridge } from ${support('bridge.ts')};
    test('crashes', async () => {
      console.log('started:', (await newBridge().cli(['session', 'start'])).code);
      process.kill(process.pid, 'SIGKILL');
    });`;
    const env = { TMPDIR: temporary, TSX_DISABLE_CACHE: '1', COMET_TEST_FILES_AT_ONCE: '1' };
    const { stdout, ending } = await npmTest('crashing', [sharing, sharing, crashing], { env });
    assert.deepEqual([killProcessesIn(temporary), readdirSync(temporary)], [0, []]);
    assert.deepEqual(ending, [1, '2 passed, 1 failed'], stdout);
    assert.match(stdout, /started: 0/);
    assert.equal(new Set(stdout.match(/browser \d+/g)).size, 1, 'The two files share one browser');
  },
);
