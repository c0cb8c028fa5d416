import { randomUUID } from 'node:crypto';
import { TOTP } from 'otpauth';
import { type Exchange, type Handler, json, parse, type Reply, type Routes } from '../../stand-in/http.ts';
import type { Session, State } from './state.ts';

export const CREDENTIALS = { username: 'treasury', password: 'Tide&Ledger 42%' };
export const TOTP_SECRET = 'KRUWIZJAMFXGIICMMVSGOZLSEA2DEJJB';

const totp = new TOTP({ secret: TOTP_SECRET });

type SessionHandler = (exchange: Exchange, session: Session) => Reply | undefined | Promise<Reply | undefined>;

export function oneTimeCode(): string {
  return totp.generate();
}

export function sessionRoutes(state: State): Routes {
  const { sessions, records } = state;
  /** Of those who gave the right password, and still owe a code. */
  const challenges = new Set<string>();

  function admit({ response, url }: Exchange): Reply {
    const secrets = { token: randomUUID(), frameTicket: randomUUID() };
    const session = { id: sessions.length + 1, ...secrets, usedAt: Date.now(), isOver: false };
    sessions.push(session);
    records.signIns.push({ username: CREDENTIALS.username, session: session.id });
    response.setHeader('set-cookie', `${cookieName(url)}=${session.token}; Path=/; HttpOnly; SameSite=Lax`);
    return json({ token: session.token });
  }

  function refuse(username: string, error: string): Reply {
    records.signIns.push({ username, session: undefined });
    return json({ error }, 401);
  }

  return {
    'POST /api/sign-in': (exchange) => {
      const { username, password } = parse<typeof CREDENTIALS>(exchange.body);
      if (username !== CREDENTIALS.username || password !== CREDENTIALS.password) {
        return refuse(username, 'Wrong username or password.');
      }
      if (!state.options.oneTimeCodes) return admit(exchange);
      const challenge = randomUUID();
      challenges.add(challenge);
      return json({ challenge });
    },

    'POST /api/one-time-code': (exchange) => {
      const { challenge, code } = parse<{ challenge: string; code: string }>(exchange.body);
      const isRight = totp.validate({ token: code, window: 1 }) !== null;
      return isRight && challenges.delete(challenge) ? admit(exchange) : refuse(CREDENTIALS.username, 'Wrong code.');
    },
  };
}

/** Answers 401 unless the request has a live session's bearer token or, without one, its cookie. */
export function signedIn(state: State, handle: SessionHandler): Handler {
  return signedInUnattended(state, (exchange, session) => {
    session.usedAt = Date.now();
    return handle(exchange, session);
  });
}

/** Like `signedIn`, for what a page asks for by itself: it does not keep the session alive. */
export function signedInUnattended(state: State, handle: SessionHandler): Handler {
  return (exchange) => {
    const token = tokenOf(exchange);
    const session = state.sessions.find((candidate) => candidate.token === token);
    return session && !hasEnded(session, state) ? handle(exchange, session) : json({ error: 'Sign in first.' }, 401);
  };
}

export function hasEnded(session: Session, { options }: State): boolean {
  session.isOver ||= Date.now() - session.usedAt > options.idleLimitMs;
  return session.isOver;
}

function tokenOf({ request, url }: Exchange): string | undefined {
  const { authorization = '', cookie = '' } = request.headers;
  return /^Bearer (.+)/.exec(authorization)?.[1] ?? new RegExp(`${cookieName(url)}=([^;]+)`).exec(cookie)?.[1];
}

/** Cookies ignore ports, and two banks may be open in one browser. */
function cookieName(url: URL): string {
  return `session_${url.port}`;
}
