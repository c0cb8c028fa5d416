import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** Sorts the command line into test files (a folder stands for all in it) and flags for Node. */
export function select(args: string[]): { files: string[]; flags: string[] } {
  const isPath = (arg: string): boolean => !arg.startsWith('-') && (arg.endsWith('.ts') || isFolder(arg));
  const paths = args.filter(isPath);
  const flags = args.filter((arg) => !isPath(arg));
  // Node would run such a word as the script.
  const stray = flags.find((arg, index) => !arg.startsWith('-') && !/^-[^=]+$/.test(flags[index - 1] ?? ''));
  if (stray) throw new Error(`${stray} is neither a test file nor a folder.`);
  return {
    files: (paths.length > 0 ? paths : ['test']).flatMap((path) => (isFolder(path) ? testsIn(path) : path)),
    flags,
  };
}

function testsIn(folder: string): string[] {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return paths.flatMap((path) => (path.endsWith('.test.ts') ? join(folder, path) : [])).sort();
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}
