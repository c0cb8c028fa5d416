import { ACCOUNTS, type Account, DEFAULT_FILTER, type Filter, type Transaction } from './wire.ts';

const ROWS_PER_MONTH: Record<Account, number> = { Operating: 80, Payroll: 50, Savings: 10 };

const COMPANIES = [
  'Acme Supplies',
  'Globex Logistics',
  'Initech Software',
  'Northwind Traders',
  'Contoso, Ltd.',
  'Fabrikam Print & Paper',
  'Café Lumière',
];

const MONEY_IN = ['Incoming wire', 'Refund', 'Invoice settled'];
const MONEY_OUT = ['Card payment', 'Direct debit', 'Outgoing wire', 'Standing order', 'Service fee'];

/** Every month of 2025, newest first. */
const ledger = ACCOUNTS.flatMap((account) =>
  Array.from({ length: 12 * ROWS_PER_MONTH[account] }, (_, index) => transaction(account, index)),
).reverse();

function transaction(account: Account, index: number): Transaction {
  const months = index / ROWS_PER_MONTH[account];
  const date = new Date(Date.UTC(2025, Math.floor(months), 1 + Math.floor((months % 1) * 28)));
  const isMoneyIn = index % 4 === 0;
  const cents = 1500 + (((index + 17) ** 2 * 7919) % 480_000);
  return {
    reference: `${account.slice(0, 3).toUpperCase()}-${10_001 + index}`,
    account,
    date: date.toISOString().slice(0, 10),
    counterparty: cycle(COMPANIES, index),
    description: cycle(isMoneyIn ? MONEY_IN : MONEY_OUT, index),
    cents: isMoneyIn ? cents * 3 : -cents,
  };
}

function cycle(values: string[], index: number): string {
  return values[index % values.length] ?? '';
}

export function rowsFor(filter: Partial<Filter>): Transaction[] {
  const { account, from, to, search, moneyOutOnly } = { ...DEFAULT_FILTER, ...filter };
  const wanted = search.trim().toLowerCase();
  return ledger.filter(
    (row) =>
      row.account === account &&
      row.date >= from &&
      (!to || row.date <= to) &&
      (!moneyOutOnly || row.cents < 0) &&
      [row.counterparty, row.description, row.reference].some((text) => text.toLowerCase().includes(wanted)),
  );
}

export function csvFor(filter: Partial<Filter>): string {
  const lines = rowsFor(filter).map(({ date, reference, counterparty, description, cents }) =>
    [date, reference, counterparty, description, (cents / 100).toFixed(2)].map(csvCell).join(','),
  );
  return ['Date,Reference,Counterparty,Description,Amount', ...lines, ''].join('\r\n');
}

function csvCell(text: string): string {
  return /[",]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
