import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { FileRoot } from '../src/guards/file-root.ts';

const top = realpathSync(mkdtempSync(join(tmpdir(), 'files-')));
after(() => rmSync(top, { recursive: true }));
const at = (path: string) => join(top, path);
for (const path of [
  ...['a.txt', '..b.txt', '.env', '.git/config', 'docs/c.txt'].map((name) => `me/project/${name}`),
  ...['daemon.secret', 'profile/Cookies', 'files/d.txt'].map((name) => `me/bridge/${name}`),
  'me/project-two/e.txt',
  'me/tax.txt',
]) {
  mkdirSync(dirname(at(path)), { recursive: true });
  writeFileSync(at(path), '');
}
symlinkSync(at('me'), at('home'), 'junction');
symlinkSync(at('me'), at('me/project/out'), 'junction');
symlinkSync(at('me/project/.git'), at('me/project/git'), 'junction');
symlinkSync(at('me/project/docs'), at('me/project/in'), 'junction');
// As on systems where /home is a link.
process.env.HOME = process.env.USERPROFILE = at('home');

const rootOf = (cwd: string, chosen?: string) => new FileRoot(cwd, chosen, at('me/bridge'));
const assertRefused = (root: FileRoot, path: string, message: RegExp) =>
  assert.throws(() => root.readable(path), { code: 'INVALID_INPUT', message });

test('a file in the working folder is found however it is named', () => {
  const root = rootOf(at('me/project'));
  for (const path of ['docs/c.txt', 'in/c.txt', '~/project/docs/c.txt', at('home/project/docs/c.txt')]) {
    assert.equal(root.readable(path), at('me/project/docs/c.txt'));
  }
});

test('what is outside, hidden, missing or no file is refused, also behind a link', () => {
  const root = rootOf(at('me/project'));
  for (const path of ['../tax.txt', 'out/tax.txt', at('me/project-two/e.txt')]) assertRefused(root, path, /outside/);
  for (const path of ['.env', '..b.txt', 'git/config']) assertRefused(root, path, /hidden/);
  assertRefused(root, 'docs', /not a file/);
  assertRefused(root, 'gone.txt', /no such file as .*project.gone\.txt/);
});

test('/, the home folder and those above it are no root', () => {
  for (const cwd of ['/', top, at('me'), at('me/bridge')]) {
    assertRefused(rootOf(cwd), at('me/tax.txt'), /outside .*bridge.files\. .*COMET_UPLOAD_ROOT/);
    assert.equal(rootOf(cwd).readable('d.txt'), at('me/bridge/files/d.txt'));
  }
});

test("COMET_UPLOAD_ROOT picks the root, but never opens the bridge's own files", () => {
  assert.equal(rootOf(at('me/project'), '~').readable('a.txt'), at('me/project/a.txt'));
  assert.equal(rootOf('/', '~/project').readable('a.txt'), at('me/project/a.txt'));
  for (const chosen of ['~', '~/bridge']) {
    for (const file of ['daemon.secret', 'profile/Cookies']) {
      assertRefused(rootOf('/', chosen), at(`me/bridge/${file}`), /bridge's own files/);
    }
  }
  assert.throws(() => rootOf('/', '~/gone').readable('a.txt'), /COMET_UPLOAD_ROOT names .*gone, which does not exist/);
});
