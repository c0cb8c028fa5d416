import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { release } from 'node:os';
import { type Platform, platformOf } from './host.ts';

/** Hands a URL to the desktop. False if it has no program for that. */
export function openInDefaultBrowser(url: string): Promise<boolean> {
  const platform = platformOf(process.platform, release(), process.env);
  const [program, ...args] = openCommand(platform, url);
  // A browser that this starts must outlive the daemon. PowerShell does nothing without a console.
  const child = spawn(program, args, { stdio: 'ignore', detached: platform !== 'windows', windowsHide: true });
  child.unref();
  return once(child, 'spawn').then(
    () => true,
    () => false,
  );
}

function openCommand(platform: Platform, url: string): [string, ...string[]] {
  if (platform === 'macos') return ['open', url];
  if (platform === 'linux') return ['xdg-open', url];
  const script = Buffer.from(`Start-Process '${url.replaceAll("'", "''")}'`, 'utf16le').toString('base64');
  return ['powershell.exe', '-NoProfile', '-NonInteractive', '-EncodedCommand', script];
}
