import type { Filter } from './wire.ts';

export interface Options {
  /** How long a page of the table takes to arrive. */
  latencyMs: number;
  /** Each signed-in tab holds an EventSource open, which takes one of the browser's six connections to the host. */
  eventStream: boolean;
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
}

export interface Session {
  id: number;
  token: string;
  /** Admits the note frame, to which the cookie is not sent. */
  frameTicket: string;
}

export interface State {
  options: Options;
  records: Records;
  sessions: Session[];
}

export const DEFAULT_OPTIONS: Options = { latencyMs: 50, eventStream: false };
