import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../../src/base/errors.ts';
import { readReport, type Tally } from './tally.ts';

const NODE_FLAGS = ['--import', 'tsx', '--enable-source-maps', '--test-reporter=spec'];

export interface RunOptions {
  flags: string[];
  env: NodeJS.ProcessEnv;
  /** For the file's output. */
  folder: string;
  timeoutMs: number;
  signal: AbortSignal;
}

export interface FileResult {
  file: string;
  tally: Tally;
  details: string;
  seconds: number;
}

/** Runs one test file in a process group of its own, so that the browsers of a file that hangs or crashes end with it. */
export async function runFile(
  file: string,
  { flags, env, folder, timeoutMs, signal }: RunOptions,
): Promise<FileResult> {
  const startedAt = performance.now();
  // Not a pipe, which a stray child could hold open.
  const logPath = join(folder, `${file.replace(/\W/g, '-')}.log`);
  const log = openSync(logPath, 'w');
  const child = spawn(process.execPath, [...NODE_FLAGS, ...flags, file], {
    env,
    detached: process.platform !== 'win32',
    stdio: ['ignore', log, log],
  });
  closeSync(log);

  let cutShort: string | undefined;
  const cut = (why: string): void => {
    cutShort = why;
    killGroup(child.pid);
  };
  const interrupt = (): void => cut('It was interrupted.');
  const timer = setTimeout(cut, timeoutMs, `It was ended after ${timeoutMs / 1000} s.`);
  signal.addEventListener('abort', interrupt);
  const [code, endedBy] = await once(child, 'exit');
  signal.removeEventListener('abort', interrupt);
  clearTimeout(timer);
  if (process.platform !== 'win32') killGroup(child.pid);

  const { tally, details } = readReport(readFileSync(logPath, 'utf8'), code === 0);
  const ending = tally.failed > 0 ? (cutShort ?? `It exited with ${endedBy ?? `code ${code}`}.`) : '';
  return { file, tally, details: `${details}\n${ending}`.trim(), seconds: (performance.now() - startedAt) / 1000 };
}

function killGroup(pid: number | undefined): void {
  if (!pid) return;
  try {
    if (process.platform === 'win32') spawnSync('taskkill', ['/pid', String(pid), '/t', '/f']);
    else process.kill(-pid, 'SIGKILL');
  } catch (error) {
    if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
  }
}
