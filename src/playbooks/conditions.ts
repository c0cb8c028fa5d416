import type { Step } from '../steps/step.ts';
import { pageStep } from './page-step.ts';
import { asNumber, asText } from './values.ts';

type Condition = Record<string, unknown>;

/** The `expect` step of a condition on the page. */
export function expectationOf({ target, text, url, value, gone, timeout }: Condition): Step | undefined {
  if ([target, text, url].every((field) => field === undefined)) return undefined;
  return pageStep('expect', { target, text, url, value, gone, timeout });
}

/** With nothing to compare it with, a value holds unless it is empty, 0, false or no. */
export function valueHolds({ value, equals, contains, above, below }: Condition): boolean {
  const evened = (each: unknown): string => asText(each).replace(/\s+/g, ' ').trim();
  const checks = [
    equals !== undefined && (() => evened(value) === evened(equals)),
    contains !== undefined &&
      (() =>
        Array.isArray(value)
          ? value.map(evened).includes(evened(contains))
          : evened(value).toLowerCase().includes(evened(contains).toLowerCase())),
    above !== undefined && (() => asNumber(value) > asNumber(above)),
    below !== undefined && (() => asNumber(value) < asNumber(below)),
  ].filter((check) => check !== false);
  if (checks.length > 0) return checks.every((check) => check());
  if (typeof value === 'object' && value !== null) return Object.keys(value).length > 0;
  return !/^(|0|false|no|off)$/i.test(evened(value));
}
