import { unescape as decode } from 'node:querystring';
import type { Request } from '../request.ts';
import type { ChangedEntry } from './act-script.ts';
import { amountsIn } from './same-value.ts';

// Whether a request holds what was entered. One whose body is not at hand may hold any text.

const IN_JSON = /"([^"]+)":\s*"?([^",}]*)/g;
const IN_PARTS = /; name="([^"]+)"\r\n\r\n(.*)/g;
const NOTHING = /^(|null|false|off|no|0)$/i;

export function carriesText(request: Request, text: string): boolean {
  const sent = textOf(request);
  return sent === undefined || hasText(sent, text);
}

/** By what its field sends under its name, or in a write by what the field shows. */
export function carriesEntry(request: Request, { shown, submits }: ChangedEntry): boolean {
  const { names, value, isTicked, namesBeside } = submits;
  const sent = textOf(request);
  if (sent === undefined) return value !== '';
  const { inForm, inJson } = pairsOf(request);
  const own = valuesIn([...inForm, ...inJson], names);
  if (isTicked === undefined) {
    if (value === '') return own.some((each) => NOTHING.test(each));
    // An address is full of numbers, such as that of a page.
    return own.includes(value) || (request.method !== 'GET' && hasValue(sent, shown));
  }
  const isOn = own.some((each) => each === value || each === 'true' || (value === 'on' && !NOTHING.test(each)));
  // A form leaves out a box that is not ticked, so only its other fields show that it was sent.
  const hasForm = namesBeside.length > 0 && namesBeside.every((name) => valuesIn(inForm, [name]).length > 0);
  return isTicked ? isOn : !isOn && (own.length > 0 || hasForm);
}

type Pair = [name: string, value: string];

function pairsOf({ url, sent }: Request): { inForm: Pair[]; inJson: Pair[] } {
  const body = sent.request.postData ?? '';
  const found = (pattern: RegExp): Pair[] =>
    [...body.matchAll(pattern)].map(([, name = '', text = '']) => [name, text]);
  return {
    inForm: [...new URL(url).searchParams, ...new URLSearchParams(body), ...found(IN_PARTS)],
    inJson: found(IN_JSON),
  };
}

function valuesIn(pairs: Pair[], names: string[]): string[] {
  const wanted = names.map(plainName).filter(Boolean);
  return pairs.flatMap(([name, value]) => (wanted.includes(plainName(name)) ? value : []));
}

/** A script may send `pay[auto_renew]` as `autoRenew`. */
function plainName(name: string): string {
  return (name.split(/[.[\]]/).findLast(Boolean) ?? '').replace(/[-_]/g, '').toLowerCase();
}

function textOf({ url, sent: { request } }: Request): string | undefined {
  return request.hasPostData && !request.postData
    ? undefined
    : decode(`${new URL(url).search} ${request.postData ?? ''}`);
}

/** An amount must be there as a number of its own, since the essence of 1000 is in any timestamp. */
function hasValue(sent: string, value: string): boolean {
  const amounts = amountsIn(value);
  if (amounts.length === 0) return essence(value) ? hasText(sent, value) : /\p{L}/u.test(value) && sent.includes(value);
  const digitsOf = (amount: number): string[] => [
    ...String(amount)
      .replace(/\D/g, '')
      .replace(/^0+(?=.)/, ''),
  ];
  return amounts.some((amount) => new RegExp(`(?<!\\d)0*${digitsOf(amount).join('\\D?')}0*(?!\\d)`).test(sent));
}

function hasText(sent: string, text: string): boolean {
  return essence(sent).includes(essence(text));
}

/** What is left of a text however a request spells it: 12.50 may go as 12.5 or as 1250. */
function essence(text: string): string {
  return text.toLowerCase().replace(/[^a-z1-9]/g, '');
}
