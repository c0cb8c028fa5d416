import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type setUpBrowsing, succeeded } from './browsing.ts';

export const EXAMPLES = fileURLToPath(new URL('../../examples', import.meta.url));

export function playing({ rig, call }: ReturnType<typeof setUpBrowsing>) {
  /** Writes a file in the project, and gives its path. */
  function write(path: string, content: string | Buffer) {
    const file = join(rig.bridge.cwd, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  }
  const playbook = (action: string, args = {}) => call('comet_playbook', { action, ...args });

  /** Saves the text as the playbook "job", and runs it. */
  function tryPlay(text: string, args = {}) {
    write('playbooks/job.yaml', text);
    return playbook('run', { name: 'job', ...args });
  }
  const play = async (text: string, args = {}) => succeeded(await tryPlay(text, args));
  const runOf = async (runId: string) => JSON.parse(succeeded(await call('comet_task_status', { runId })));
  return { write, playbook, tryPlay, play, runOf };
}

export function runIdIn(text: string): string {
  return /\b(play|task)-[\da-f]{12}\b/.exec(text)?.[0] ?? assert.fail(`No run in: ${text}`);
}

/** The variables that give the examples their secrets. */
export function secretsFor({ credentials, totpSecret }) {
  const values = { BANK_USER: credentials.username, BANK_PASSWORD: credentials.password, BANK_CODE: totpSecret };
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => [
      [`COMET_SECRET_${name}`, value],
      [`COMET_SECRET_${name}_SITES`, '127.0.0.1'],
    ]),
  );
}
