import type { RunRow, Status } from '../views.ts';

const UNITS: [string, number][] = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
];

export const STATUS_NAMES: Record<Status, string> = {
  running: 'Running',
  pending: 'Pending',
  completed: 'Completed',
  failed: 'Failed',
  aborted: 'Aborted',
};

export const KIND_NAMES: Record<string, string> = {
  ask: 'Ask',
  playbook: 'Playbook',
  delegate: 'Task',
  actions: 'Actions',
  manual: 'Manual',
};

export function kindName(kind: string): string {
  return Object.hasOwn(KIND_NAMES, kind) ? (KIND_NAMES[kind] ?? kind) : kind;
}

export function duration(ms: number): string {
  const [unit, size] = UNITS.find(([, each]) => ms >= each) ?? [];
  if (size) return `${Math.floor(ms / size)} ${unit}`;
  return ms < 1000 ? `${Math.max(0, Math.round(ms))} ms` : `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
}

export function took({ startedAt, endedAt }: RunRow): string {
  return startedAt ? duration((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt)) : '';
}

/** "5 min ago", or "in 2 h". */
export function relative(time: string): string {
  const ms = Date.parse(time) - Date.now();
  if (Math.abs(ms) < 60_000) return ms > 2000 ? 'in under a minute' : 'just now';
  return ms > 0 ? `in ${duration(ms)}` : `${duration(-ms)} ago`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function bareUrl(url: string): string {
  return url.replace(/^https?:\/\//, '').replace(/\/$/, '');
}
