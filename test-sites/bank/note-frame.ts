import { type Handler, html, type Reply, type Routes } from '../../stand-in/http.ts';
import { hasEnded } from './sessions.ts';
import type { State } from './state.ts';

/** A third party's embedded form: rendered on the server, and posted by navigating the frame. */
export function noteRoutes(state: State): Routes {
  const { sessions, records } = state;
  const handle: Handler = ({ request, url, body }) => {
    const session = sessions.find(({ frameTicket }) => frameTicket === url.searchParams.get('ticket'));
    if (!session || hasEnded(session, state)) return html('<!doctype html><p>This form has expired.</p>', 401);
    const fieldId = state.options.redesign ? 'remark' : 'note';
    if (request.method === 'GET') return notePage('', fieldId);
    records.notes.push({ session: session.id, text: new URLSearchParams(body.toString()).get('note') ?? '' });
    return notePage('Note saved.', fieldId);
  };
  return { 'GET /note': handle, 'POST /note': handle };
}

function notePage(status: string, fieldId: string): Reply {
  return html(`<!doctype html><html lang="en"><meta charset="utf-8"><title>Statement notes</title>
<style>
  body { margin: 12px 16px; font: 14px Helvetica, Arial, sans-serif; color: #1c2733 }
  form { display: flex; gap: 12px; align-items: center }
  input, button { padding: 7px 12px; font: inherit; border: 1px solid #b8c2cc; border-radius: 4px }
  input { width: 40% }
  span { color: #1b6e3c }
</style>
<form method="post">
  <label for="${fieldId}">Reference note</label><input id="${fieldId}" name="note" required autocomplete="off">
  <button>Save note</button><span role="status">${status}</span>
</form></html>`);
}
