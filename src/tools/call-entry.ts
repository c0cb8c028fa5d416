import { toCometError } from '../base/errors.ts';
import type { Ending, Intent } from '../runs/journal.ts';
import type { Context, Tool } from './tool.ts';

/** The tab that a call has worked in, from what the call or its result names. */
export type Locate = (tabId: string | undefined) => Pick<Intent, 'tabId' | 'url'>;

/**
 * Runs a tool, with its entry in the caller's run. One that changes something does not run unless its intent is on
 * disk. One that only looks is noted afterwards, and works even while the store does not.
 */
export async function runOnRecord(
  tool: Tool,
  input: { tabId?: string },
  context: Context,
  locate: Locate,
): Promise<object> {
  const { recorder } = context;
  const intent = tool.entry?.(input);
  if (!intent) return tool.run(input, context);

  const end = tool.readOnly
    ? noteLater(intent, context)
    : recorder.begin(recorder.runForActions(), { ...intent, tabId: input.tabId });
  const place = (tabId: string | undefined): Partial<Intent> => (tabId || tool.readOnly ? locate(tabId) : {});
  try {
    const data: { tabId?: string; path?: string } = await tool.run(input, context);
    const { error } = tool.readOnly ? { error: undefined } : tool.word(data, context);
    const files = data.path ? [data.path] : [];
    end({ outcome: error ? 'failed' : 'ok', error: error?.message, files, ...place(data.tabId ?? input.tabId) });
    return data;
  } catch (cause) {
    const { code, message } = toCometError(cause);
    end({ outcome: code === 'CANCELLED' ? 'stopped' : 'failed', error: message, ...place(input.tabId) });
    throw cause;
  }
}

function noteLater(intent: Intent, { recorder, warn }: Context): (ending: Ending) => void {
  const [at, startedAt] = [new Date().toISOString(), performance.now()];
  return (ending) => {
    try {
      recorder.note({ ...intent, at, durationMs: Math.round(performance.now() - startedAt), ...ending });
    } catch (error) {
      warn(`This call is not on record. ${toCometError(error).message}`);
    }
  };
}
