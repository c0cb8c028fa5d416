// npm test -- [files or folders] [flags of Node's test runner]
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { interruptibly, runCommand } from './command.ts';
import { useOwnDisplay } from './setup/display.ts';
import { provideBrowser } from './setup/provide.ts';
import { type FileResult, type RunOptions, runFile } from './testing/run-file.ts';
import { select } from './testing/selection.ts';
import { describeTally, total } from './testing/tally.ts';

const FILES_AT_ONCE = 2;
const FILE_TIMEOUT_MS = Number(process.env.COMET_TEST_FILE_TIMEOUT_MS) || 600_000;

async function runFiles(files: string[], options: RunOptions): Promise<FileResult[]> {
  const waiting = files.values();
  const results: FileResult[] = [];
  const work = async (): Promise<void> => {
    for (const file of waiting) {
      if (options.signal.aborted) return;
      const result = await runFile(file, options);
      results.push(result);
      console.log(`${headline(result)}\n${result.details.replace(/^(?=.)/gm, '  ')}\n`);
    }
  };
  await Promise.all(Array.from({ length: FILES_AT_ONCE }, work));
  return results;
}

function headline({ file, tally, seconds }: FileResult): string {
  return `${tally.failed > 0 ? '✖' : '✔'} ${file} (${describeTally(tally)}, ${seconds.toFixed(1)} s)`;
}

function conclude(results: FileResult[]): void {
  const tally = total(results.map((result) => result.tally));
  for (const result of results) if (result.tally.failed > 0) console.log(headline(result));
  if (tally.passed + tally.failed === 0) console.log('No test ran.');
  console.log(describeTally(tally));
  process.exitCode = tally.passed > 0 && tally.failed === 0 ? 0 : 1;
}

await runCommand(async () => {
  const { files, flags } = select(process.argv.slice(2));
  const browser = await provideBrowser({ window: true });
  await interruptibly(async (signal) => {
    await useOwnDisplay();
    // The tests' own temporary folders go in here. A daemon that is left over exits once its folder is gone.
    const folder = mkdtempSync(join(tmpdir(), 't-'));
    const env = { ...process.env, COMET_TEST_BROWSER: browser, TMPDIR: folder };
    const results = await runFiles(files, { flags, env, folder, timeoutMs: FILE_TIMEOUT_MS, signal });
    await rm(folder, { recursive: true, force: true, maxRetries: 10 });
    conclude(results);
  });
});
