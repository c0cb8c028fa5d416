import type { Filter, Payment } from './wire.ts';

export interface Options {
  /** How long a page of the table takes to arrive. */
  latencyMs: number;
  /** Each signed-in tab holds an EventSource open, which takes one of the browser's six connections to the host. */
  eventStream: boolean;
  /** A time-based code is asked for after the password. */
  oneTimeCodes: boolean;
  /** A session ends after this long without use. What a page asks for by itself, such as its badge, is no use. */
  idleLimitMs: number;
  /** The bank has a page for payments. */
  payments: boolean;
  /** What becomes of the reply to a payment. The payment itself is made in every case. */
  paymentReply: 'send' | 'hold' | 'drop';
  /** From the next load on, pages have other class names, ids and test ids. Roles and names stay. */
  redesign: boolean;
}

/**
 * What the server saw, in order. `session` numbers the successful sign-ins from 1. Queries and notes carry the
 * session of their tab; an export is a plain link, so it carries the cookie's: the browser's latest sign-in.
 */
export interface Records {
  signIns: { username: string; session: number | undefined }[];
  queries: { session: number; filter: Filter; page: number }[];
  exports: { session: number; filter: Filter }[];
  notes: { session: number; text: string }[];
  payments: (Payment & { session: number })[];
}

export interface Session {
  id: number;
  token: string;
  /** Admits the note frame, to which the cookie is not sent. */
  frameTicket: string;
  usedAt: number;
  isOver: boolean;
}

export interface State {
  options: Options;
  records: Records;
  sessions: Session[];
}

export const DEFAULT_OPTIONS: Options = {
  latencyMs: 50,
  eventStream: false,
  oneTimeCodes: false,
  idleLimitMs: Number.POSITIVE_INFINITY,
  payments: false,
  paymentReply: 'send',
  redesign: false,
};
