import { isRecord } from '../../base/json.ts';

/** The site's JSON changes without notice, so it is read through these: what is missing or odd reads as empty. */
export type Loose = Record<string, unknown>;

export function object(value: unknown): Loose {
  return isRecord(value) ? value : {};
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function objects(value: unknown): Loose[] {
  return list(value).map(object);
}

export function text(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function texts(value: unknown): string[] {
  return list(value).map(text).filter(Boolean);
}

export function number(value: unknown): number {
  return (typeof value === 'number' ? value : Number(text(value))) || 0;
}

export function at(value: unknown, ...path: string[]): unknown {
  return path.reduce((parent, key) => object(parent)[key], value);
}

/** The values of all keys that match, at any depth, in document order. */
export function findAll(value: unknown, key: RegExp): unknown[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([name, child]) => (key.test(name) ? [child].flat() : findAll(child, key)));
}
