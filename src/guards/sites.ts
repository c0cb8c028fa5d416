import { z } from 'zod';

/** `example.com` with its subdomains, `*.example.com` for those alone, `*` for all; a port narrows it. */
const PATTERN = /^(?:https?:\/\/)?(?:\*|(\*?\.)?([^\s/\\:*@?#[\]]+|\[[\da-f:]+\]))(?::(\d+))?(?:\/\*?)?$/i;
const HOST = /^([\w-]+(\.[\w-]+)*|\[.+\])$/;
const LAST_PORT = 65_535;

interface Site {
  /** Absent for all hosts. */
  host?: string;
  isBelowOnly: boolean;
  port?: string;
}

/** A pattern that could match nothing is refused, since a rule that denies nothing would go unnoticed. */
export const sitePatterns = z.array(
  z.string().trim().refine(parseSite, 'expected a host such as example.com, *.example.com or localhost:3000'),
);

export function matchesSite(pattern: string, url: URL): boolean {
  const site = parseSite(pattern);
  if (!site || (site.port && site.port !== portOf(url))) return false;
  const host = hostOf(url);
  return !site.host || host.endsWith(`.${site.host}`) || (host === site.host && !site.isBelowOnly);
}

export function portOf({ port, protocol }: URL): string {
  return port || (protocol === 'https:' ? '443' : '80');
}

function parseSite(pattern: string): Site | undefined {
  const [whole, lead, name, port] = PATTERN.exec(pattern.trim()) ?? [];
  if (!whole || Number(port) > LAST_PORT || (name && !URL.canParse(`http://${name}`))) return undefined;
  const host = name && hostOf(new URL(`http://${name}`));
  if (host !== undefined && !HOST.test(host)) return undefined;
  return { host, isBelowOnly: lead === '*.', port: port && String(Number(port)) };
}

function hostOf({ hostname }: URL): string {
  return hostname.replace(/\.$/, '');
}
