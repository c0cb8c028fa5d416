import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** Searches the replies, and every file under COMET_HOME outside the browser's profile. */
export function assertNoLeak(secrets: string[], home: string, replies: string[]) {
  const files = readdirSync(home)
    .filter((name) => name !== 'profile')
    .map((name) => join(home, name))
    .flatMap((path) =>
      statSync(path, { throwIfNoEntry: false })?.isDirectory()
        ? readdirSync(path, { recursive: true, encoding: 'utf8' }).map((name) => join(path, name))
        : path,
    )
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  assert.ok(files.some((path) => path.endsWith('daemon.log')) && replies.length > 0);
  const places = [
    ...files.map((path) => [path, readFileSync(path)] as const),
    ...replies.map((reply) => [reply, Buffer.from(reply)] as const),
  ];
  const forms = secrets.flatMap((secret) => [
    secret,
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(secret),
    new URLSearchParams({ '': secret }).toString().slice(1),
    Buffer.from(secret).toString('base64'),
  ]);
  for (const [place, bytes] of places)
    for (const form of forms) assert.ok(!bytes.includes(form), `${form} is in ${place}`);
}
