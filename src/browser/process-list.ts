import { posix, win32 } from 'node:path';
import { isWindowsPath } from './wsl.ts';

/** A program that may be the main process of a browser. */
export interface RunningProgram {
  pid: number;
  parentPid: number;
  executable: string;
  /** From --user-data-dir. */
  profile?: string;
  /** From --remote-debugging-port. */
  port?: number;
}

/** A list has arguments joined by spaces, and paths have spaces too: only a flag or a URL surely starts a new one. */
const NEXT_ARGUMENT = String.raw`(?= +"?(?:--|[a-z-]{2,}:)|\s*$)`;
const EXECUTABLE = new RegExp(`^"([^"]+)"|^(.+?)${NEXT_ARGUMENT}`);

/** Reads lines of `pid parent command`. Leaves out a browser's child processes, and shells that only mention one. */
export function parseProcessList(text: string): RunningProgram[] {
  return [...text.matchAll(/^ *(\d+) +(\d+) +(\S.*)$/gm)].flatMap(([, pid, parentPid, command = '']) => {
    const [, quoted, bare = ''] = EXECUTABLE.exec(command) ?? [];
    if (flag(command, 'type') || / (\/|-\S)/.test(bare)) return [];
    const port = flag(command, 'remote-debugging-port');
    return {
      pid: Number(pid),
      parentPid: Number(parentPid),
      executable: quoted ?? bare,
      profile: flag(command, 'user-data-dir'),
      port: port && /^\d+/.test(port) ? Number.parseInt(port, 10) : undefined,
    };
  });
}

export function samePath(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && b !== undefined && canonical(a) === canonical(b);
}

/** Whether `pid` is one of `programs`, or was started by one, as a launcher starts the browser proper. */
export function runsUnder(pid: number | undefined, programs: RunningProgram[], all: RunningProgram[]): boolean {
  const parentPid = all.find((program) => program.pid === pid)?.parentPid;
  return programs.some((program) => program.pid === pid || program.pid === parentPid);
}

/** The last value counts, as it does for Chromium. Windows quotes the whole argument, or the value alone. */
function flag(command: string, name: string): string | undefined {
  const pattern = new RegExp(` (?:"--${name}=([^"]*)"|--${name}="([^"]*)"|--${name}=(.*?)${NEXT_ARGUMENT})`, 'g');
  return [...command.matchAll(pattern)].at(-1)?.slice(1).find(Boolean);
}

function canonical(path: string): string {
  return isWindowsPath(path) ? win32.join(path, '.', '\\').toLowerCase() : posix.join(path, '/');
}
