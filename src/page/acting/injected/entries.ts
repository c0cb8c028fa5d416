import { matches } from '../../injected/members.ts';
import { isSameRecord, recordText } from '../../reading/injected/records.ts';
import type { ChangedEntry, Intent, Review } from '../act-script.ts';
import { amountsIn, keepsMeaning } from '../same-value.ts';
import { isShown } from './click-point.ts';
import { field, focused, submittedBy, TEXT_INPUT } from './fields.ts';
import { boxOf } from './still.ts';
import { misreadAmount, noteSurroundings, showsBeside, watchChoice, wrapperOf } from './surroundings.ts';
import { formIndexOf, labelsOf, lineage, ownerFormOf } from './tree.ts';

// The values that steps have entered in this document, and that have not been sent yet.

interface Entry {
  element: Element;
  description: string;
  wanted: string;
  /** What the field read once it had the value. */
  accepted: string;
  key: string;
  record: string[];
  box: string;
  wrapper: Element;
  /** The field has given way to this text, which is another amount. `element` is then what shows it. */
  misread?: string;
  /** The last input was aimed at this field, so a change is meant. */
  isAimedAt: boolean;
  /** It has changed with no such excuse, and stops what would send it. */
  isWrong: boolean;
}

const LEVELS_AROUND = 3;
const FINDS_CHOICES = '[role=combobox], [aria-autocomplete], [list], [aria-haspopup]';
/** Should nobody come to disarm it, a person must still be able to send the form. */
const LONGEST_ARMED_MS = 20_000;

const entries = new Set<Entry>();
let edited: Element | undefined;
let focusedAtPress: Element | null = null;
/** Whether the last input was a click that picked something. */
let wasChoice: (() => boolean) | undefined;
/** The form or dialog that got the last input. */
let lastPart: Element | null = null;
let hasSubmitted = false;
let submitGuard = new AbortController();
let heldBack: ChangedEntry | undefined;

for (const type of ['beforeinput', 'input', 'keydown', 'pointerdown', 'focusout', 'submit'])
  addEventListener(type, notice, { capture: true, passive: true });

function notice(event: Event): void {
  const [target] = event.composedPath();
  if (!event.isTrusted || !(target instanceof Element)) return;
  if (event.type === 'beforeinput' && edited !== target) noteSurroundings(target);
  if (event.type === 'input') edited = matches(target, '[type=checkbox], [type=radio]') ? undefined : target;
  if (event.type === 'submit') hasSubmitted = true;
  if (event.type === 'keydown') wasChoice = undefined;
  if (event.type !== 'focusout') lastPart = partOf(target);
  if (event.type === 'pointerdown') {
    focusedAtPress = focused();
    wasChoice = entries.size > 0 ? watchChoice(target) : undefined;
  }
  if (event.type === 'focusout') edited = undefined;
  if (event.type === 'focusout' || (event instanceof KeyboardEvent && /^(Tab|Shift)$/.test(event.key))) return;
  const isEnter = (event as KeyboardEvent).key === 'Enter' || (event as InputEvent).inputType === 'insertLineBreak';
  for (const entry of entries) {
    // Enter may take a suggestion for a name. An amount it only commits, as leaving the field does.
    if (isEnter && isAmount(entry)) continue;
    const isInside = event.composedPath().includes(entry.element);
    // A click into a text field changes nothing, but one on its own button, such as + or ×, does.
    entry.isAimedAt ||=
      event.type === 'pointerdown'
        ? isInside
          ? !matches(entry.element, TEXT_INPUT)
          : isOwnButton(target, entry.element)
        : isInside;
  }
}

/** The field that has been typed in, and not left yet. */
export function editedField(): Element | undefined {
  return edited?.isConnected ? edited : undefined;
}

/** Whether it shows a field's value in the field's place, so that a click on it is a way back into the field. */
export function standsForField(element: Element): boolean {
  return [...entries].some((entry) => entry.misread !== undefined && entry.element === element);
}

