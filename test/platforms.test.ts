import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { CometError } from '../src/base/errors.ts';
import { rename } from '../src/base/rename.ts';
import { timings } from '../src/base/timings.ts';
import { VARIABLES } from '../src/daemon/config.ts';
import { RULE_VARIABLES } from '../src/daemon/rules.ts';
import { openCommand } from '../src/desktop/open.ts';
import { CHALLENGE_MARK, SECRET_FILE, socketPath } from '../src/ipc/address.ts';
import { challenge } from '../src/ipc/challenge.ts';
import { findDaemon } from '../src/ipc/client.ts';
import { windowsHome } from '../src/ipc/home.ts';
import { loginTaskAdvice, loginTaskCommand } from '../src/ipc/login-task.ts';
import { readLines, VERSION, writeLine } from '../src/ipc/protocol.ts';
import { screenshotData } from '../src/page/capture.ts';
import { parseChord } from '../src/page/keys.ts';
import { clientsOn } from '../src/setup/clients.ts';
import { lastingNodePath, versionWarning } from '../src/setup/node-path.ts';
import { serviceFor } from '../src/setup/service.ts';
import { newBridge } from './support/bridge.ts';

const bridge = newBridge({ env: { COMET_CDP_URL: 'http://127.0.0.1:9' } });
after(() => bridge.close());

const PACKAGE = 'Local/Packages/Claude_abc123/LocalCache';

function folderWith(...files: string[]) {
  const folder = mkdtempSync(join(bridge.folder, 'u'));
  for (const file of files) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), '');
  }
  return folder;
}

test('on Windows the home is outside AppData, unless there is one from before', () => {
  const [usual, redirected] = ['Local/comet-bridge/Data', `${PACKAGE}/Local/comet-bridge/Data`];
  for (const [existing, expected] of [
    [[], '.comet-bridge'],
    [['Local/Packages/Other_1/LocalCache/Local/comet-bridge/Data'], '.comet-bridge'],
    [[usual, redirected], usual],
    [[redirected], redirected],
    [[usual, '.comet-bridge'], '.comet-bridge'],
  ]) {
    const user = folderWith(...existing.map((home) => `${home}/runs.db`));
    assert.equal(windowsHome(user, join(user, 'Local')), join(user, expected));
  }
});

test('on Windows Claude Desktop is set up in the file that it reads', () => {
  const [usual, redirected] = ['Roaming', `${PACKAGE}/Roaming`].map((at) => `${at}/Claude/claude_desktop_config.json`);
  const started = `${PACKAGE}/Roaming/Claude/Preferences`;
  for (const [existing, expected] of [
    [[], usual],
    [[started], redirected],
    [[started, usual], usual],
    [[redirected, usual], redirected],
  ]) {
    const user = folderWith(...existing);
    const env = { USERPROFILE: user, APPDATA: join(user, 'Roaming'), LOCALAPPDATA: join(user, 'Local') };
    assert.equal(clientsOn({ os: 'win32', env })['claude-desktop'].config, join(user, expected));
  }
  const { gemini } = clientsOn({ os: 'linux', env: { HOME: '/home/me', GEMINI_CLI_HOME: '/work' } });
  assert.equal(gemini.config, join('/work', '.gemini', 'settings.json'));
});

test('the login task is advised on Windows, and starts the daemon unless the caller has settings of its own', () => {
  const home = folderWith();
  assert.match(loginTaskAdvice(home, 'win32'), /comet daemon install/);
  assert.deepEqual([loginTaskAdvice(home, 'darwin'), loginTaskCommand(home, {})], [undefined, undefined]);

  const { file, content, enable } = serviceFor({ os: 'win32', env: {} }, { command: ['node'], home, log: '' });
  writeFileSync(file, content);
  assert.equal(loginTaskAdvice(home, 'win32'), undefined);
  const run = ['schtasks', '/Run', ...enable.slice(2, 4)];
  assert.deepEqual(loginTaskCommand(home, { COMET_HOME: home, COMET_AGENT_ID: 'ada' }), run);
  for (const name of [...RULE_VARIABLES, 'COMET_UPLOAD_ROOT'])
    assert.deepEqual(loginTaskCommand(home, { [name]: 'x' }), run, name);
  for (const name of [...Object.keys(VARIABLES), 'COMET_SECRET_PIN'])
    assert.equal(loginTaskCommand(home, { [name]: 'x' }), undefined, name);
});

test('a daemon proves that it knows the secret, and whatever else listens at its address is told nothing', async (t) => {
  await bridge.cli(['runs', 'list']);
  const secret = readFileSync(join(bridge.home, SECRET_FILE), 'utf8');
  const socket = connect(socketPath(bridge.home));
  t.after(() => socket.destroy());
  assert.equal(await challenge(socket, secret), true);
  writeLine(socket, { secret, version: VERSION, front: 'cli', pid: 1, parentPid: 1, cwd: bridge.cwd, env: {} });
  assert.match(String(await once(socket, 'data')), /welcome/);

  const home = folderWith();
  writeFileSync(join(home, SECRET_FILE), `${CHALLENGE_MARK}kept`);
  const heard = [];
  const other = createServer((client) =>
    readLines(
      client.on('error', () => {}),
      (line) => {
        heard.push(Object.keys(JSON.parse(line)));
        writeLine(client, { greeting: 'welcome', proof: 'none' });
      },
    ),
  );
  // Under a long temporary folder, the socket is elsewhere.
  if (process.platform !== 'win32') mkdirSync(dirname(socketPath(home)), { recursive: true, mode: 0o700 });
  await once(other.listen(socketPath(home)), 'listening');
  t.after(() => other.close());
  await assert.rejects(
    findDaemon('cli', { COMET_HOME: home, COMET_SECRET_PIN: '1234' }),
    /another program is listening/,
  );
  assert.deepEqual(heard, [['nonce']]);
});

