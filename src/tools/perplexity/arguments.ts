import { z } from 'zod';
import { CometError } from '../../base/errors.ts';
import { LONGEST_WAIT_MS } from '../../base/wait.ts';
import { MODES, type Mode } from '../../perplexity/site.ts';
import type { Command } from '../tool.ts';

export const DEFAULT_TIMEOUT_MS = 15_000;
export const LONGEST_PROMPT = 100_000;

export const mode: z.ZodType<Mode> = z.enum(MODES, {
  error: ({ input }) => `Invalid mode: ${String(input)}. Use one of: ${MODES.join(', ')}`,
});

/** The arguments of every tool that goes on as an ask. */
export const ASK_ARGUMENTS = {
  newChat: z.boolean().optional().describe('Start a new thread'),
  timeout: z.number().min(0).optional().describe('Ms to wait (15000); the work goes on'),
  requestId: z.string().optional().describe('A repeat runs nothing again'),
};

/** A person at a shell waits for the end. */
export const WAITING_COMMAND = { live: true, defaults: { timeout: LONGEST_WAIT_MS } } satisfies Partial<Command>;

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
