import { matches } from '../../injected/members.ts';
import { even } from '../notation.ts';
import { type Box, type Content, findBoxes, isBox, plainText } from './boxes.ts';
import { hrefOf } from './fields.ts';
import { cellValue } from './grid.ts';
import { nameOf } from './names.ts';
import { FIELDS, TOGGLES } from './roles.ts';

// Items have no columns of their own. Each is laid over a pattern that grows to hold them all, so that a field has one
// column also where a badge before it is missing.

/** An item, or a part of it, as it read at the time. */
export interface ItemPart {
  tag: string;
  classes: string;
  /** What the page calls it. */
  name: string | undefined;
  isInline: boolean;
  value?: string;
  parts: ItemPart[];
}

/** A place in the pattern, with its value in each item that has one. */
interface Place extends Omit<ItemPart, 'parts'> {
  parts: Place[];
  values: Map<number, string>;
  /** In how many items it is, filled or not. */
  count: number;
}

const NAMING_ATTRIBUTES = ['itemprop', 'data-field', 'data-label', 'data-testid'];
const NAMES_BY_TAG = new Map(Object.entries({ a: 'link', time: 'time', button: 'button', address: 'address' }));
/** Classes that tell how a thing looks, not what it is. */
const STYLING =
  /^(?:[mp][trblxy]?|[wh]|text|font|bg|flex|grid|col|row|gap|d|items|justify|border|rounded|css|sc|tw|btn|is|has|block|inline|truncate|bold|muted|small|active)(?:-|$)|[\d:[]|ellipsis|nowrap/;
/** Aligning takes the square of this. */
const MOST_ALIGNED = 200;

export function itemPartOf(box: Box, isItem = true): ItemPart {
  const { element, role, children } = box;
  const name = isItem ? undefined : ownName(box);
  const piece = (parts: ItemPart[]): ItemPart => ({
    tag: isItem ? '' : element.localName,
    classes: element.getAttribute('class') ?? '',
    name,
    isInline: box.layout !== 'block',
    parts,
  });
  if (TOGGLES.has(role) || FIELDS.has(role)) return piece([leaf(name ? undefined : role, cellValue(box))]);
  if (role === 'img') return piece([leaf('image', nameOf(element))]);

  const parts: ItemPart[] = [];
  let run: Content[] = [];
  let term = '';
  const endRun = (): void => {
    const text = plainText(run);
    if (text) parts.push(leaf(undefined, text));
    run = [];
  };
  const isSentence = children.some((child) => !isBox(child) && child.trim());
  for (const child of children) {
    if (!isBox(child) || (isSentence && isMarkup(child))) run.push(child);
    else if (child.element.localName === 'dt') term = plainText([child]).replace(/:$/, '');
    else if (child.element.localName !== 'svg' || child.role || plainText([child])) {
      endRun();
      parts.push(term && child.element.localName === 'dd' ? leaf(term, cellValue(child)) : itemPartOf(child, false));
    }
  }
  endRun();
  const href = hrefOf(element);
  return piece(href ? [...parts, leaf('url', href)] : parts);
}

function leaf(name: string | undefined, value: string): ItemPart {
  return { tag: `#${name ?? ''}`, classes: '', name, isInline: true, value, parts: [] };
}

export function hasValue({ value, parts }: ItemPart): boolean {
  return !!value || parts.some(hasValue);
}

export function itemColumns(items: ItemPart[]): { names: string[]; values: string[][] } {
  const sizeOf = ({ parts }: ItemPart): number => parts.reduce((sum, part) => sum + sizeOf(part), 1);
  const pattern = placeFor(leaf(undefined, ''));
  // The fullest item shows best what comes after what.
  const ordered = items.map((item, row) => ({ item, row, size: sizeOf(item) })).sort((a, b) => b.size - a.size);
  for (const { item, row } of ordered) layOver(pattern, item, row);
  const columns = columnsOf(pattern, []);
  // The columns come in the order in which the items bring them.
  const firstRow = ({ values }: Column): number => [...values.keys()].reduce((least, row) => Math.min(least, row));
  const sorted = columns.map((column) => ({ column, row: firstRow(column) })).sort((a, b) => a.row - b.row);
  return {
    names: sorted.map(({ column }) => nameAmong(column, columns)),
    values: items.map((_, row) => sorted.map(({ column }) => column.values.get(row) ?? '')),
  };
}

function placeFor(piece: ItemPart): Place {
  return { ...piece, value: firstValue(piece), parts: [], values: new Map(), count: 0 };
}

function firstValue({ value, parts }: ItemPart): string | undefined {
  return value ?? (parts[0] && firstValue(parts[0]));
}

function layOver(place: Place, { value, parts }: ItemPart, row: number): void {
  place.count++;
  if (value) place.values.set(row, value);
  const pairs = align(place.parts, parts);
  const merged: Place[] = [];
  let next = 0;
  for (const [index, part] of parts.entries()) {
    const at = pairs.get(index);
    if (at !== undefined) merged.push(...place.parts.slice(next, at));
    next = at === undefined ? next : at + 1;
    const own = place.parts[at ?? -1] ?? placeFor(part);
    merged.push(own);
    layOver(own, part, row);
  }
  place.parts = [...merged, ...place.parts.slice(next)];
}

/** 0 for those that cannot be the same field. */
function likeness(place: Place, piece: ItemPart): number {
  if (place.tag[0] === '#' || piece.tag[0] === '#') return Number(place.tag === piece.tag);
  const isNamedAlike = place.name === piece.name;
  const classes = place.classes.split(' ');
  if (
    !isNamedAlike &&
    place.name &&
    piece.name &&
    !piece.classes.split(' ').some((name) => name && classes.includes(name))
  )
    return 0;
  if (place.tag !== piece.tag && !(isNamedAlike && place.name) && place.classes !== piece.classes) return 0;
  const formOf = (text = ''): string => text.replace(/\d[\d.,]*/g, '0').replace(/\p{L}[\p{L} ]*/gu, 'a');
  const value = firstValue(piece);
  const sameValue = Number(formOf(place.value) === formOf(value)) + Number(place.value === value);
  return (
    3 +
    4 * Number(isNamedAlike) +
    3 * Number(place.classes === piece.classes) +
    Number(place.tag === piece.tag) +
    sameValue
  );
}

/** For each piece, the index of its place: the best pairing that keeps both orders. */
function align(places: Place[], pieces: ItemPart[]): Map<number, number> {
  const isSame = (piece: ItemPart, index: number): boolean =>
    piece.tag === places[index]?.tag && piece.classes === places[index].classes && piece.name === places[index].name;
  if ((pieces.length === places.length && pieces.every(isSame)) || pieces.length > MOST_ALIGNED)
    return new Map(pieces.slice(0, places.length).map((_, index) => [index, index]));
  const width = places.length + 1;
  const best = new Int32Array((pieces.length + 1) * width);
  const at = (piece: number, place: number): number => best[piece * width + place] ?? 0;
  const paired = (piece: number, place: number): number => {
    const score = likeness(places[place] as Place, pieces[piece] as ItemPart);
    return score && score + at(piece + 1, place + 1);
  };
  for (let piece = pieces.length - 1; piece >= 0; piece--)
    for (let place = places.length - 1; place >= 0; place--)
      best[piece * width + place] = Math.max(paired(piece, place), at(piece + 1, place), at(piece, place + 1));
  const pairs = new Map<number, number>();
  for (let piece = 0, place = 0; at(piece, place) > 0; ) {
    if (at(piece, place) === paired(piece, place)) pairs.set(piece++, place++);
    else if (at(piece, place) === at(piece, place + 1)) place++;
    else piece++;
  }
  return pairs;
}

interface Column {
  /** From the outside in. */
  names: string[];
  values: Map<number, string>;
}

function columnsOf(place: Place, outer: string[]): Column[] {
  const names = place.name ? [...outer, place.name] : outer;
  const columns: Column[] = place.values.size > 0 ? [{ names, values: place.values }] : [];
  for (const run of runsIn(place.parts)) {
    const inner = run.flatMap((part) => columnsOf(part, names));
    columns.push(...(isList(run, place) ? joined(inner) : inner));
  }
  return columns;
}

function runsIn(places: Place[]): Place[][] {
  const runs: Place[][] = [];
  for (const place of places) {
    const last = runs.at(-1)?.[0];
    const isAlike =
      last?.tag === place.tag && last.name === place.name && (place.name ?? last.classes === place.classes);
    if (isAlike) runs.at(-1)?.push(place);
    else runs.push([place]);
  }
  return runs;
}

/** Labels or tags, of which an item has any number. They are one field. */
function isList(run: Place[], parent: Place): boolean {
  const [first] = run;
  if (!first || run.length < 2) return false;
  if (first.tag === 'li' || (first.name && parent.name?.startsWith(`${first.name}s`))) return true;
  const isTag = /label|tag|badge|chip|pill/i.test(`${first.classes} ${parent.classes}`);
  const varies = run.some(({ count }) => count !== first.count);
  return varies && (isTag || (run.length === parent.parts.length && first.isInline && first.classes !== ''));
}

function joined(columns: Column[]): Column[] {
  const byName = new Map<string, Column>();
  for (const { names, values } of columns) {
    const column = byName.get(names.join()) ?? { names, values: new Map() };
    byName.set(names.join(), column);
    for (const [row, value] of values) column.values.set(row, [column.values.get(row) ?? [], value].flat().join(', '));
  }
  return [...byName.values()];
}

/** The innermost name; where others have that too, the innermost that tells it from them. */
function nameAmong({ names }: Column, all: Column[]): string {
  const own = names.at(-1) ?? 'text';
  const rivals = all.filter((other) => other.names !== names && other.names.at(-1) === own);
  if (own === 'url' || rivals.length === 0) return own;
  return names.findLast((name) => !rivals.some((rival) => rival.names.includes(name))) ?? own;
}

/** A stressed word within a sentence is no field of its own. */
function isMarkup(box: Box): boolean {
  return box.layout === 'inline' && !ownName(box) && findBoxes([box], ({ role }) => role !== '').length === 0;
}

function ownName({ element, role }: Box): string | undefined {
  const given = NAMING_ATTRIBUTES.map((name) => element.getAttribute(name)).find(Boolean);
  // A test id often ends with the id of its record.
  if (given) return even(given).replace(/[-_]\d+$/, (number) => (element.hasAttribute('data-testid') ? '' : number));
  if (FIELDS.has(role)) return even(element.getAttribute('name') ?? '');
  const telling = [...element.classList].find((name) => name.length > 2 && !STYLING.test(name));
  if (telling) return even(telling.split('__').at(-1) || telling);
  if (role === 'heading') return 'title';
  return matches(element.parentElement, 'h1, h2, h3, h4, h5, h6') ? undefined : NAMES_BY_TAG.get(element.localName);
}
