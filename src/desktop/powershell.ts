export type CommandLine = [program: string, ...args: string[]];

/** Encoded, so that no quoting rule of Windows or WSL applies to the script. */
export function inPowerShell(script: string): CommandLine {
  const encoded = Buffer.from(script, 'utf16le').toString('base64');
  return ['powershell.exe', '-NoProfile', '-NonInteractive', '-EncodedCommand', encoded];
}
