import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { CometError, hasCode, messageOf, toCometError } from '../base/errors.ts';
import { log } from '../base/log.ts';
import { failure } from './failure.ts';
import { bearer, knownHost, ownOrigin } from './guards.ts';

const LARGEST_BODY_BYTES = 1_000_000;

export interface HttpOptions {
  host: string;
  /** 0 takes a free one. */
  port: number;
  token: string;
  /** Names, other than localhost, by which it may be called. */
  allowedHosts(): string[];
}

export interface HttpServer {
  url: string;
  close(): Promise<void>;
}

/** Serves each of `routes` under its path, behind the same guards. */
export async function serveHttp(options: HttpOptions, routes: Record<string, Hono>): Promise<HttpServer> {
  const { host, port, token } = options;
  const app = new Hono({ strict: false })
    .use(
      knownHost(() => [host, ...options.allowedHosts()]),
      ownOrigin,
      bearer(token),
    )
    .use(
      bodyLimit({
        maxSize: LARGEST_BODY_BYTES,
        onError: () => failure('INVALID_INPUT', 'The body is larger than 1 MB.', 413),
      }),
    )
    .notFound(() => failure('NOT_FOUND', `There is no such route. There are: ${Object.keys(routes).join(', ')}.`, 404))
    .onError((cause) => {
      const { code, message } = toCometError(cause);
      if (code === 'INTERNAL') log('An HTTP request failed', cause);
      return failure(code, message);
    });
  for (const [path, route] of Object.entries(routes)) app.route(path, route);

  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const why = hasCode(error, 'EADDRINUSE') ? 'another program listens there' : messageOf(error);
    throw new CometError(
      'PORT_UNAVAILABLE',
      `Cannot listen on ${host}:${port}: ${why}. Choose another --port or --host.`,
    );
  }
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close(): Promise<void> {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
