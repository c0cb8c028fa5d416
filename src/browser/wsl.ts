import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { CometError, messageOf } from '../base/errors.ts';

const FOLDER_VARIABLES = ['LOCALAPPDATA', 'APPDATA', 'PROGRAMFILES', 'PROGRAMFILES(X86)'];
const TIMEOUT_MS = 5000;

export const WSL_ADVICE: string =
  'WSL reaches the ports of a Windows browser only with mirrored networking: put networkingMode=mirrored under ' +
  '[wsl2] in %UserProfile%\\.wslconfig and run `wsl --shutdown`. Or forward the port and set COMET_CDP_URL.';

/** A tool of Windows by its full path where possible, since WSL may keep the Windows folders off PATH. */
export function windowsTool(pathInSystem32: string): string {
  const mounted = `/mnt/c/Windows/System32/${pathInSystem32}`;
  return existsSync(mounted) ? mounted : pathInSystem32.replace(/.*\//, '');
}

/** Empty where Windows programs cannot be run, as in a container on WSL's kernel. */
export function windowsFolders(): Record<string, string> {
  try {
    const folders = parseFolders(output(windowsTool('cmd.exe'), ['/d', '/u', '/c', 'set']).toString('utf16le'));
    return Object.fromEntries(folders.map(([name, path]) => [name, toLinuxPath(path)]));
  } catch {
    return {};
  }
}

/** Picks the folders that programs are installed in from the output of `set`. */
export function parseFolders(variables: string): [name: string, path: string][] {
  return [...variables.matchAll(/^([^=\r\n]+)=(.+)$/gm)]
    .map(([, name = '', path = '']): [string, string] => [name.toUpperCase(), path])
    .filter(([name]) => FOLDER_VARIABLES.includes(name));
}

export function isWindowsPath(path: string): boolean {
  return /^([a-z]:[\\/]|\\\\)/i.test(path);
}

export function toWindowsPath(path: string): string {
  return translate('-w', path);
}

export function toLinuxPath(path: string): string {
  return translate('-u', path);
}

function translate(direction: '-w' | '-u', path: string): string {
  try {
    return output('wslpath', [direction, path]).toString().trim();
  } catch (error) {
    const cause = `wslpath could not translate ${path} (${messageOf(error).trim()}).`;
    throw new CometError('INVALID_INPUT', `${cause} Use a path that both Windows and WSL can reach.`);
  }
}

function output(program: string, args: string[]): Buffer {
  return execFileSync(program, args, { timeout: TIMEOUT_MS, stdio: ['ignore', 'pipe', 'pipe'] });
}
