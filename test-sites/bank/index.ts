import type { Reply } from '../../stand-in/http.ts';
import { appPage, appScript } from '../react-app.ts';
import { type Served, serve } from '../serve.ts';
import { apiRoutes } from './api-routes.ts';
import { csvFor, rowsFor } from './ledger.ts';
import { noteRoutes } from './note-frame.ts';
import { CREDENTIALS, sessionRoutes } from './sessions.ts';
import { DEFAULT_OPTIONS, type Options, type Records, type State } from './state.ts';

export { EIGHT_FILTERS, FOUR_PAGES } from './filters.ts';
export type { Filter, Transaction } from './wire.ts';

export interface Bank extends Served, Records {
  /** Shows the form even to a browser that is signed in, which `url` does not. */
  signInUrl: string;
  credentials: typeof CREDENTIALS;
  rowsFor: typeof rowsFor;
  csvFor: typeof csvFor;
  configure(changes: Partial<Options>): void;
  /** Ends every session, empties the records, and restores the options that the bank started with. */
  reset(): void;
}

export async function startBank(options: Partial<Options> = {}): Promise<Bank> {
  const script = await appScript(new URL('web/main.tsx', import.meta.url));
  const initial = { ...DEFAULT_OPTIONS, ...options };
  const records: Records = { signIns: [], queries: [], exports: [], notes: [] };
  const state: State = { options: initial, records, sessions: [] };
  const page = (): Reply => appPage('Example Bank');
  const served = await serve({
    'GET /': page,
    'GET /sign-in': page,
    'GET /transactions': page,
    'GET /app.js': () => script,
    ...sessionRoutes(state),
    ...apiRoutes(state),
    ...noteRoutes(state),
  });
  return {
    ...served,
    ...records,
    signInUrl: `${served.url}/sign-in`,
    credentials: CREDENTIALS,
    rowsFor,
    csvFor,
    configure: (changes) => {
      state.options = { ...state.options, ...changes };
    },
    reset: () => {
      state.options = initial;
      for (const list of [state.sessions, ...Object.values(records)]) list.length = 0;
    },
  };
}
