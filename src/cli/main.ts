import { CommanderError } from 'commander';
import { readAsset } from '../base/assets.ts';
import { EXIT_CODES, hasCode, toCometError } from '../base/errors.ts';
import { printFailure } from './output.ts';
import { buildProgram } from './program.ts';

async function main(argv: string[]): Promise<void> {
  const wantsJson =
    argv.includes('--json') || argv.includes('--format=json') || argv[argv.indexOf('--format') + 1] === 'json';
  try {
    await buildProgram(JSON.parse(readAsset('catalog.json'))).parseAsync(argv, { from: 'user' });
  } catch (cause) {
    const isUsage = cause instanceof CommanderError;
    if (isUsage && cause.exitCode === 0) return;
    const error = isUsage
      ? ({ code: 'INVALID_INPUT', message: cause.message.replace(/^error: /, '') } as const)
      : toCometError(cause);
    if (!hasCode(cause, 'commander.help')) printFailure(error, wantsJson);
    process.exitCode = EXIT_CODES[error.code];
  }
}

void main(process.argv.slice(2));
