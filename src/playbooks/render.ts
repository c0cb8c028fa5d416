import { messageOf } from '../base/errors.ts';
import { isRecord } from '../base/json.ts';
import { even, QUOTED, quote, unquote } from '../page/reading/notation.ts';
import { SecretText } from '../steps/secret-text.ts';
import { type Expression, evaluate, parseTemplate, type Scope, secretIn } from './template.ts';
import { asText } from './values.ts';

/** Spells a value so that it stays text where it lands. `before` and `after` are the rest of the field. */
type Spelling = (value: unknown, before: string, after: string) => string;

const SPELLINGS: Record<string, Spelling> = {
  target: inTarget,
  to: inTarget,
  next: inTarget,
  fallbacks: inTarget,
  'navigate.url': inUrl,
  'download.url': inUrl,
  'login.url': inUrl,
  path: inPath,
  attachments: inPath,
  'evaluate.value': inScript,
};

/** Fills in the templates in one field of a step. A template that stands alone can give a list. */
export function render(action: string, field: string, written: unknown, scope: Scope): unknown {
  if (Array.isArray(written)) return written.map((item) => render(action, field, item, scope));
  if (isRecord(written))
    return Object.fromEntries(Object.entries(written).map(([key, item]) => [key, render(action, '', item, scope)]));
  if (typeof written !== 'string' || !written.includes('{{')) return written;

  const pieces = parseTemplate(written);
  const spelling = SPELLINGS[`${action}.${field}`] ?? SPELLINGS[field];
  const [only] = pieces;
  if (pieces.length === 1 && typeof only === 'object' && !secretIn(only) && (!spelling || spelling === inPath))
    return evaluate(only, scope);

  let before = '';
  const parts = pieces.map((piece, index) => {
    const secret = typeof piece === 'object' && secretIn(piece);
    if (secret) return secret;
    const next = pieces[index + 1] ?? '';
    const after = typeof next === 'string' ? next : next.source;
    const text =
      typeof piece === 'string' ? piece : spell(piece, scope, (value) => (spelling ?? asText)(value, before, after));
    before += text;
    return text;
  });
  if (spelling === inTarget && matchesEverything(before))
    throw new Error(`${written} cannot be filled in: it is empty, and would match everything`);
  return parts.some((part) => typeof part === 'object') ? new SecretText(parts) : before;
}

function spell(expression: Expression, scope: Scope, spelling: (value: unknown) => string): string {
  const value = evaluate(expression, scope);
  const isRaw = expression.literal !== undefined || expression.filters.some(({ name }) => name === 'raw');
  try {
    return isRaw ? asText(value) : spelling(value);
  } catch (error) {
    throw new Error(`${expression.source} cannot be filled in: ${messageOf(error)}`);
  }
}

function inTarget(value: unknown, before: string, after: string): string {
  const text = asText(value);
  const part = before.replace(new RegExp(QUOTED, 'g'), '_').replace(/^[^"]*\s>>\s/, '');
  if (/^\s*(label|text|testid)\s*=\s*~?$/.test(part) && /^(\s+>>\s|\s*$)/.test(after)) return quote(text);
  if (/^[\p{L}\p{N}_-]+$/u.test(text)) return text;
  if (/^\s*(xpath\s*=|\(*\.{0,2}\/)/.test(part) || /\[[^\]"]*'[^']*$/.test(part)) {
    if (/["']/.test(part) && !/["'\\]|>>/.test(text)) return text;
    throw new Error(`"${text}" cannot stand in this selector. Use a role and name, as in row ~"{{ name }}"`);
  }
  if (part.includes('"')) return quote(text).slice(1, -1);
  throw new Error('in a target it goes in double quotes, as in text="{{ name }}". For a whole target, add | raw');
}

/** Every name contains the empty text. */
function matchesEverything(target: string): boolean {
  const names = target.match(new RegExp(`~?${QUOTED}`, 'g')) ?? [];
  return names.some((name) => name.startsWith('~') && !even(unquote(name.slice(1))));
}

/** A template at the start is the address, or its first part. */
function inUrl(value: unknown, before: string): string {
  if (!before.trim()) return asText(value);
  const encoded = encodeURIComponent(asText(value));
  if (/^\.\.?$/.test(encoded) && before.endsWith('/')) throw new Error('it would lead to another folder of the site');
  return /\/\/[^/?#]*$/.test(before) ? encoded.replace('%3A', ':') : encoded;
}

/** A template at the start may be the folder. Any other is a part of one name. */
function inPath(value: unknown, before: string, after: string): string {
  if (!before && /^[/\\]/.test(after)) return asText(value);
  return asText(value).replace(/[\\/:*?"<>|\p{Cc}]|^\.+/gu, '_');
}

/** Only letters and digits are left as they are, so that it can end no string and begin no code. */
function inScript(value: unknown): string {
  const escaped = (text: string): string =>
    text.replace(/[^a-zA-Z\d]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
  if (typeof value !== 'object') return /^-?\d+(\.\d+)?$/.test(String(value)) ? String(value) : escaped(String(value));
  return JSON.stringify(value).replace(new RegExp(QUOTED, 'g'), (text) => `"${escaped(JSON.parse(text))}"`);
}
