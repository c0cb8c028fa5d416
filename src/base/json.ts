import { attempt } from './errors.ts';

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Undefined unless it is a text that holds JSON. */
export function parseJson(text: unknown): unknown {
  return typeof text === 'string' ? attempt(() => JSON.parse(text)) : undefined;
}
