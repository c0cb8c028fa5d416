import { createHash, timingSafeEqual } from 'node:crypto';
import { isIP } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import { failure } from './failure.ts';

/** A web page can point a name of its own at this machine, but cannot make its requests carry another Host. */
export function knownHost(allowedNames: () => string[]): MiddlewareHandler {
  return async (context, next) => {
    const name = (context.req.header('host') ?? '')
      .toLowerCase()
      .replace(/:\d+$/, '')
      .replace(/^\[(.*)\]$/, '$1');
    const names = ['localhost', ...allowedNames()].map((allowed) => allowed.toLowerCase());
    if (isIP(name) || names.includes(name)) return next();
    return failure('FORBIDDEN', 'This Host name is not allowed. Add it to allowedHosts in config.json.', 403);
  };
}

/** Browsers say which page a request comes from. Only this server's own pages may send one. */
export const ownOrigin: MiddlewareHandler = async (context, next) => {
  const { origin, host } = context.req.header();
  if (origin === undefined || origin.replace(/^https?:\/\//, '') === host?.toLowerCase()) return next();
  return failure('FORBIDDEN', 'Requests from other web pages are refused.', 403);
};

export function bearer(token: string): MiddlewareHandler {
  // Digests have one length, so the time taken tells nothing of the token's either.
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  const expected = digest(token);
  return async (context, next) => {
    const [, given = ''] = /^Bearer +(.+)$/i.exec(context.req.header('authorization') ?? '') ?? [];
    if (timingSafeEqual(digest(given), expected)) return next();
    return failure('UNAUTHORIZED', 'Send the header "Authorization: Bearer <COMET_BRIDGE_TOKEN>".', 401);
  };
}
