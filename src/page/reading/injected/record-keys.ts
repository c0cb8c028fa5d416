import { parentElement } from '../../injected/members.ts';
import { quote } from '../notation.ts';
import { textOf } from './boxes.ts';
import { childrenOf, closest, isElement, parentOf } from './dom.ts';
import { lasting, type Piece, piecesIn } from './pieces.ts';
import { CONTROLS, roleOf } from './roles.ts';

export const RECORD_ROLES: RegExp = /^(row|listitem|article)$/;
const LONGEST_KEY = 120;
const MOST_KEYS = 4;
/** On each side. */
const MOST_PEERS = 10;
const LONGEST_PEER = 3000;
const DATE =
  /\d[-./]\d\d?[-./]\d|^\d\d?[./]\d\d?\.?$|\d:\d\d|\d ago\b|\p{L}{3}\.? \d\d?(, \d{4}|$)|^\d\d?\.? \p{L}{3}/u;

/** A piece of a record's text that may tell it from the others. */
export interface Key extends Piece {
  /** It is a name or a code, and no two records nearby have the same in its place. A status or a date is none. */
  identifies: boolean;
  /** It is a name or a code that no record nearby has in its place. */
  isUnique: boolean;
}

/** The best first: a heading, then words, then codes, and last dates and amounts. */
export function keysOf(record: Element): Key[] {
  const siblings = childrenOf(parentOf(record) ?? record).filter(isElement);
  const at = siblings.indexOf(record);
  const peers = siblings
    .slice(Math.max(0, at - MOST_PEERS), at + MOST_PEERS)
    .filter((each) => each.localName === record.localName && each.textContent.length < LONGEST_PEER)
    .map(dataIn);
  const keys = dataIn(record).map(({ element, text: whole }, index) => {
    const text = /\p{L}/u.test(lasting(whole)) ? lasting(whole) : whole;
    const column = peers.flatMap((pieces) => pieces[index]?.text ?? []);
    const isHeading = closest(element, (up) => /^(heading|rowheader)$/.test(roleOf(up))) !== undefined;
    const isWord = /\p{L}/u.test(text) && !/\d/.test(text);
    // A short number may be the record's place in the list.
    const isName = /\p{L}|\d{3}/u.test(lasting(text)) && !DATE.test(text);
    const identifies = isName && new Set(column).size === column.length;
    const kind = isHeading && (isName || isWord) ? 0 : isWord ? 1 : isName ? 2 : 3;
    const isUnique = isName && column.filter((each) => each === whole).length <= 1;
    return { element, text, identifies, isUnique, rank: 2 * kind + Number(!identifies) };
  });
  return keys.filter(({ text }) => text.length <= LONGEST_KEY).sort((one, other) => one.rank - other.rank);
}

/** Targets for the record, each with one key more than the last. Each has a key that identifies, if there is one. */
export function scopesOf(record: Element, keys: Key[], element: Element): string[] {
  const identifying = keys.findIndex(({ identifies }) => identifies);
  const chosen = keys.filter((_, index) => index === 0 || index === identifying);
  const all = [...new Set([...chosen, ...keys])].slice(0, MOST_KEYS);
  return all.slice(chosen.length - 1).map((_, more) => scopeOf(record, all.slice(0, chosen.length + more), element));
}

export function scopeOf(record: Element, keys: Key[], element: Element): string {
  if (RECORD_ROLES.test(roleOf(record))) return [roleOf(record), ...keys.map(has)].join(' >> ');
  const [first, ...rest] = keys as [Key, ...Key[]];
  return [around(first, [element, ...rest.map((key) => key.element)]), ...rest.map(has)].join(' >> ');
}

/** A target for the smallest element that holds the piece and all of `inside`. */
export function around(piece: Piece, inside: Element[]): string {
  const { element, text } = piece;
  const steps: string[] = [];
  let up = element;
  for (let outer = parentElement(up); outer && !inside.every((each) => holds(up, each)); outer = parentElement(up)) {
    steps.push('..');
    up = outer;
  }
  const anchor = textOf(element) === text ? `text=${quote(text)}` : `text=~${quote(text)} >> ${has(piece)}`;
  return steps.length > 0 ? `${anchor} >> xpath=${steps.join('/')}` : anchor;
}

export function has({ text }: { text: string }): string {
  return `has=${quote(text)}`;
}

export function holds(outer: Element, inner: Element): boolean {
  return closest(inner, (up) => up === outer) !== undefined;
}

/** The words of buttons and lists are the same in every record, or change with its state. */
function dataIn(record: Element): Piece[] {
  const isWidget = (element: Element): boolean => CONTROLS.has(roleOf(element)) && roleOf(element) !== 'link';
  return piecesIn(record).filter(({ element }) => closest(element, (up) => up === record || isWidget(up)) === record);
}
