import { matches } from '../../injected/members.ts';
import { quote } from '../notation.ts';
import type { OwnTargets, RecordTargets, SelectorCandidates } from '../reading-script.ts';
import { textOf } from './boxes.ts';
import { closest, parentOf, subtreeOf } from './dom.ts';
import { kept } from './kept/memo.ts';
import { labelBeside } from './layout/label-beside.ts';
import { guessedRecordOf } from './layout/model.ts';
import { nameOf } from './names.ts';
import { lasting, type Piece, piecesIn } from './pieces.ts';
import { around, has, holds, type Key, keysOf, RECORD_ROLES, scopeOf, scopesOf } from './record-keys.ts';
import { recordOf } from './records.ts';
import { CONTROLS, FIELDS, roleOf, TABLES, TEXTUAL } from './roles.ts';
import { TEST_IDS } from './search.ts';
import { isVisible } from './visibility.ts';

const LONGEST_NAME = 120;
const LONGEST_LABEL = 40;
const MOST_KEYS = 8;
const MOST_WRAPPERS = 4;
const CONTAINERS =
  /^(dialog|alertdialog|form|group|radiogroup|region|navigation|search|table|grid|tabpanel|menu|main|banner|contentinfo)$/;
/** Counters and hashes, as frameworks make them. */
const GENERATED = /\d{2}|[:«_]r|\d[a-z]|^[^a-z]/i;
const BADGE = /^\d{1,2}\+?$/;

export function ownTargets(element: Element): OwnTargets {
  // Next month the only Pay button may be in another payee's row, and an id would lead there too.
  return { lasting: lastingName(element), fallbacks: recordAround(element) ? [] : attributeTargets(element) };
}

/**
 * Ways to name an element that may outlast a redesign and other data, the best first. Which of them is unique is not
 * checked here. Without `byText`, none uses what the element says.
 */
export function selectorCandidates(element: Element, byText: boolean): SelectorCandidates {
  const own = ownName(element);
  const names = byText ? [lastingName(element) ?? [], own].flat() : [];
  const kinds = kindsOf(element);
  const isValue = /"[^\p{L}]*\d[^\p{L}]*"$/u.test(own);
  const inner = !byText ? kinds : isValue ? [...kinds.slice(0, -1), ...names] : [...names, ...kinds.slice(0, -1)];
  const inScopes = (scopes: string[]): string[] =>
    scopes.flatMap((scope) => inner.map((each) => `${scope} >> ${each}`));
  const last = (scopes: string[]): string => [...scopes.slice(-1), byText ? own : kinds.at(-1)].join(' >> ');

  const record = recordAround(element);
  const keys = record ? keysOf(record) : [];
  const others = record === element ? keys : keys.filter((key) => !holds(element, key.element));
  if (record && others.length > 0) {
    const named = recordTargets(record, others, element);
    const { scopes } = named;
    if (record === element) return { targets: scopes, fallbacks: [], among: scopes.at(-1) ?? own, record: named };
    // A record's own title needs no record around it.
    const isTitle = keys[0]?.identifies && keys[0] !== others[0];
    return {
      targets: [...(isTitle ? names : []), ...inScopes(scopes)],
      fallbacks: [],
      among: last(scopes),
      record: named,
    };
  }

  const attributes = attributeTargets(element);
  if (!byText) return { targets: [...attributes, ...inScopes(labelScopes(element))], fallbacks: [], among: last([]) };
  const twins = subtreeOf(document.documentElement).filter(
    (other) => other.localName === element.localName && other !== element && ownName(other) === own && isVisible(other),
  );
  const containers = ancestorsOf(element)
    .filter((outer) => CONTAINERS.test(roleOf(outer)))
    .map((outer) => `${withName(roleOf(outer), nameOf(outer))} >> ${own}`);
  if (twins.length === 0)
    return { targets: [...names, ...containers, ...attributes], fallbacks: attributes, among: own };
  const part = partAmong(twins, element);
  const scopes = part?.scopes ?? [];
  const rest = own.endsWith('"') ? [...inScopes(scopes), ...attributes] : [...attributes, ...inScopes(scopes)];
  // An open dialog leaves only one of them in reach. A form with no name may be one card of many.
  const named = containers.filter((target) => !/^(form|group|table|grid) >>/.test(target));
  return { targets: [...names, ...named, ...rest], fallbacks: [], among: last(scopes), record: part };
}

