import type { Source } from '../../stand-in/index.ts';
import type { Reply } from './agent.ts';

/** What the stand-in is told to say. */
export interface Expected {
  answer: string;
  sources: Source[];
}

/** Throws unless the reply is this whole answer with these sources. Returns the URL of its thread. */
export function checkAnswer({ text, isError }: Reply, { answer, sources }: Expected): string {
  const list = sources.map(({ name, url }, index) => `[${index + 1}] ${name} - ${url}\n`).join('');
  const thread = /^Thread: (.+)$/m.exec(text)?.[1];
  if (!isError && thread && text.startsWith(`${answer}\n\nSources:\n${list}\n`)) return thread;
  throw new Error(`This is not the answer that the stand-in gave:\n${text}`);
}
