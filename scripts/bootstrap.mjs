// node scripts/bootstrap.mjs [script.ts [arguments]]
// Installs the packages if need be, builds, and runs the script. It is JavaScript because it runs before tsx is there.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

// As `prepare`, this inherits the flags of the npm that called it, such as --global.
const INSTALL = 'npm install --global=false --dry-run=false --prefix . --include=dev --ignore-scripts --no-save';

/**
 * @param {Record<string, { version: string, optional?: boolean }>} locked The lockfile's packages, by folder.
 * @param {(folder: string) => string | undefined} installedVersion
 * @returns {boolean}
 */
export function needsInstall(locked, installedVersion) {
  return Object.entries(locked).some(([folder, { version, optional }]) => {
    const installed = installedVersion(folder);
    // The optional ones are mostly for other platforms.
    return folder !== '' && (installed ? installed !== version : !optional);
  });
}

/**
 * @param {string} folder
 * @returns {string | undefined}
 */
function versionIn(folder) {
  const path = join(root, folder, 'package.json');
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).version : undefined;
}

/** @returns {void} */
function installPackages() {
  const { packages } = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8'));
  if (!needsInstall(packages, versionIn)) return;
  console.error('Installing the packages…');
  // Nothing on stdout, which `npm pack` keeps for the tarball's name.
  const { status } = spawnSync(`${INSTALL} --no-audit --no-fund`, { cwd: root, shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

/** @returns {Promise<void>} */
async function main() {
  installPackages();
  (await import('tsx/esm/api')).register();
  await import('./build.ts');
  const [script] = process.argv.splice(2, 1);
  if (script) await import(pathToFileURL(join(root, script)).href);
}

if (realpathSync(process.argv[1] ?? '.') === fileURLToPath(import.meta.url)) await main();
