import defaults from './site.json';

/** Every URL and selector of the site. A selector list is tried in order, and the first that matches counts. */
export type Site = Omit<typeof defaults, 'modes'> & { modes: Record<SiteMode, ModeMarks> };
export type SiteMode = keyof typeof defaults.modes;
export type SelectorName = keyof Site['selectors'];
export type PathName = keyof Site['paths'];

/** How a mode is told: by its icon, else its label or value; in a request, by `model_preference`. */
export interface ModeMarks {
  icons: string[];
  names: string[];
  models: string[];
}

export const DEFAULT_SITE: Site = defaults;

/** The modes that a caller can choose. */
export const MODES = ['search', 'research', 'labs', 'learn'] as const;
export type Mode = (typeof MODES)[number];

export function siteUrl(site: Site, path: PathName, rest = ''): string {
  return new URL(site.paths[path] + rest, site.url).href;
}

/** Whether the URL's path is this one or lies below it. The site's API may live on another host. */
export function isUnder(site: Site, path: PathName, url: string): boolean {
  return pathOf(url).startsWith(site.paths[path]);
}

/** Other streams have paths that merely begin like this one. */
export function isAsk(site: Site, url: string): boolean {
  return pathOf(url) === site.paths.ask;
}

export function isOnSite(site: Site, url: string): boolean {
  const origin = (address: string): string => new URL(address).origin.replace('://www.', '://');
  return URL.canParse(url) && origin(url) === origin(site.url);
}

/** The thread that a URL of the site shows, in a tab or in the side panel. */
export function slugOf(site: Site, url: string): string | undefined {
  if (!isOnSite(site, url)) return undefined;
  const slug = pathOf(url).split(site.paths.thread)[1]?.split('/')[0];
  return slug && slug !== 'new' ? slug : undefined;
}

export function modeOfModel(site: Site, model: string): SiteMode {
  return siteModes(site).find((mode) => site.modes[mode].models.includes(model)) ?? 'search';
}

export function siteModes(site: Site): SiteMode[] {
  return Object.keys(site.modes) as SiteMode[];
}

function pathOf(url: string): string {
  return URL.canParse(url) ? new URL(url).pathname : '';
}
