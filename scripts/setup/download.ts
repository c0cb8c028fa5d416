import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Browser, detectBrowserPlatform, getInstalledBrowsers, install, resolveBuildId } from '@puppeteer/browsers';
import { messageOf } from '../../src/base/errors.ts';
import { ROOT } from '../command.ts';
import { SEALED_BROWSER_ARGS } from '../rig/browser-args.ts';
import type { Machine } from './machine.ts';

const cacheDir = join(ROOT, '.cache', 'browsers');
const TRIAL_TIMEOUT_MS = 30_000;

/** Chrome for Testing, downloaded once. Undefined if it is out of reach or does not run here. */
export async function downloadedBrowser(machine: Machine): Promise<string | undefined> {
  try {
    const [earlier] = await getInstalledBrowsers({ cacheDir });
    const path = earlier?.executablePath ?? (await download());
    if (machine.platform === 'linux') assertRuns(path, machine);
    return path;
  } catch (error) {
    console.error(`Chrome for Testing cannot be used: ${messageOf(error)}`);
    return undefined;
  }
}

async function download(): Promise<string> {
  const platform = detectBrowserPlatform();
  if (!platform) throw new Error('it has no build for this platform.');
  console.error(`No Chrome, Edge, Brave or Chromium is installed. Downloading Chrome for Testing into ${cacheDir}…`);
  const browser = Browser.CHROME;
  const buildId = await resolveBuildId(browser, platform, 'stable');
  const { executablePath } = await install({ browser, buildId, cacheDir, downloadProgressCallback: 'default' });
  return executablePath;
}

/** On Linux it may lack its libraries, or be denied its sandbox. */
function assertRuns(path: string, { isRoot }: Machine): void {
  const profile = mkdtempSync(join(tmpdir(), 'trial-'));
  const args = [
    '--headless',
    `--user-data-dir=${profile}`,
    ...SEALED_BROWSER_ARGS,
    ...(isRoot ? ['--no-sandbox'] : []),
  ];
  const { status, stderr } = spawnSync(path, [...args, '--dump-dom', 'about:blank'], { timeout: TRIAL_TIMEOUT_MS });
  rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  if (status !== 0) throw new Error(`it does not run here. ${String(stderr ?? '').split('\n')[0]}`);
}
