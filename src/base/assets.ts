import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The path of a file that the build puts beside the bundles. */
export function assetPath(name: string): string {
  return join(import.meta.dirname, name);
}

const read = new Map<string, string>();

export function readAsset(name: string): string {
  const content = read.get(name) ?? readFileSync(assetPath(name), 'utf8');
  read.set(name, content);
  return content;
}
