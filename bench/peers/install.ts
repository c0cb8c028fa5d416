import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/command.ts';

const FOLDER = join(ROOT, 'bench', 'peers');

export function peerFile(path: string): string {
  return join(FOLDER, 'node_modules', path);
}

/** Without their install scripts, which would download browsers. Gives "name version" for each. */
export function installPeers(): string[] {
  const read = (file: string): { version?: string; dependencies?: object } =>
    existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
  const pinned = Object.entries(read(join(FOLDER, 'package.json')).dependencies ?? {});
  if (pinned.some(([name, version]) => read(peerFile(`${name}/package.json`)).version !== version))
    execSync('npm install --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error', {
      cwd: FOLDER,
      stdio: 'inherit',
    });
  return pinned.map((pair) => pair.join(' '));
}
