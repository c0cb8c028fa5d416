import type { Socket } from 'node:net';
import { CometError } from '../base/errors.ts';
import { type Call, type CallEvent, type Hello, readLines, writeLine } from '../link/protocol.ts';
import { nameFor } from '../ownership/names.ts';
import type { Sequel } from '../tools/tool.ts';
import type { Bridge } from './bridge.ts';

export function serveCli(socket: Socket, hello: Hello, bridge: Bridge): void {
  const caller = { ...hello, defaultName: (): string => nameFor('cli', hello.cwd) };
  const send = (event: CallEvent): void => writeLine(socket, event);
  const gone = new AbortController();
  socket.once('close', () => gone.abort(new CometError('CANCELLED', 'The caller has gone.')));

  const answer = async (line: string): Promise<void> => {
    const { tool, args, json, live, fallback }: Call = JSON.parse(line);
    const sequels: Sequel[] = [];
    const reply = await bridge.call(
      tool,
      args,
      { ...caller, fallback },
      {
        stayFor: (sequel) => void sequels.push(sequel),
        signal: gone.signal,
        onProgress: live ? (progress) => send({ progress }) : undefined,
        showsProgress: live,
        wantsData: json,
        longestWaitMs: Number.POSITIVE_INFINITY,
        pageSize: Number.POSITIVE_INFINITY,
      },
    );
    send({
      reply: json ? { ...reply, text: '', output: undefined, images: undefined } : { ...reply, data: undefined },
      goesOn: sequels.length > 0,
    });
    if (sequels.length === 0) return;
    await Promise.all(sequels.map((sequel) => sequel(send)));
    send({ end: true });
  };
  readLines(socket, (line) => void answer(line).catch(() => socket.destroy()));
}
