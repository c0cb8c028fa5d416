import { z } from 'zod';
import { MODES, type Mode } from '../../perplexity/site.ts';

export const DEFAULT_TIMEOUT_MS = 15_000;

export const mode: z.ZodType<Mode> = z.enum(MODES, {
  error: ({ input }) => `Invalid mode: ${String(input)}. Use one of: ${MODES.join(', ')}`,
});

/** The arguments of every tool that goes on as an ask. */
export const ASK_ARGUMENTS = {
  newChat: z.boolean().optional().describe('Start a new thread'),
  timeout: z.number().min(0).optional().describe('Ms to wait (15000); the work goes on'),
  requestId: z.string().optional().describe('A repeat runs nothing again'),
};
