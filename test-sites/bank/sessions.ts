import { randomUUID } from 'node:crypto';
import { type Exchange, type Handler, json, parse, type Reply, type Routes } from '../../stand-in/http.ts';
import type { Session, State } from './state.ts';

export const CREDENTIALS = { username: 'treasury', password: 'Tide&Ledger 42%' };

export function sessionRoutes({ sessions, records }: State): Routes {
  return {
    'POST /api/sign-in': ({ body, response, url }) => {
      const { username, password } = parse<typeof CREDENTIALS>(body);
      if (username !== CREDENTIALS.username || password !== CREDENTIALS.password) {
        records.signIns.push({ username, session: undefined });
        return json({ error: 'Wrong username or password.' }, 401);
      }
      const session = { id: sessions.length + 1, token: randomUUID(), frameTicket: randomUUID() };
      sessions.push(session);
      records.signIns.push({ username, session: session.id });
      response.setHeader('set-cookie', `${cookieName(url)}=${session.token}; Path=/; HttpOnly; SameSite=Lax`);
      return json({ token: session.token });
    },
  };
}

/** Answers 401 unless the request has a session's bearer token or, without one, its cookie. */
export function signedIn(
  { sessions }: State,
  handle: (exchange: Exchange, session: Session) => Reply | undefined | Promise<Reply>,
): Handler {
  return (exchange) => {
    const token = tokenOf(exchange);
    const session = sessions.find((candidate) => candidate.token === token);
    return session ? handle(exchange, session) : json({ error: 'Sign in first.' }, 401);
  };
}

function tokenOf({ request, url }: Exchange): string | undefined {
  const { authorization = '', cookie = '' } = request.headers;
  return /^Bearer (.+)/.exec(authorization)?.[1] ?? new RegExp(`${cookieName(url)}=([^;]+)`).exec(cookie)?.[1];
}

/** Cookies ignore ports, and two banks may be open in one browser. */
function cookieName(url: URL): string {
  return `session_${url.port}`;
}
