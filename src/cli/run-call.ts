import type { Socket } from 'node:net';
import { CometError, EXIT_CODES } from '../base/errors.ts';
import { daemonLost, findDaemon, openLink } from '../link/client.ts';
import { openHome } from '../link/home.ts';
import { type Call, type CallEvent, type Progress, type Reply, readLines, writeLine } from '../link/protocol.ts';
import type { Command } from '../tools/tool.ts';
import type { SendAnswers } from './interview.ts';
import { printReply } from './output.ts';

export type GlobalOptions = { json?: boolean; format?: string; agent?: string; thread?: string; profile?: string };

/** Sends one call to the daemon, prints its reply, and sets the exit code. */
export async function runCall(
  tool: string,
  args: Call['args'],
  { live = false, stopsWithCaller = false, withoutDaemon }: Partial<Command>,
  options: GlobalOptions,
  ownFormats: string[] = [],
): Promise<void> {
  const format = options.format?.toLowerCase() ?? 'text';
  const formats = [...new Set([...ownFormats, 'text'])].filter((name) => name !== 'json');
  if (![...formats, 'json'].includes(format))
    throw new CometError('INVALID_INPUT', `--format must be ${formats.join(', ')} or json.`);
  if (options.thread?.includes('://')) {
    throw new CometError(
      'INVALID_INPUT',
      '--thread names your task thread. To go on in a Perplexity thread, use --thread-url.',
    );
  }
  const json = options.json === true || format === 'json';
  const env = {
    ...process.env,
    COMET_AGENT_ID: options.agent ?? process.env.COMET_AGENT_ID,
    COMET_TASK_THREAD_ID: options.thread ?? process.env.COMET_TASK_THREAD_ID,
    COMET_PROFILE: options.profile ?? process.env.COMET_PROFILE,
  };

  const socket = await (withoutDaemon ? findDaemon('cli', env) : openLink('cli', env));
  const sendAnswers: SendAnswers = async (task_id, answers) =>
    exchange(await openLink('cli', env), { tool: 'comet_poll', args: { task_id, answers }, json: false, live: false });
  const view = live ? (await import('./live.ts')).goLive(sendAnswers, stopsWithCaller) : undefined;
  const reply = socket
    ? await exchange(socket, { tool, args, json, live }, view?.show).finally(view?.end)
    : { text: '', ...withoutDaemon, warnings: [] };
  printReply(reply, json, reply.images ? openHome(env) : '');
  process.exitCode = reply.error ? EXIT_CODES[reply.error.code] : 0;
}

/** Resolves when the daemon has replied and hung up, so that after `daemon stop` it is truly gone. */
function exchange(socket: Socket, call: Call, onProgress?: (progress: Progress) => void): Promise<Reply> {
  return new Promise((resolve, reject) => {
    let reply: Reply | undefined;
    readLines(socket, (line) => {
      const event: CallEvent = JSON.parse(line);
      if ('progress' in event) return onProgress?.(event.progress);
      reply = event.reply;
      if (!call.tool.endsWith('daemon_stop') || reply.error) socket.destroy();
    });
    const settle = (): void => (reply ? resolve(reply) : reject(daemonLost()));
    if (socket.destroyed) settle();
    socket.once('close', settle);
    writeLine(socket, call);
  });
}
