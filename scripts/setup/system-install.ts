import { spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline/promises';
import type { SystemInstall } from './decisions.ts';

export async function runSystemInstall({ command, consent }: SystemInstall): Promise<void> {
  console.error(`This machine lacks some system packages. To install them:\n\n  ${command}\n`);
  const isAllowed = consent === 'implied' || (consent === 'ask' && (await confirm('Run that now?')));
  if (!isAllowed) throw new Error('Nothing was installed system-wide. Run the command above, then try again.');
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  const { status } = spawnSync(command, { shell: true, env, stdio: ['inherit', 2, 2] });
  if (status !== 0) throw new Error('The system packages could not be installed.');
}

async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('no')));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `), closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