/** A button without words, in a wrapper with this field alone. */
function isOwnButton(target: Element, input: Element): boolean {
  const button = target.closest('button:not([aria-checked]), [role=button]');
  const words = (button ?? target).textContent.trim();
  const field = target.closest('label, select, input:not([type=button]), [aria-checked]');
  const isField = !button && field && !field.contains(input);
  return !isField && /^(\P{L}{0,2}|max|min|all)$/iu.test(words) && wrapperOf(input).contains(target);
}

function partOf(element: Element): Element | null {
  return ownerFormOf(element) ?? element.closest('form, dialog, [role=dialog]');
}

function isAmount({ element, wanted }: Entry): boolean {
  return amountsIn(wanted).length > 0 && !matches(element, FINDS_CHOICES);
}

/** Null takes what the field reads for what is wanted. */
export function noteEntry(element: Element, wanted: string | null, description: string): void {
  for (const entry of entries) if (entry.element === element) entries.delete(entry);
  if (field(element).isSecret) return;
  const accepted = read(element);
  const place = { key: keyOf(element), record: recordText(element), box: boxOf(element), wrapper: wrapperOf(element) };
  entries.add({
    element,
    description,
    wanted: wanted ?? accepted,
    accepted,
    ...place,
    isAimedAt: false,
    isWrong: false,
  });
}

/** Whatever the field reads now is right. */
export function acceptEntry(element: Element): void {
  for (const entry of entries) if (entry.element === element) accept(entry);
}

/** Reads all entries again. `last` is the input since the last review, which may explain a change. */
export function review(last: Intent | null, isMidClick: boolean, sentTexts: string[]): Review {
  // A search form, or a dialog that picks a payee, does not send the form beside it, unless its request shows that.
  const isInReach = ({ element }: Entry): boolean =>
    !lastPart || lineage(element).includes(lastPart) || partOf(element) === lastPart || !element.isConnected;
  const reachesAll = [...entries].some((entry) => !isInReach(entry) && sentTexts.includes(entry.wanted));
  if (last === 'send' || (last === 'press' && hasSubmitted))
    for (const entry of entries) if (reachesAll || isInReach(entry)) entries.delete(entry);
  hasSubmitted = false;
  const before = entries.size;
  for (const entry of entries) if (!follow(entry)) entries.delete(entry);
  const changed = [...entries].filter((entry) => !entry.isWrong && hasChanged(entry));
  const isEmptied = ({ element }: Entry): boolean => /^[^\p{L}1-9]*$/u.test(read(element));
  // After a button, an empty or missing field means that the page has taken the form, unless the button was a choice.
  const wasSent =
    (last === 'press' || last === 'send') && (entries.size < before || changed.some(isEmptied)) && !wasChoice?.();
  for (const entry of entries) {
    // While the button is down, it is the blur that has changed the field, whatever the click is meant to do to it.
    const isMeant = entry.isAimedAt && !(isMidClick && entry.element === focusedAtPress);
    const isExplained = isMeant || (!entry.isWrong && explains(last, entry));
    if (wasSent && !entry.isWrong) entries.delete(entry);
    else if (hasChanged(entry) && isExplained) accept(entry);
    entry.isWrong = hasChanged(entry);
    entry.isAimedAt &&= isMidClick && !entry.isWrong;
  }
  const wrong = [...entries].filter(({ isWrong }) => isWrong).map((entry) => report(entry, changed.includes(entry)));
  return { count: entries.size, isEditing: editedField() !== undefined, wrong };
}

/** Enter fires a field's `change` and its form's `submit` in one go. This holds the second back if the first did harm. */
export function guardSubmit(): void {
  unguardSubmit();
  submitGuard = new AbortController();
  const signal = AbortSignal.any([submitGuard.signal, AbortSignal.timeout(LONGEST_ARMED_MS)]);
  const watch = (event: Event): void => {
    if (!event.isTrusted || !(event.target instanceof Element)) return;
    const form = formIndexOf(event.target);
    const entry = [...entries].find((each) => formIndexOf(each.element) === form && hasChanged(each));
    if (!entry) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    Object.assign(entry, { isWrong: true, isAimedAt: false });
    heldBack = report(entry, true);
  };
  for (const root of new Set([window, ...[...entries].map(({ element }) => element.getRootNode())]))
    for (const type of ['click', 'submit']) root.addEventListener(type, watch, { capture: true, signal });
}

