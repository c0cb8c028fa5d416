import { readFileSync, statSync } from 'node:fs';
import { type Node, type ParseError, parseTree } from 'jsonc-parser';
import { parse } from 'yaml';
import { CometError, hasCode, messageOf } from '../base/errors.ts';
import { looseName } from '../base/loosely.ts';
import { resolvePath } from '../base/path.ts';
import { decodeText } from '../base/text-file.ts';
import { ACTION_NAMES, type ActionName, STEP_FIELDS } from './step.ts';

const LARGEST_FILE_BYTES = 2_000_000;

/** What an action's words are, where they are not its target and value. */
const WORDS: Partial<Record<ActionName, string[]>> = {
  navigate: ['url'],
  drag: ['target', 'to'],
  upload: ['target', 'path'],
  download: ['target', 'path'],
  dialog: ['value', 'text'],
  evaluate: ['value', 'target'],
  screenshot: ['path', 'target'],
  pdf: ['path'],
  tab: ['value'],
};

/** One step as a shell gives it: `fill label=From 2026-01-31`. `url=…` and the like name their field. */
export function stepsInWords(action: string, words: string[]): unknown[] {
  const name = ACTION_NAMES.find((known) => known === looseName(action));
  if (!name) return [{ action }];
  const takesFreeText = ['fill', 'type', 'select', 'evaluate'].includes(name);
  const step: Record<string, unknown> = { action };
  const bare = words.filter((word) => {
    const [, field = '', value] = /^(\w+)=(.*)$/s.exec(word) ?? [];
    // `text=Save` is a target too, and a value to be typed can look like anything.
    const isNamed =
      STEP_FIELDS.includes(field) && !takesFreeText && (field !== 'text' || name === 'wait' || name === 'expect');
    if (isNamed) step[field] = value;
    return !isNamed;
  });
  const isValueAlone =
    bare.length === 1 &&
    (name === 'press' ||
      name === 'type' ||
      (name === 'scroll' && /^(up|down|left|right|top|bottom|-?\d+)$/.test(bare[0] ?? '')));
  const fields = isValueAlone ? ['value'] : (WORDS[name] ?? ['target', 'value']);
  const takesMore = name === 'select' || name === 'upload';
  if (bare.length > fields.length && !takesMore) {
    throw new CometError(
      'INVALID_INPUT',
      `${name} takes ${fields.join(' and ')}, and got ${bare.length} words. Put each in quotes.`,
    );
  }
  for (const [index, field] of fields.slice(0, bare.length).entries())
    step[field] = takesMore && index === 1 ? bare.slice(1) : bare[index];
  return [step];
}

export function stepsInFile(path: string, cwd: string): unknown[] {
  const file = resolvePath(path, cwd);
  let text: string;
  try {
    if (!statSync(file).isFile()) throw new Error('it is not a file');
    if (statSync(file).size > LARGEST_FILE_BYTES) throw new Error('it is larger than the limit of 2 MB');
    text = decodeText(readFileSync(file));
  } catch (error) {
    const why = hasCode(error, 'ENOENT')
      ? 'there is no such file'
      : error instanceof TypeError
        ? 'it is not saved as UTF-8'
        : messageOf(error);
    throw new CometError('INVALID_INPUT', `${file} cannot be read: ${why}.`);
  }
  return stepsInText(text, file);
}

/** JSON or YAML: one step, a list, or an object with `steps`. A value stays as it is spelled: 007, 1200.50, no. */
export function stepsInText(text: string, source: string): unknown[] {
  const errors: ParseError[] = [];
  const json = parseTree(text, errors, { allowTrailingComma: true });
  try {
    const written =
      json && errors.length === 0 ? spelled(json, text) : parse(text, { schema: 'failsafe', logLevel: 'error' });
    const steps = Object.entries(written ?? {}).find(([key]) => looseName(key) === 'steps')?.[1];
    return [steps ?? written ?? []].flat();
  } catch (error) {
    throw new CometError(
      'INVALID_INPUT',
      `${source} cannot be read as JSON or YAML: ${messageOf(error).split(':\n')[0]}.`,
    );
  }
}

function spelled({ type, children = [], value, offset, length }: Node, text: string): unknown {
  if (type === 'array') return children.map((child) => spelled(child, text));
  if (type !== 'object') return type === 'number' ? text.slice(offset, offset + length) : value;
  const entries = children.map(({ children: pair = [] }) => pair.map((part) => spelled(part, text)));
  const twice = entries.find(([key], index) => entries.findIndex(([other]) => other === key) < index);
  if (twice) throw new Error(`the key "${twice[0]}" comes twice`);
  return Object.fromEntries(entries);
}

/** `written` is the steps themselves, or the path of a file of them. */
export function stepsInTextOrFile(written: string, cwd: string): unknown[] {
  return /^\s*[[{-]|\n|: /.test(written) ? stepsInText(written, 'The steps') : stepsInFile(written, cwd);
}
