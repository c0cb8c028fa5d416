import { DEFAULT_FILTER, type Filter } from './wire.ts';

/** Exactly 100 rows: four full pages. */
export const FOUR_PAGES: Filter = { ...DEFAULT_FILTER, account: 'Payroll', from: '2025-03-01', to: '2025-04-30' };

/** No two share a row or a count of rows, so input that reaches the wrong tab shows in the result. */
export const EIGHT_FILTERS: Filter[] = [
  FOUR_PAGES,
  { account: 'Operating', from: '2025-01-01', to: '2025-01-31', search: '', moneyOutOnly: false }, // 80 rows
  { account: 'Operating', from: '2025-02-01', to: '2025-02-28', search: '', moneyOutOnly: true }, // 60
  { account: 'Operating', from: '2025-03-01', to: '2025-06-30', search: 'Acme', moneyOutOnly: false }, // 46
  { account: 'Payroll', from: '2025-05-01', to: '2025-05-31', search: '', moneyOutOnly: false }, // 50
  { account: 'Payroll', from: '2025-06-01', to: '2025-12-31', search: 'Globex', moneyOutOnly: true }, // 37
  { account: 'Savings', from: '2025-01-01', to: '2025-03-31', search: '', moneyOutOnly: false }, // 30
  { account: 'Savings', from: '2025-04-01', to: '2025-12-31', search: '', moneyOutOnly: true }, // 68
];
