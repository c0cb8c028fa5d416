import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { assetPath } from '../../base/assets.ts';

/** Follows from `key` in the manifest. */
export const EXTENSION_ID = 'plcakalbhmoopofcifacpgeggnkmajgo';
export const EXTENSION_PAGE: string = `chrome-extension://${EXTENSION_ID}/bridge.html`;

/** Copies the extension to COMET_HOME and gives that folder: the package's own path changes with an upgrade. */
export function unpackExtension(home: string): string {
  const source = assetPath('extension');
  const folder = resolve(home, 'extension');
  const names = readdirSync(source);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of names) {
    const content = readFileSync(join(source, name));
    const path = join(folder, name);
    if (!existsSync(path) || !content.equals(readFileSync(path))) writeFileSync(path, content);
  }
  return folder;
}
