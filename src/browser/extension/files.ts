import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { assetPath } from '../../base/assets.ts';
import type { BrowserSettings } from '../settings.ts';

/** Follows from `key` in the manifest. */
export const EXTENSION_ID = 'plcakalbhmoopofcifacpgeggnkmajgo';
export const EXTENSION_PAGE: string = `chrome-extension://${EXTENSION_ID}/bridge.html`;

/** Copies the extension to COMET_HOME and gives that folder: the package's own path changes with an upgrade. */
export function unpackExtension(settings: BrowserSettings): string {
  const source = builtFile(settings, 'extension');
  const folder = resolve(settings.home, 'extension');
  const names = readdirSync(source);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of names) {
    const content = readFileSync(join(source, name));
    const path = join(folder, name);
    if (!existsSync(path) || !content.equals(readFileSync(path))) writeFileSync(path, content);
  }
  return folder;
}

/** The bridge brings the code along, so an extension that was installed by hand never falls behind. */
export function extensionScript(settings: BrowserSettings): string {
  return readFileSync(builtFile(settings, 'extension.page.js'), 'utf8');
}

function builtFile({ assets }: BrowserSettings, name: string): string {
  return assets ? join(assets, name) : assetPath(name);
}
