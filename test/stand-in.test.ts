import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { type Shape, startStandIn } from '../stand-in/index.ts';
import { type Frame, paths } from '../stand-in/wire.ts';

const site = await startStandIn();
after(() => site.close());

function post(path: string, body: object): Promise<Response> {
  return fetch(site.url + path, { method: 'POST', body: JSON.stringify(body) });
}

function ask(query_str: string): Promise<Response> {
  const params = { model_preference: 'pplx_pro', frontend_uuid: 'request-1' };
  return post(paths.ask, { query_str, params });
}

function reconnect(id: string): Promise<Response> {
  return fetch(site.url + paths.reconnect + id);
}

function framesOf(stream: string): Frame[] {
  return [...stream.matchAll(/^data: ?(\{".*)/gm)].map(([, data = '']) => JSON.parse(data));
}

/** Reads no further than the first frame, then hangs up. */
async function idOf(response: Response): Promise<string> {
  const reader = response.body?.getReader();
  const piece = await reader?.read();
  await reader?.cancel();
  return /"backend_uuid":"(.+?)"/.exec(new TextDecoder().decode(piece?.value))?.[1] ?? '';
}

const shapes: Shape[] = [
  'workflow',
  'ask-text',
  'chunk-offsets',
  'legacy-text',
  'report-asset',
  'report-in-workflow',
  'legacy-report',
];

for (const shape of shapes) {
  test(`${shape}: CRLF events, and a single final frame with the whole answer`, async () => {
    site.script(shape, { shape, answer: 'Olá, 世界.[1]', splitBytes: 97 });
    const stream = await (await ask(shape)).text();
    assert.match(stream, /^(event: message\r\ndata: .+\r\n\r\n)+event: end_of_stream\r\ndata: {}\r\n\r\n$/);

    const frames = framesOf(stream);
    const final = frames.pop();
    assert.deepEqual([final?.status, final?.final_sse_message, final?.uuid], ['COMPLETED', true, 'request-1']);
    assert.match(JSON.stringify(final), /Olá, 世界\.\[1\]/);
    assert.doesNotMatch(JSON.stringify(final), /diff_block/);
    assert.ok(frames.every((frame) => frame.status === 'PENDING' && !frame.final_sse_message));
    assert.equal(frames.at(-1)?.text_completed, true);
  });
}

test('a run outlives its stream, and a reconnect gets a snapshot, then diffs', async () => {
  const turn = site.script('reconnect', { hold: 'middle' });
  const id = await idOf(await ask('reconnect'));
  const response = await reconnect(id);
  turn.release();
  const stream = await response.text();
  assert.match(stream, /^: hello\n\n(event:message\ndata:\{.+\n\n)+event:end_of_stream\ndata:{}\n\n$/);

  const [snapshot, next] = framesOf(stream);
  assert.ok(snapshot?.blocks?.[0]?.workflow_block);
  assert.ok(next?.blocks?.[0]?.diff_block);
  assert.equal(framesOf(await (await reconnect(id)).text()).length, 1);
  assert.equal((await reconnect('unknown')).status, 403);
});

test('a stopped run is COMPLETED, but its text is not', async () => {
  site.script('stop', { hold: 'middle' });
  const id = await idOf(await ask('stop'));
  await post(paths.terminate, { entry_uuid: id });
  const [frame] = framesOf(await (await reconnect(id)).text());
  assert.deepEqual([frame?.status, frame?.text_completed], ['COMPLETED', false]);
});

test('a recording is sent byte for byte', async () => {
  const replay = 'event: message\r\ndata: {"text":"é"}\r\n\r\nevent: mess';
  site.script('replay', { replay, splitBytes: 1 });
  assert.equal(await (await ask('replay')).text(), replay);
});
