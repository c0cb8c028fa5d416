import { diffArrays } from 'diff';
import { QUOTED } from './notation.ts';
import type { OutlineLine } from './outline.ts';

export interface Change {
  /** Added, removed, or the same element in another state. */
  sign: '+' | '-' | '~';
  line: OutlineLine;
  /** Where it belongs among the lines of the later tree. */
  position: number;
  /** How many lines went with a removed one. */
  inside: number;
}

/** Aligning takes the square of this. Beyond it, lines that moved count as new. */
const MOST_MOVES = 400;
const OWN_REF = new RegExp(String.raw`^ *[a-z]+(?: ${QUOTED})? (e\d+)\b`);
const FOCUS = new RegExp(String.raw`(${QUOTED})| \[focused\]|, focused(?=[,\]])|(?<=\[)focused, `, 'g');

export function changesBetween(before: OutlineLine[], after: OutlineLine[]): Change[] {
  const kept = align(before, after);
  const stayed = new Set(kept.values());
  const removed = before.filter((line) => !kept.has(line));
  const removedByRef = new Map(removed.map((line) => [refOf(line), line]));
  const changes: Change[] = [];
  const changed = new Set<OutlineLine>();

  for (const line of after.filter((each) => !stayed.has(each))) {
    const earlier = refOf(line) ? removedByRef.get(refOf(line)) : undefined;
    if (earlier) changed.add(earlier);
    changes.push({ sign: earlier ? '~' : '+', line, position: line.index, inside: 0 });
  }

  const present = new Set(after.map(keyOf));
  const removals = new Map<OutlineLine | undefined, Change>();
  let position = -1;
  for (const line of before) {
    const later = kept.get(line);
    position = later?.index ?? position;
    if (later && hasFocus(later) && !hasFocus(line)) changes.push({ sign: '~', line: later, position, inside: 0 });
    const moved = /\be\d+\b/.test(line.text) && present.has(keyOf(line));
    if (later || changed.has(line) || moved) continue;
    const outer = removals.get(line.parent);
    const removal = outer ?? { sign: '-', line, position: position + 0.5, inside: 0 };
    removals.set(line, removal);
    if (outer) outer.inside++;
    else changes.push(removal);
  }
  return changes;
}

/** Pairs the lines that both trees have in the same order. */
function align(before: OutlineLine[], after: OutlineLine[]): Map<OutlineLine, OutlineLine> {
  // Without the lines that only one side has, few edits are left even if a whole table was replaced.
  const alsoIn = (lines: OutlineLine[], others: OutlineLine[]): OutlineLine[] => {
    const keys = new Set(others.map(keyOf));
    return lines.filter((line) => keys.has(keyOf(line)));
  };
  const pairs = new Map<OutlineLine, OutlineLine>();
  const pair = (earlier?: OutlineLine, later?: OutlineLine): boolean => {
    if (!earlier || !later || pairs.has(earlier) || keyOf(earlier) !== keyOf(later)) return false;
    pairs.set(earlier, later);
    return true;
  };

  let head = 0;
  while (pair(before[head], after[head])) head++;
  let tail = 0;
  while (head + tail < after.length && pair(before.at(-1 - tail), after.at(-1 - tail))) tail++;
  const [earlier, later] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const [left, right] = [alsoIn(earlier, later), alsoIn(later, earlier)];

  let [l, r] = [0, 0];
  for (const part of diffArrays(left.map(keyOf), right.map(keyOf), { maxEditLength: MOST_MOVES }) ?? []) {
    if (part.removed) l += part.count;
    else if (part.added) r += part.count;
    else for (let step = 0; step < part.count; step++) pair(left[l++], right[r++]);
  }
  return pairs;
}

/** That an element lost the focus is no news. */
function keyOf({ text }: OutlineLine): string {
  return (text.includes('focused') ? text.replace(FOCUS, (_, quoted) => quoted ?? '') : text).trimStart();
}

function hasFocus(line: OutlineLine): boolean {
  return keyOf(line) !== line.text.trimStart();
}

function refOf({ text }: OutlineLine): string | undefined {
  return OWN_REF.exec(text)?.[1];
}
