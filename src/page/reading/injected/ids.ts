import { FRAME_MARK, REF_MARK } from '../notation.ts';
import type { Id } from '../reading-script.ts';
import { noteIfPassword } from './fields.ts';
import { isSameRecord, recordText } from './records.ts';

const ids = new WeakMap<Element, Id>();
const entries = new Map<Id, { element: WeakRef<Element>; record: string[] }>();
const collected = new FinalizationRegistry((id: Id) => entries.delete(id));
const frameIds = new WeakMap<Element, string>();
/** A call that races a navigation can land in the next document, where its ids must mean nothing. */
let lastId = Math.floor(Math.random() * 2 ** 20) * 2 ** 30;

/** The same for as long as the element lives and stands for the same data. */
export function idOf(element: Element): Id {
  const record = recordText(element);
  const known = ids.get(element) ?? 0;
  const entry = entries.get(known);
  if (entry && isSameRecord(entry.record, record)) {
    if (entry.record.length === 0) entry.record = record;
    return known;
  }
  if (entry) entry.record = [];
  ids.set(element, ++lastId);
  entries.set(lastId, { element: new WeakRef(element), record });
  collected.register(element, lastId);
  noteIfPassword(element);
  return lastId;
}

export function elementOf(id: Id): Element | undefined {
  const element = entries.get(id)?.element.deref();
  return element?.isConnected && element.ownerDocument === document ? element : undefined;
}

export function refMark(element: Element): string {
  return REF_MARK + idOf(element) + REF_MARK;
}

export function noteFrame(iframe: Element, frameId: string): void {
  frameIds.set(iframe, frameId);
}

export function frameIdOf(element: Element): string | undefined {
  return frameIds.get(element);
}

export function frameMark(element: Element): string | undefined {
  const frameId = frameIds.get(element);
  return frameId && FRAME_MARK + frameId + FRAME_MARK;
}
