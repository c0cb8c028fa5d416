import assert from 'node:assert/strict';
import { after, beforeEach, test } from 'node:test';
import { EIGHT_FILTERS, FOUR_PAGES, startBank } from '../test-sites/bank/index.ts';
import { filterToQuery, type TransactionPage } from '../test-sites/bank/wire.ts';

const bank = await startBank({ latencyMs: 0 });
beforeEach(() => bank.reset());
after(() => bank.close());

function signIn(password = bank.credentials.password) {
  return fetch(`${bank.url}/api/sign-in`, { method: 'POST', body: JSON.stringify({ ...bank.credentials, password }) });
}

test('the bank refuses a wrong password, and requests without a session', async () => {
  assert.equal((await signIn('wrong')).status, 401);
  for (const path of ['/api/profile', '/api/transactions', '/api/export', '/api/messages', '/api/events', '/note']) {
    assert.equal((await fetch(bank.url + path)).status, 401, path);
  }
});

test('four pages read with the token add up to the CSV fetched with the cookie', async () => {
  const response = await signIn();
  const { token } = (await response.json()) as { token: string };
  const cookie = response.headers.get('set-cookie')?.split(';')[0] ?? '';
  const query = filterToQuery(FOUR_PAGES);

  const references: string[] = [];
  for (const page of [1, 2, 3, 4]) {
    const reply = await fetch(`${bank.url}/api/transactions?${query}&page=${page}`, {
      headers: { authorization: `Bearer ${token}` },
    });
    const { rows } = (await reply.json()) as TransactionPage;
    assert.equal(rows.length, 25);
    references.push(...rows.map(({ reference }) => reference));
  }

  const download = await fetch(`${bank.url}/api/export?${query}`, { headers: { cookie } });
  const csv = await download.text();
  assert.match(download.headers.get('content-disposition') ?? '', /^attachment/);
  assert.deepEqual(csv.match(/PAY-\d+/g), references);
  assert.equal(csv, bank.csvFor(FOUR_PAGES));
  assert.deepEqual(bank.exports, [{ session: 1, filter: FOUR_PAGES }]);
});

test('the eight filters have their stated counts and share no row', () => {
  const results = EIGHT_FILTERS.map((filter) => bank.rowsFor(filter));
  assert.deepEqual(
    results.map(({ length }) => length),
    [100, 80, 60, 46, 50, 37, 30, 68],
  );
  assert.equal(new Set(results.flat()).size, results.flat().length);
});