/** Gives the entry for which the submit was held back. */
export function unguardSubmit(): ChangedEntry | undefined {
  const entry = heldBack;
  submitGuard.abort();
  heldBack = undefined;
  return entry;
}

/** Whether the field was only a way in for the keys: the page shows them beside it, or has an editor or a grid behind it. */
export function wasTaken(element: Element, text: string): boolean {
  return showsBeside(element, text) || isOutOfSight(element);
}

function isOutOfSight(element: Element): boolean {
  const { width, height, right, bottom } = element.getBoundingClientRect();
  const isOff = right + scrollX <= 0 || bottom + scrollY <= 0;
  return isOff || !isShown(element) || !element.checkVisibility({ opacityProperty: true }) || width * height < 50;
}

function explains(last: Intent | null, entry: Entry): boolean {
  const { element } = entry;
  // One box ticks or unticks others.
  if (field(element).checked !== null) return last !== null && last !== 'type' && last !== 'choose';
  // A choice replaces the text that was typed to find it, but no amount.
  return last === 'leave' || (last === 'choose' && element === focusedAtPress && !isAmount(entry));
}

function accept(entry: Entry): void {
  entry.wanted = read(entry.element);
  entry.accepted = entry.wanted;
  entry.isWrong = false;
  if (!entry.wanted) entries.delete(entry);
}

function hasChanged({ element, wanted, accepted }: Entry): boolean {
  const now = read(element);
  if (now === accepted) return false;
  const { kind, checked } = field(element);
  if (kind === 'select' || kind === 'stepped' || kind === 'slider' || checked !== null) return true;
  return !keepsMeaning(wanted, now) && !(now.trim() === '' && showsBeside(element, wanted));
}

/** Goes on with the field that was drawn in its place. False if the entry's field is no more. */
function follow(entry: Entry): boolean {
  const mayBeMisread = entry.misread === undefined && isAmount(entry) && isOutOfSight(entry.element);
  const shown = mayBeMisread && misreadAmount(entry.wrapper, entry.wanted);
  if (shown) Object.assign(entry, { element: shown, misread: read(shown) });
  if (entry.misread !== undefined) return !isOutOfSight(entry.element) && read(entry.element) === entry.misread;
  if (!entry.element.isConnected) {
    const [only, other] = [...document.querySelectorAll(entry.element.localName)].filter(
      (element) => keyOf(element) === entry.key && isSameRecord(entry.record, recordText(element), element),
    );
    if (!only || other) return false;
    entry.element = only;
  }
  const { element } = entry;
  if (entry.key !== keyOf(element) || !isSameRecord(entry.record, recordText(element), element)) return false;
  if (!matches(element, TEXT_INPUT) || !hasChanged(entry)) return true;
  if (matches(element, ':disabled')) return false;
  // A grid has one editor for all its cells, which it hides or moves on.
  return !isOutOfSight(element) && !(element === focused() && boxOf(element) !== entry.box && isPlaced(element));
}

function isPlaced(element: Element): boolean {
  return lineage(element)
    .slice(0, LEVELS_AROUND)
    .some((link) => getComputedStyle(link).position === 'absolute');
}

/** Generated ids change when a field is drawn anew, so an id counts only where nothing else names the field. */
function keyOf(element: Element): string {
  const label = element.ariaLabel ?? labelsOf(element)[0]?.firstChild?.textContent;
  const name = element.getAttribute('name') || label || element.id || element.getAttribute('placeholder');
  return [location.pathname, element.getAttribute('type'), name, matches(element, '[type=radio]') && label].join('\n');
}

function read(element: Element): string {
  const { label, checked } = field(element);
  return checked === null ? label : checked === true ? 'checked' : 'unchecked';
}

function report({ element, description, wanted }: Entry, isNew: boolean): ChangedEntry {
  const submits = submittedBy(element);
  return { isNew, description, wanted, shown: read(element), form: formIndexOf(element), submits };
}
