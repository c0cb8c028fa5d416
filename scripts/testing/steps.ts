import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { ROOT } from '../command.ts';
import { describeTally, readTally, type Tally, total } from './tally.ts';

export interface Step {
  command: string;
  /** Its output ends with its counts. */
  hasTests?: boolean;
}

/** Of a failed step. They are repeated, since many who keep a log keep only its end. */
const LAST_LINES = 60;

/** Runs every step, also after one has failed, and ends with one line of counts. Returns whether all went well. */
export async function runSteps(
  steps: Step[],
  write: (text: string) => unknown = (text) => process.stdout.write(text),
): Promise<boolean> {
  const tallies: Tally[] = [];
  const failures: string[] = [];
  const summary: string[] = [];
  for (const step of steps) {
    const startedAt = performance.now();
    const { tally, lines } = await runStep(step, write);
    const seconds = Math.round((performance.now() - startedAt) / 1000);
    tallies.push(tally);
    if (tally.failed > 0) failures.push(`The end of ${step.command}:`, ...lines.slice(-LAST_LINES), '');
    summary.push(`${tally.failed > 0 ? '✖' : '✔'} ${step.command} (${seconds} s)`);
  }
  const sum = total(tallies);
  if (sum.skipped > 0) summary.push(`Skipped: ${sum.skipped}`);
  write(`\n${[...failures, ...summary].join('\n')}\n${describeTally({ ...sum, skipped: 0 })}\n`);
  return sum.failed === 0;
}

/** A step that ends badly, or without the counts that it owes, has failed at least once. */
async function runStep(
  { command, hasTests }: Step,
  write: (text: string) => unknown,
): Promise<{ tally: Tally; lines: string[] }> {
  const child = spawn(command, { cwd: ROOT, shell: true, stdio: ['inherit', 'pipe', 'pipe'] });
  let [output, stdout] = ['', ''];
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => {
      output += text;
      if (stream === child.stdout) stdout += text;
      write(text);
    });
  const [code] = await once(child, 'close');
  const counted = hasTests ? readTally(stdout.trimEnd().split('\n').at(-1) ?? '') : undefined;
  const isWhole = code === 0 && (counted || !hasTests);
  const failed = Math.max(counted?.failed ?? 0, isWhole ? 0 : 1);
  return { tally: { passed: 0, skipped: 0, ...counted, failed }, lines: output.trimEnd().split('\n') };
}
