import { html, json, type Reply } from '../stand-in/http.ts';
import { type Served, serve } from '../test-sites/serve.ts';

export interface Site extends Served {
  /** Each order as it arrived, with the agent whose page sent it. */
  orders: { reference: string; pageOf: string }[];
  /** As a Command Center: the last status that it has heard of each run. */
  statuses: Map<string, string>;
  /** Meanwhile it answers no change. */
  stall(ms: number): void;
}

/** A form that takes every order, also one that it has had before; and a Command Center. */
export async function startSite(): Promise<Site> {
  const orders: Site['orders'] = [];
  const heard = new Map<string, number>();
  const statuses = new Map<string, string>();
  let stalledUntil = 0;
  const served = await serve({
    'GET /form': ({ url }) => form(url.searchParams.get('of') ?? ''),
    'POST /order': ({ url, body }) => {
      const reference = new URLSearchParams(body.toString()).get('reference') ?? '';
      orders.push({ reference, pageOf: url.searchParams.get('of') ?? '' });
      return json({});
    },
    'POST /lifecycle': ({ body }) => {
      if (Date.now() < stalledUntil) return undefined;
      const { runId, seq, status } = JSON.parse(body.toString());
      if (seq > (heard.get(runId) ?? 0)) statuses.set(runId, status);
      heard.set(runId, Math.max(seq, heard.get(runId) ?? 0));
      return json({});
    },
  });
  const stall = (ms: number): void => {
    stalledUntil = Date.now() + ms;
  };
  return { ...served, orders, statuses, stall };
}

function form(agent: string): Reply {
  return html(`<!doctype html><title>Orders</title><h1>Orders of ${encodeURIComponent(agent)}</h1>
    <form><label>Reference <input name=reference></label> <button>Send</button></form><p role=status></p><script>
    document.forms[0].onsubmit = async (event) => {
      event.preventDefault();
      const body = new URLSearchParams(new FormData(event.target));
      await fetch('/order' + location.search, { method: 'POST', body });
      document.querySelector('p').textContent = 'Sent ' + body.get('reference') + '.';
    };</script>`);
}
