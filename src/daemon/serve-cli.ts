import type { Socket } from 'node:net';
import { CometError } from '../base/errors.ts';
import { type Call, type CallEvent, type Hello, readLines, writeLine } from '../link/protocol.ts';
import { nameFor } from '../ownership/names.ts';
import type { Bridge } from './bridge.ts';

export function serveCli(socket: Socket, hello: Hello, bridge: Bridge): void {
  const caller = { ...hello, defaultName: (): string => nameFor('cli', hello.cwd) };
  const send = (event: CallEvent): void => writeLine(socket, event);
  const gone = new AbortController();
  socket.once('close', () => gone.abort(new CometError('CANCELLED', 'The caller has gone.')));

  const answer = async (line: string): Promise<void> => {
    const { tool, args, json, live }: Call = JSON.parse(line);
    const reply = await bridge.call(tool, args, caller, {
      signal: gone.signal,
      onProgress: live ? (progress) => send({ progress }) : undefined,
      showsProgress: live,
      wantsData: json,
      longestWaitMs: Number.POSITIVE_INFINITY,
      pageSize: Number.POSITIVE_INFINITY,
    });
    send({
      reply: json ? { ...reply, text: '', output: undefined, images: undefined } : { ...reply, data: undefined },
    });
  };
  readLines(socket, (line) => void answer(line).catch(() => socket.destroy()));
}
