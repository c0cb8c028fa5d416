import assert from 'node:assert/strict';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Tokens } from '../../src/guards/tokens.ts';
import type { Bridge } from './bridge.ts';
import { eventually } from './browser-machine.ts';

export const LIFECYCLE = '/command-center/api/comet/lifecycle';

/** Runs `comet serve` until the daemon is stopped. Gives its URL. */
export async function serveRemotely(bridge: Bridge, env = {}, flags: string[] = []) {
  const { output } = bridge.startCli(['serve', '--port', '0', ...flags], { env });
  return (await eventually(() => /^Serving on (.+)\n/m.exec(output.stdout)?.[1])) as string;
}

/** What `comet token create` does, without its terminal. */
export function tokenFor(bridge: Bridge, agentId: string, { taskThreadId = agentId, secrets = [] as string[] } = {}) {
  return new Tokens(bridge.home).create({ agentId, taskThreadId, secrets });
}

/** The holder of a token, on both routes. */
export function remoteClient(url: string, token?: string) {
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
  const send = (path: string, init: RequestInit = {}) =>
    fetch(url + path, { ...init, headers: { ...headers, ...init.headers } });
  const read = async (response: Response) => ({ status: response.status, body: await response.json() });

  async function mcp(options = {}) {
    const client = new Client({ name: 'remote', version: '1.0.0' }, options);
    await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit: { headers } }));
    async function call(name: string, args = {}, callOptions = {}) {
      const { content, isError } = await client.callTool({ name, arguments: args }, callOptions);
      const text = content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
      return { text, isError: isError === true, content };
    }
    return { client, call };
  }

  return {
    send,
    mcp,
    get: (path: string, query = {}) => send(`${path}?${new URLSearchParams(query)}`).then(read),
    post: (path: string, body = {}) => send(path, { method: 'POST', body: JSON.stringify(body) }).then(read),
    put: (path: string, body, query = {}) =>
      send(`/api/files?${new URLSearchParams({ path, ...query })}`, { method: 'PUT', body }).then(read),
    fetchFile: (path: string) => send(`/api/files?${new URLSearchParams({ path })}`),
  };
}

export function worked({ status, body }) {
  assert.equal(status, 200, JSON.stringify(body));
  return body;
}

export function refused({ status, body }, wanted: string, pattern = /./) {
  assert.equal(`${status} ${body.error?.code}`, wanted, JSON.stringify(body));
  assert.match(body.error.message, pattern);
  return body.error.message;
}
