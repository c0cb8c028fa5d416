import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { needsInstall } from '../scripts/bootstrap.mjs';
import { bundle } from '../scripts/bundle.ts';
import { pickBrowser, shouldDownload, systemInstall } from '../scripts/setup/decisions.ts';
import type { Machine } from '../scripts/setup/machine.ts';
import { runSystemInstall } from '../scripts/setup/system-install.ts';
import { runSteps } from '../scripts/testing/steps.ts';

test('a bundle is made again when a file that it imports has changed', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'bundle-'));
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'main.ts'), 'import word from "./word.json" with { type: "json" }; console.log(word);');
  for (const word of ['first', 'later']) {
    writeFileSync(join(folder, 'word.json'), JSON.stringify(word));
    const { files } = await bundle({ entryPoints: [join(folder, 'main.ts')] });
    assert.match(new TextDecoder().decode(files[0].contents), new RegExp(word));
  }
});

test('the CI run sums up its steps, and fails with any that fails or does not count', async () => {
  async function ending(...steps) {
    let output = '';
    const isGood = await runSteps(steps, (text) => {
      output += text;
    });
    return [isGood, output.trimEnd().split('\n').at(-1)];
  }
  const tests = (command: string) => ({ command, hasTests: true });
  const good = tests('echo 3 passed, 0 failed, 1 skipped');
  assert.deepEqual(await ending({ command: 'echo fine' }, good, good), [true, '6 passed, 0 failed']);
  assert.deepEqual(await ending(tests('echo 1 passed, 2 failed&& exit 1'), good), [false, '4 passed, 2 failed']);
  for (const bad of [{ command: 'exit 1' }, tests('echo nothing'), tests('echo 0 passed, 0 failed&& exit 1')])
    assert.deepEqual(await ending(bad, good), [false, '3 passed, 1 failed']);
});

test('the CI run says again at its end why a step has failed', async () => {
  let output = '';
  await runSteps([{ command: 'echo cause-1 1>&2&& exit 1' }, { command: 'echo fine-2' }], (text) => {
    output += text;
  });
  assert.deepEqual(output.match(/^(cause|fine)-\d/gm), ['cause-1', 'fine-2', 'cause-1']);
});

describe('the set-up', () => {
  const server: Machine = {
    platform: 'linux',
    arch: 'x64',
    isRoot: false,
    isCi: false,
    hasTerminal: true,
    hasApt: true,
    hasDisplay: false,
    hasXvfb: false,
    hasXdotool: false,
  };
  const mac: Machine = { ...server, platform: 'darwin', arch: 'arm64', hasApt: false, hasDisplay: true };
  const everything = { browser: true, window: true };

  test('installs the packages when they differ from the lockfile', () => {
    const locked = {
      '': { version: '0.1.0' },
      tool: { version: '2.0.0' },
      native: { version: '1.0.0', optional: true },
    };
    const needs = (installed) => needsInstall(locked, (name) => installed[name]);
    assert.equal(needs({}), true);
    assert.equal(needs({ tool: '1.0.0' }), true);
    assert.equal(needs({ tool: '2.0.0', native: '0.9.0' }), true);
    assert.equal(needs({ tool: '2.0.0' }), false);
  });

  test('never picks Comet', () => {
    const comet = { name: 'Comet', path: 'comet' };
    assert.equal(pickBrowser([comet]), undefined);
    assert.equal(pickBrowser([comet, { name: 'Edge', path: 'msedge' }]), 'msedge');
  });

  test('downloads a browser, except in CI with apt and on Linux for Arm', () => {
    for (const machine of [server, mac, { ...mac, isCi: true }]) assert.equal(shouldDownload(machine), true);
    for (const change of [{ isCi: true }, { arch: 'arm64' }])
      assert.equal(shouldDownload({ ...server, ...change }), false);
  });

  test('takes from apt only what is missing', () => {
    const packages = (machine, needs) => systemInstall(machine, needs)?.command.split('recommends ')[1];
    assert.equal(packages(server, everything), 'chromium xvfb xauth');
    assert.equal(packages(server, { browser: true, window: false }), 'chromium');
    assert.equal(packages(server, { browser: false, window: true }), 'xvfb xauth');
    assert.equal(packages({ ...server, hasDisplay: true }, everything), 'chromium');
    assert.equal(packages({ ...server, hasXvfb: true }, { browser: false, window: true }), undefined);
    assert.equal(packages(mac, everything), undefined);
    const pointer = { browser: false, window: true, pointer: true };
    assert.equal(packages({ ...server, hasDisplay: true }, pointer), 'xvfb xauth xdotool');
    assert.equal(packages({ ...server, hasXvfb: true }, pointer), 'xdotool');
    assert.equal(packages({ ...server, hasXvfb: true, hasXdotool: true }, pointer), undefined);
  });

  test('asks first and uses sudo, unless it runs as root', () => {
    const how = (change) => {
      const { consent, command } = systemInstall({ ...server, ...change }, everything);
      return [consent, command.includes('sudo')];
    };
    assert.deepEqual(how({}), ['ask', true]);
    assert.deepEqual(how({ hasTerminal: false, isCi: true }), ['nobody to ask', true]);
    assert.deepEqual(how({ hasTerminal: false, isRoot: true }), ['implied', false]);
  });

  test('with nobody to ask, prints the command and does not run it', async (t) => {
    const printed = t.mock.method(console, 'error', () => {});
    const folder = mkdtempSync(join(tmpdir(), 'install-'));
    t.after(() => rmSync(folder, { recursive: true }));
    const mark = join(folder, 'installed');
    const command = `echo > "${mark}"`;
    await assert.rejects(runSystemInstall({ command, consent: 'nobody to ask' }), /Nothing was installed/);
    assert.ok(printed.mock.calls[0].arguments[0].includes(command));
    assert.equal(existsSync(mark), false);
    await runSystemInstall({ command, consent: 'implied' });
    assert.equal(existsSync(mark), true);
  });
});