/** What a person would call a field. A list that shows its value has that as its name, which is no use. */
export function fieldName(element: Element): string {
  const name = nameOf(element);
  if (labelBeside(element)) return labelBeside(element);
  if (name && (FIELDS.has(roleOf(element)) || name !== textOf(element))) return name;
  return labelBefore(element)?.text ?? element.getAttribute('name') ?? (GENERATED.test(element.id) ? '' : element.id);
}

/** The row, item or card that the element is, or is in. */
function recordAround(element: Element): Element | undefined {
  if (roleOf(element) === 'row') return element;
  const saysMore = (outer: Element): boolean => textOf(outer) !== textOf(element);
  const record = closest(parentOf(element), (outer) => RECORD_ROLES.test(roleOf(outer)) && saysMore(outer));
  if (record) return roleOf(record) === 'row' || parentOf(record)?.childElementCount !== 1 ? record : undefined;
  // The lines of a form repeat too, but a field has its own name.
  const card = guessedRecordOf(parentOf(element)) ?? (!FIELDS.has(roleOf(element)) && recordOf(element));
  return card && saysMore(card) && keysOf(card).some((key) => !holds(element, key.element)) ? card : undefined;
}

/** By the text of the largest part of the page that has the element and none of its twins. */
function partAmong(twins: Element[], element: Element): RecordTargets | undefined {
  const shared = new Set(twins.flatMap(ancestorsOf));
  const ancestors = ancestorsOf(element);
  const largestOwn = ancestors.findLastIndex((outer) => !shared.has(outer));
  for (const outer of ancestors.slice(Math.max(0, largestOwn))) {
    const keys = keysOf(outer)
      .filter((key) => ![element, ...twins].some((each) => holds(each, key.element)))
      .filter((key) => !hangsOutOf(outer, key.element, element));
    if (keys.length > 0) return recordTargets(outer, keys, element);
  }
  return undefined;
}

/** Whether it is in a list of suggestions or a tooltip, which may not be there another day. */
function hangsOutOf(part: Element, inner: Element, element: Element): boolean {
  const floats = (outer: Element): boolean => /absolute|fixed/.test(getComputedStyle(outer).position);
  const popup = closest(inner, (outer) => holds(outer, element) || floats(outer));
  if (!popup || holds(popup, element)) return false;
  const [own, { top, bottom }] = [popup.getBoundingClientRect(), part.getBoundingClientRect()];
  const middle = own.top + own.height / 2;
  return middle < top || middle > bottom;
}

function recordTargets(record: Element, keys: Key[], element: Element): RecordTargets {
  // An amount that is typed may be one that the record shows, and yet says nothing of which record is meant.
  const naming = keys.filter(({ text }) => lasting(text)).slice(0, MOST_KEYS);
  const byKey = naming.map((key): [string, string] => {
    const used = key.isUnique ? [key] : [key, ...keys.filter((other) => other.isUnique).slice(0, 1)];
    return [key.text, scopeOf(record, used, element)];
  });
  return { scopes: scopesOf(record, keys, element), byKey };
}

/** Through a wrapper's attributes, or the label. */
function labelScopes(element: Element): string[] {
  const wrappers = ancestorsOf(element).slice(0, MOST_WRAPPERS);
  const label = labelBefore(element);
  return [
    ...wrappers.filter((outer) => textOf(outer) === textOf(element)).flatMap(attributeTargets),
    ...(label ? [around(label, [element])] : []),
  ];
}

