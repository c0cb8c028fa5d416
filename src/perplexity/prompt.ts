import { CometError } from '../base/errors.ts';
import type { Shortcut } from './shortcuts.ts';
import type { Mode } from './site.ts';

const LONGEST_PROMPT = 100_000;

/** The text as the editor can hold it: one kind of line break, and no control characters but tabs. */
export function promptText(text: string): string {
  if (text.length > LONGEST_PROMPT) {
    const advice = 'Put the long part in a file, and attach that.';
    throw new CometError(
      'INVALID_INPUT',
      `The prompt has ${text.length} characters; the limit is ${LONGEST_PROMPT}. ${advice}`,
    );
  }
  return text
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]/gu, '')
    .replace(/^\s*\n|\s+$/g, '');
}

export interface Prompt {
  /** With a shortcut, the text that follows it. */
  text: string;
  mode: Mode;
  model?: string;
  /** Absolute paths that the caller may read. */
  attachments: string[];
  shortcut?: Shortcut;
  /** Gets the bytes of the answer's stream. */
  onStream?(bytes: Buffer): void;
}
