import { homedir } from 'node:os';
import { resolve } from 'node:path';

/** No shell expands the `~` in an MCP client's config file. */
export function resolvePath(path: string, from = '.'): string {
  return resolve(from, path.trim().replace(/^~(?=$|[\\/])/, homedir));
}