test('on Windows a rename waits for a file that is held, and for nothing else', () => {
  const tries = (platform, ...codes) => {
    let count = 0;
    const move = () => {
      if (++count <= codes.length) throw Object.assign(new Error(), { code: codes[count - 1] });
    };
    rename('a', 'b', platform, move);
    return count;
  };
  assert.equal(tries('win32', 'EPERM', 'EBUSY', 'EACCES'), 4);
  assert.throws(() => tries('win32', 'ENOENT'), { code: 'ENOENT' });
  assert.throws(() => tries('linux', 'EPERM'), { code: 'EPERM' });
});

test('a file names Node by the link that follows upgrades, if that leads to this Node', () => {
  for (const [node, link] of [
    ['/opt/homebrew/Cellar/node@22/22.9.0_1/bin/node', '/opt/homebrew/opt/node@22/bin/node'],
    ['/snap/node/10245/bin/node', '/snap/node/current/bin/node'],
    [String.raw`C:\scoop\apps\nodejs-lts\22.9.0\node.exe`, String.raw`C:\scoop\apps\nodejs-lts\current\node.exe`],
    ['/me/fnm/node-versions/v22.9.0/installation/bin/node', '/me/fnm/aliases/default/bin/node'],
    ['/me/mise/installs/node/22.9.0/bin/node', '/me/mise/installs/node/22/bin/node'],
  ]) {
    assert.equal(
      lastingNodePath(node, (path) => (path === link ? node : path)),
      link,
    );
    assert.equal(
      lastingNodePath(node, () => '/another/node'),
      node,
    );
    assert.equal(versionWarning([link], 'comet setup'), undefined);
  }
  assert.match(
    versionWarning(['/usr/bin/node', '/me/.nvm/versions/node/v22.9.0/lib/a.cjs'], 'comet setup'),
    /\.nvm.*setup/,
  );
});

test('launchd does not throttle the daemon', () => {
  const { content } = serviceFor({ os: 'darwin', env: {} }, { command: ['node'], home: '/data', log: '/data/log' });
  assert.match(String(content), /<key>ProcessType<\/key><string>Interactive</);
});

test('a link stays text in PowerShell', () => {
  const url = "https://a.example/?q='’;$(x)`";
  const script = Buffer.from(openCommand('windows', url).at(-1), 'base64').toString('utf16le');
  const [, carried] = /^Start-Process \([^']*'([\w+/=]*)'\)+$/.exec(script);
  assert.equal(Buffer.from(carried, 'base64').toString(), url);
});

test('keys follow the platform of the browser', () => {
  const sent = (chord: string, isMac: boolean) => {
    const { modifiers, commands = [] } = parseChord(chord, isMac);
    return [...modifiers.map(({ key }) => key), ...commands].join(' ');
  };
  for (const [chord, onMac, elsewhere] of [
    ['Mod+a', 'Meta selectAll', 'Control'],
    ['ctrl+A', 'Meta selectAll', 'Control'],
    ['Meta+a', 'Meta selectAll', 'Meta selectAll'],
    // A terminal in a page still gets its interrupt.
    ['Control+c', 'Control copy', 'Control'],
    ['Shift+Control+End', 'Shift Control moveToEndOfDocumentAndModifySelection', 'Shift Control'],
    ['Control+Shift+a', 'Control Shift', 'Control Shift'],
    ['Mod+End', 'Meta moveToEndOfDocument', 'Control'],
    ['Mod+y', 'Meta redo', 'Control'],
    ['Mod+k', 'Meta', 'Control'],
  ])
    assert.deepEqual([sent(chord, true), sent(chord, false)], [onMac, elsewhere], chord);
});

// No browser on Linux stops drawing, so these replies stand for one on macOS.
test('a screenshot that macOS does not draw says why', async () => {
  timings.undrawnWindow = 1;
  const take = (windowState: string, end: (capture) => void) => {
    const capture = {};
    const send = (method: string) => {
      if (method === 'Page.captureScreenshot')
        return new Promise((resolve, reject) => Object.assign(capture, { resolve, reject }));
      end(capture);
      return Promise.resolve({ bounds: { windowState } });
    };
    return screenshotData({ session: { send, on: () => () => {} }, isMac: true }, {});
  };
  await assert.rejects(
    take('minimized', () => {}),
    { code: 'NO_WINDOW', message: /minimized/ },
  );
  await assert.rejects(
    take('normal', ({ reject }) => reject(new CometError('BROWSER_TIMEOUT', ''))),
    /hidden/,
  );
  assert.equal(await take('normal', ({ resolve }) => resolve({ data: 'slow' })), 'slow');
});
