import { existsSync } from 'node:fs';
import { homedir, release } from 'node:os';
import { windowsFolders } from './wsl.ts';

export type Platform = 'macos' | 'windows' | 'wsl' | 'linux';

/** All that platform code knows about the machine, so that any platform can be tested on any other. */
export interface Host {
  platform: Platform;
  /** In WSL this also has the Windows folders, such as LOCALAPPDATA, as Linux paths. */
  env: NodeJS.ProcessEnv;
  userHome: string;
  isRoot: boolean;
  exists(path: string): boolean;
}

export function currentHost(): Host {
  const platform = currentPlatform();
  return {
    platform,
    env: platform === 'wsl' ? { ...process.env, ...windowsFolders() } : process.env,
    userHome: homedir(),
    isRoot: process.getuid?.() === 0,
    exists: existsSync,
  };
}

export function currentPlatform(): Platform {
  return platformOf(process.platform, release(), process.env);
}

export function platformOf(os: NodeJS.Platform, kernel: string, env: NodeJS.ProcessEnv): Platform {
  if (os === 'darwin') return 'macos';
  if (os === 'win32') return 'windows';
  // MCP clients pass on little of the environment, so the kernel's name counts too.
  return env.WSL_DISTRO_NAME || /microsoft/i.test(kernel) ? 'wsl' : 'linux';
}

/** Whether `executable` is a Windows program seen from WSL. */
export function crossesToWindows(host: Host, executable: string): boolean {
  return host.platform === 'wsl' && /\.exe$/i.test(executable);
}

export function hasDisplay(host: Host, executable: string): boolean {
  if (host.platform === 'macos' || host.platform === 'windows' || crossesToWindows(host, executable)) return true;
  return Boolean(host.env.DISPLAY || host.env.WAYLAND_DISPLAY);
}