function labelBefore(element: Element): Piece | undefined {
  for (const outer of [element, ...ancestorsOf(element)].slice(0, MOST_WRAPPERS)) {
    const before = outer.previousElementSibling;
    if (!before) continue;
    if (textOf(before).length > LONGEST_LABEL || matches(before, 'button, a, :has(button, a, input, select)')) break;
    return isVisible(before) ? piecesIn(before)[0] : undefined;
  }
  return undefined;
}

function ancestorsOf(element: Element): Element[] {
  const parent = parentOf(element);
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}

const ownName = kept((element: Element): string => {
  const [role, name] = [roleOf(element), nameOf(element)];
  if (role && !TEXTUAL.has(role) && (name || CONTROLS.has(role) || TABLES.has(role) || role === 'list'))
    return withName(role, name);
  const text = name || textOf(element);
  return text && text.length <= LONGEST_NAME ? `text=${quote(text)}` : `css=${CSS.escape(element.localName)}`;
});

/** For a name that holds a balance or a count. */
function lastingName(element: Element): string | undefined {
  const [role, name] = [roleOf(element), nameOf(element)];
  if (!CONTROLS.has(role) || !/\d/.test(name)) return undefined;
  const isOwnText = name.replaceAll(' ', '') === textOf(element).replaceAll(' ', '');
  const texts = isOwnText ? piecesIn(element).map(({ text }) => text) : [name];
  const kept = texts.map(lasting).filter((text) => text && !BADGE.test(text));
  if (kept.join() === texts.join() || !/\p{L}/u.test(kept.join())) return undefined;
  return [role, ...kept.map((text) => has({ text }))].join(' >> ');
}

function withName(role: string, name: string): string {
  if (name.length > LONGEST_NAME) return `${role} ~${quote(name.slice(0, LONGEST_NAME / 2))}`;
  return name ? `${role} ${quote(name)}` : role;
}

/** What the element has in common with its like in other records. The last says least. */
function kindsOf(element: Element): string[] {
  const tag = CSS.escape(element.localName);
  const attributes = [...TEST_IDS, 'name'].flatMap((name) => {
    const value = element.getAttribute(name);
    return value && /^[ -/:-~]+$/.test(value) ? `${tag}[${name}=${JSON.stringify(value)}]` : [];
  });
  const style = [...element.classList].find((name) => !GENERATED.test(name));
  const role = roleOf(element);
  return [...attributes, CONTROLS.has(role) ? role : `css=${tag}${style ? `.${CSS.escape(style)}` : ''}`];
}

function attributeTargets(element: Element): string[] {
  const root = element.getRootNode() as Document | ShadowRoot;
  const tag = CSS.escape(element.localName);
  const by = (name: string, value = element.getAttribute(name)): string[] => {
    const selector = `${tag}[${name}=${JSON.stringify(value)}]`;
    return value && /^[ -~]+$/.test(value) && root.querySelectorAll(selector).length === 1 ? [selector] : [];
  };
  // "pay-2" beside "pay-3" is a place in a list, or the id of a record that the next run makes anew.
  const byId = (name: string, value = element.getAttribute(name) ?? ''): string[] => {
    const likes = (): Element[] =>
      [...root.querySelectorAll(`${tag}[${name}]`)].filter(
        (other) => other.getAttribute(name)?.replace(/\d+/g, '0') === value.replace(/\d+/g, '0'),
      );
    return GENERATED.test(value) || (/\d/.test(value) && likes().length > 1) ? [] : by(name);
  };
  const label = FIELDS.has(roleOf(element)) && nameOf(element);
  const href = element.getAttribute('href');
  return [
    ...(label ? [`label=${quote(label)}`] : []),
    ...TEST_IDS.flatMap((name) => byId(name)),
    ...by('name'),
    ...byId('id'),
    // A query may hold this month's dates, or a token.
    ...(href && !/[?#]|^javascript:/.test(href) ? by('href') : []),
  ];
}
