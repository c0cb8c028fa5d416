import type { Run } from './run.ts';
import type { Frame } from './wire.ts';

/** Sends a recording byte for byte. The run takes on its ids, so that follow-ups find it. */
export async function replay(run: Run, recording: Uint8Array | string): Promise<void> {
  const bytes = Buffer.from(recording);
  const last = framesIn(bytes.toString()).at(-1);
  if (last) {
    const { backend_uuid, context_uuid, thread_url_slug, read_write_token } = last;
    run.ids = { backend_uuid, context_uuid, thread_url_slug, read_write_token };
  }
  const { hold = 'start' } = run.script;
  const lastFrameAt = Math.max(0, bytes.lastIndexOf('event: message'));
  const pauseAt = { start: 0, steps: 0, middle: bytes.length >> 1, end: lastFrameAt }[hold];
  run.askStream.write(bytes.subarray(0, pauseAt));
  await run.holdAt(hold);
  run.askStream.write(bytes.subarray(pauseAt));
  run.end(last?.final_sse_message ? last : undefined, (stream) => stream.close());
}

function framesIn(text: string): Frame[] {
  return [...text.matchAll(/^data:([^\r\n]*)/gm)].flatMap(([, data = '']) => {
    try {
      const frame = JSON.parse(data) as Frame;
      return frame.backend_uuid ? [frame] : [];
    } catch {
      return []; // A recording may be cut inside a frame.
    }
  });
}
