import type { Reply } from '../../stand-in/http.ts';
import { appPage, appScript } from '../react-app.ts';
import { type Served, serve } from '../serve.ts';
import { apiRoutes } from './api-routes.ts';
import { csvFor, rowsFor } from './ledger.ts';
import { noteRoutes } from './note-frame.ts';
import { PaymentDesk } from './payments.ts';
import { redesigned } from './redesign.ts';
import { CREDENTIALS, oneTimeCode, sessionRoutes, TOTP_SECRET } from './sessions.ts';
import { DEFAULT_OPTIONS, type Options, type Records, type State } from './state.ts';
import type { Payment } from './wire.ts';

export { EIGHT_FILTERS, FOUR_PAGES } from './filters.ts';
export type { Filter, Payment, Transaction } from './wire.ts';

export interface Bank extends Served, Records {
  /** Shows the form even to a browser that is signed in, which `url` does not. */
  signInUrl: string;
  credentials: typeof CREDENTIALS;
  /** In base32, as an authenticator app is given it. */
  totpSecret: string;
  oneTimeCode(): string;
  /** Ends every session, as the idle limit would. */
  expireSessions(): void;
  /** Resolves once the next payment is made, whatever becomes of its reply. */
  nextPayment(): Promise<Payment>;
  /** Sends or drops the replies that are being held. */
  releasePayments(reply?: 'send' | 'drop'): void;
  rowsFor: typeof rowsFor;
  csvFor: typeof csvFor;
  configure(changes: Partial<Options>): void;
  /** Ends every session, empties the records, and restores the options that the bank started with. */
  reset(): void;
}

export async function startBank(options: Partial<Options> = {}): Promise<Bank> {
  const script = await appScript(new URL('web/main.tsx', import.meta.url));
  const initial = { ...DEFAULT_OPTIONS, ...options };
  const records: Records = { signIns: [], queries: [], exports: [], notes: [], payments: [] };
  const state: State = { options: initial, records, sessions: [] };
  const desk = new PaymentDesk(state);
  const inDesign = (reply: Reply): Reply => (state.options.redesign ? redesigned(reply) : reply);
  const page = (): Reply => inDesign(appPage('Example Bank'));
  const served = await serve({
    'GET /': page,
    'GET /sign-in': page,
    'GET /transactions': page,
    'GET /payments': page,
    'GET /app.js': () => inDesign(script),
    ...desk.routes(),
    ...sessionRoutes(state),
    ...apiRoutes(state),
    ...noteRoutes(state),
  });
  return {
    ...served,
    ...records,
    signInUrl: `${served.url}/sign-in`,
    credentials: CREDENTIALS,
    totpSecret: TOTP_SECRET,
    oneTimeCode,
    expireSessions: () => {
      for (const session of state.sessions) session.isOver = true;
    },
    nextPayment: () => desk.next(),
    releasePayments: (reply = 'send') => desk.release(reply),
    rowsFor,
    csvFor,
    configure: (changes) => {
      state.options = { ...state.options, ...changes };
    },
    reset: () => {
      desk.release('drop');
      state.options = initial;
      for (const list of [state.sessions, ...Object.values(records)]) list.length = 0;
    },
  };
}
