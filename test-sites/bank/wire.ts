// What the bank's server and its web app agree on.

export const ACCOUNTS = ['Operating', 'Payroll', 'Savings'] as const;
export const PAGE_SIZE = 25;

export type Account = (typeof ACCOUNTS)[number];

export interface Filter {
  account: Account;
  /** `YYYY-MM-DD`, inclusive like `to`. Empty for no bound. */
  from: string;
  to: string;
  /** Part of the counterparty, description or reference, in any case. */
  search: string;
  moneyOutOnly: boolean;
}

export interface Transaction {
  reference: string;
  account: Account;
  date: string;
  counterparty: string;
  description: string;
  /** Negative for money out. */
  cents: number;
}

export interface TransactionPage {
  rows: Transaction[];
  total: number;
}

export interface Profile {
  company: string;
  noteFrameUrl: string;
  eventStream: boolean;
  payments: boolean;
}

export interface PaymentOrder {
  payee: string;
  /** As it was typed. */
  amount: string;
  reference: string;
}

export interface Payment extends PaymentOrder {
  confirmation: string;
}

export const DEFAULT_FILTER: Filter = { account: 'Operating', from: '', to: '', search: '', moneyOutOnly: false };

export function filterToQuery(filter: Filter): URLSearchParams {
  const given = Object.entries(filter).filter(([, value]) => value);
  return new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]));
}

export function filterFromQuery(query: URLSearchParams): Filter {
  return {
    account: ACCOUNTS.find((account) => account === query.get('account')) ?? DEFAULT_FILTER.account,
    from: query.get('from') ?? '',
    to: query.get('to') ?? '',
    search: query.get('search') ?? '',
    moneyOutOnly: query.has('moneyOutOnly'),
  };
}
