// npm test -- [files or folders] [flags of Node's test runner]
import { mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { CACHE, interruptibly, runCommand } from './command.ts';
import { useOwnDisplay } from './setup/display.ts';
import { providePostgres } from './setup/postgres.ts';
import { provideBrowser } from './setup/provide.ts';
import { removeWithProcesses } from './testing/leftovers.ts';
import { longestFirst, rememberTimes } from './testing/order.ts';
import { type FileResult, type RunOptions, runFile } from './testing/run-file.ts';
import { select } from './testing/selection.ts';
import { describeTally, total } from './testing/tally.ts';

/**
 * More than there are cores, since a file waits for a third of its time. On the desktop of macOS or Windows, one file's
 * new window would take the focus from another's.
 */
const FILES_AT_ONCE =
  Number(process.env.COMET_TEST_FILES_AT_ONCE) ||
  (process.platform === 'linux' ? Math.min(availableParallelism() + 1, 6) : 1);
const FILE_TIMEOUT_MS = Number(process.env.COMET_TEST_FILE_TIMEOUT_MS) || 600_000;

async function runFiles(files: string[], options: RunOptions): Promise<FileResult[]> {
  const waiting = longestFirst(files).values();
  const results: FileResult[] = [];
  const work = async (): Promise<void> => {
    // The files of one worker share a browser, which lives in here.
    const shared = join(mkdtempSync(join(options.folder, 'w')), 'browser');
    const env = { ...options.env, COMET_TEST_SHARED_BROWSER: shared };
    for (const file of waiting) {
      if (options.signal.aborted) return;
      const result = await runFile(file, { ...options, env });
      results.push(result);
      console.log(describe(result, result.details));
      if (result.tally.failed > 0) await removeWithProcesses(shared);
    }
  };
  await Promise.all(Array.from({ length: FILES_AT_ONCE }, work));
  return results;
}

function headline({ file, tally, seconds }: FileResult): string {
  return `${tally.failed > 0 ? '✖' : '✔'} ${file} (${describeTally(tally)}, ${seconds.toFixed(1)} s)`;
}

function describe(result: FileResult, details: string): string {
  return `${headline(result)}\n${details.replace(/^(?=.)/gm, '  ')}\n`;
}

/** Node's reporter ends with the failures alone. */
function causesIn({ details }: FileResult): string {
  return details.split('failing tests:').at(-1)?.trim() ?? '';
}

function conclude(results: FileResult[]): void {
  const tally = total(results.map((result) => result.tally));
  const failures = results.filter((result) => result.tally.failed > 0);
  for (const result of failures)
    console.log(results.length > 1 ? describe(result, causesIn(result)) : headline(result));
  if (tally.passed + tally.failed === 0) console.log('No test ran.');
  console.log(describeTally(tally));
  process.exitCode = tally.passed > 0 && tally.failed === 0 ? 0 : 1;
}

await runCommand(async () => {
  const { files, flags } = select(process.argv.slice(2));
  const pointer = Boolean(process.env.COMET_TEST_SWITCH) || files.some((file) => /everyday/.test(basename(file)));
  const browser = await provideBrowser({ window: true, pointer });
  if (files.some((file) => basename(file).startsWith('fleet'))) await providePostgres();
  await interruptibly(async (signal) => {
    await useOwnDisplay();
    // Only the native one spells out a short name of Windows, such as RUNNER~1, as the product does.
    const folder = realpathSync.native(mkdtempSync(join(tmpdir(), 't')));
    const bundles = mkdtempSync(join(CACHE, 'tests-'));
    const env = { ...process.env, COMET_TEST_BROWSER: browser };
    const results = await runFiles(files, { flags, env, folder, bundles, timeoutMs: FILE_TIMEOUT_MS, signal });
    await Promise.all([removeWithProcesses(folder), rm(bundles, { recursive: true })]);
    if (flags.length === 0) rememberTimes(results);
    conclude(results);
  });
});
