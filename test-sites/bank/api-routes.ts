import { setTimeout as sleep } from 'node:timers/promises';
import { json, type Routes } from '../../stand-in/http.ts';
import { csvFor, rowsFor } from './ledger.ts';
import { signedIn, signedInUnattended } from './sessions.ts';
import type { State } from './state.ts';
import { filterFromQuery, PAGE_SIZE, type Profile, type TransactionPage } from './wire.ts';

export function apiRoutes(state: State): Routes {
  return {
    'GET /api/profile': signedIn(state, ({ url }, { frameTicket }) =>
      json({
        company: 'Example Trading Co.',
        noteFrameUrl: `http://localhost:${url.port}/note?ticket=${frameTicket}`,
        eventStream: state.options.eventStream,
        payments: state.options.payments,
      } satisfies Profile),
    ),

    'GET /api/transactions': signedIn(state, async ({ url }, session) => {
      const filter = filterFromQuery(url.searchParams);
      const page = Number(url.searchParams.get('page') ?? 1);
      state.records.queries.push({ session: session.id, filter, page });
      await sleep(state.options.latencyMs, undefined, { ref: false });
      const all = rowsFor(filter);
      const rows = all.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
      return json({ rows, total: all.length } satisfies TransactionPage);
    }),

    'GET /api/export': signedIn(state, ({ url, response }, session) => {
      const filter = filterFromQuery(url.searchParams);
      state.records.exports.push({ session: session.id, filter });
      response.setHeader('content-disposition', 'attachment; filename="transactions.csv"');
      return { status: 200, type: 'text/csv; charset=utf-8', body: csvFor(filter) };
    }),

    'GET /api/messages': signedInUnattended(state, () => json({ unread: 2 })),

    'GET /api/events': signedInUnattended(state, ({ response }) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: {"unread":2}\n\n');
      return undefined;
    }),
  };
}
