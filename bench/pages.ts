import { html } from '../stand-in/http.ts';
import { type Served, serve } from '../test-sites/serve.ts';

export const TABLE_ROWS = 2000;
export const PARAGRAPHS = 200;

const SENTENCE =
  'The harbour pilots read the tide tables before dawn, and planned each crossing by the depth at the bar.';

const FORM = `<h1>New payee</h1><form onsubmit="return false">
  <p><label>Name <input name=name></label><p><label>E-mail <input type=email></label>
  <p><label>Start <input type=date></label><p><label>Currency <select><option>Euro<option>Yen</select></label>
  <p><label><input type=checkbox> Notify me</label><p><label>Note <textarea></textarea></label>
  <button onclick="saves.textContent++">Save</button><p>Saved <span id=saves>0</span> times</form>`;

function article(): string {
  const paragraph = (number: number): string =>
    `${number % 10 === 1 ? `<h2>Part ${number}</h2>` : ''}<p>${SENTENCE.repeat(3)} <a href="#${number}">Note ${number}</a></p>`;
  return `<article><h1>Tides</h1>${numbered(PARAGRAPHS, paragraph)}</article>`;
}

function table(): string {
  const row = (number: number): string =>
    `<tr><td>2025-03-${String((number % 28) + 1).padStart(2, '0')}<td>Invoice ${number}<td>Operating<td>${number}.50<td><button>Open</button>`;
  return `<table><tr><th>Date<th>Payee<th>Account<th>Amount<th>Action${numbered(TABLE_ROWS, row)}</table>`;
}

function numbered(count: number, part: (number: number) => string): string {
  return Array.from({ length: count }, (_, index) => part(index + 1)).join('');
}

/** Serves /form, /article and /table. */
export function servePages(): Promise<Served> {
  const pages = Object.entries({ form: FORM, article: article(), table: table() });
  const routes = pages.map(([name, body]) => [
    `GET /${name}`,
    () => html(`<!doctype html><title>${name}</title>${body}`),
  ]);
  return serve(Object.fromEntries(routes));
}
