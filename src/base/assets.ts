import { readFileSync } from 'node:fs';
import { join } from 'node:path';

let folder = import.meta.dirname;

/** For code that runs from source, where no bundle is beside it. */
export function useAssetsIn(path: string): void {
  folder = path;
}

/** The path of a file that the build puts beside the bundles. */
export function assetPath(name: string): string {
  return join(folder, name);
}

const read = new Map<string, string>();

export function readAsset(name: string): string {
  const content = read.get(name) ?? readFileSync(assetPath(name), 'utf8');
  read.set(name, content);
  return content;
}
