import { unescape as decode } from 'node:querystring';
import type { Request } from '../request.ts';
import type { ChangedEntry } from './act-script.ts';
import { amountsIn } from './same-value.ts';

// Whether a request holds what was entered. One whose body is not at hand may hold anything.

/** A name and its value: in a query or a form's body, in JSON, and in a body of several parts. */
const PAIRS = [/[?&]([^?&=]+)=([^&]*)/g, /"([^"]+)":\s*"?([^",}]*)/g, /; name="([^"]+)"\r\n\r\n(.*)/g];
const NOTHING = /^(|null|false|off|no|0)$/i;

export function carriesText(request: Request, text: string): boolean {
  const sent = textOf(request);
  return sent === undefined || hasText(sent, text);
}

/** By what its field shows, or by what the field sends under its name. */
export function carriesEntry(request: Request, { shown, submits }: ChangedEntry): boolean {
  const sent = textOf(request);
  if (sent === undefined) return true;
  const { name, value, namesBeside } = submits;
  const pairs = PAIRS.flatMap((pattern) => [...sent.matchAll(pattern)]);
  const valuesOf = (wanted: string): string[] => pairs.flatMap(([, key, text = '']) => (key === wanted ? text : []));
  const own = valuesOf(name);
  if (value === true) return own.some((each) => !NOTHING.test(each));
  if (value) return own.includes(value) || hasValue(sent, shown);
  // A form leaves out a box that is not ticked. One other name is no sign of the form: a look-up sends that too.
  const hasForm = own.length > 0 || namesBeside.filter((each) => valuesOf(each).length > 0).length > 1;
  return hasForm && own.every((each) => NOTHING.test(each));
}

function textOf({ url, sent: { request } }: Request): string | undefined {
  return request.hasPostData && !request.postData
    ? undefined
    : decode(`${new URL(url).search}&${request.postData ?? ''}`);
}

/** An amount must be there as a number of its own, since the essence of 1000 is in any timestamp. */
function hasValue(sent: string, value: string): boolean {
  const amounts = amountsIn(value);
  if (amounts.length === 0) return essence(value) !== '' && hasText(sent, value);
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
