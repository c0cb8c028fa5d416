import { Hono } from 'hono';
import { CometError } from '../base/errors.ts';
import { decodeText } from '../base/text-file.ts';
import type { Records } from '../runs/records.ts';
import { StatusReader } from '../runs/status.ts';
import { receive } from '../runs/sync/receiver.ts';

export const LIFECYCLE_PATH = '/command-center/api/comet/lifecycle';

/** POST an operation; GET a run or a thread. */
export function lifecycleRoute(open: () => Promise<Records>): Hono {
  return new Hono()
    .post('/', async (context) => {
      const body = parseJson(new Uint8Array(await context.req.arrayBuffer()));
      const { store, runs } = await open();
      return context.json(receive(body, store, runs));
    })
    .get('/:runId?', async (context) => {
      const { runId = context.req.param('runId'), taskThreadId } = context.req.query();
      const reader = new StatusReader(await open());
      if (runId) return context.json(reader.ofRun(runId));
      if (taskThreadId) return context.json(reader.ofThread(taskThreadId));
      throw new CometError('INVALID_INPUT', 'Ask with ?runId=… or ?taskThreadId=….');
    });
}

function parseJson(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(decodeText(bytes));
  } catch {
    throw new CometError(
      'INVALID_INPUT',
      'The body must be JSON, like {"action":"start","runId":"…","taskThreadId":"…"}.',
    );
  }
}
