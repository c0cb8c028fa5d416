/** The daemon's stderr is its log file. Never pass prompts, answers or request bodies. */
export function log(message: string, error?: unknown): void {
  const detail = error === undefined ? '' : `: ${error instanceof Error ? error.stack : String(error)}`;
  process.stderr.write(`${new Date().toISOString()} ${message}${detail}\n`);
}
