import { ignore } from '../../base/errors.ts';
import type { Frame } from '../frames.ts';
import type { Request } from '../request.ts';
import type { Traffic } from '../traffic.ts';
import type { PageWork } from '../work/work.ts';
import { type Handle, lostItsDocument } from '../world.ts';
import { ACT } from './act.ts';
import type { ChangedEntry, Field, Intent } from './act-script.ts';
import { carriesEntry, carriesText } from './sent-values.ts';

export interface TabReview {
  /** The frame in which a field has been typed in, and not left yet. */
  editing?: Frame;
  wrong: (ChangedEntry & { frame: Frame })[];
}

interface EnteredField {
  frame: Frame;
  handle: Handle;
  description: string;
  /** As it was before the input. */
  field: Field;
}

/** The values that were entered in a tab and are yet to be sent. Each frame keeps its own; this asks them all. */
export class Entries {
  /** False while no frame has anything to tell. */
  mayExist = false;
  /** The field that was edited last had the focus beforehand, as an inline editor has. */
  openedFocused = false;
  /** The texts among them. */
  #texts: string[] = [];
  /** What the last review found changed, and when. */
  #wrong: { entries: TabReview['wrong']; at: number } = { entries: [], at: 0 };
  #last: { intent: Intent; at: number } | undefined;

  constructor(
    private readonly work: PageWork,
    private readonly traffic: Traffic,
  ) {}

  /** Nothing waits for it: the frame gets it before any later call. */
  note(control: EnteredField, wanted: string | null): void {
    this.mayExist = true;
    if (wanted) this.#texts.push(wanted);
    // Fields may share a description, as in the lines of an invoice.
    this.#wrong.entries = this.#wrong.entries.filter(
      ({ frame, description, shown }) =>
        frame !== control.frame || description !== control.description || shown !== control.field.label,
    );
    control.frame.world.call(ACT, 'noteEntry', control.handle, wanted, control.description).catch(ignore);
  }

  /** What the input that was sent at that time may have done to them. */
  expect(intent: Intent | undefined, at = performance.now()): void {
    this.#last = intent && { intent, at };
  }

  /** Takes the focus from a field that has been typed in. False if there is none. */
  async leaveField(): Promise<boolean> {
    const { editing } = await this.review();
    await editing?.world.call(ACT, 'leaveEditedField');
    return editing !== undefined;
  }

  /** Reads them all again. `isMidClick`: the input that is under way is yet to have its effect. */
  async review(isMidClick = false): Promise<TabReview> {
    const last = this.#last;
    this.#last = undefined;
    if (!this.mayExist) return { wrong: [] };
    const sent = last?.intent === 'press' || last?.intent === 'send' ? this.#sentSince(last.at) : undefined;
    const intent = sent ? 'send' : (last?.intent ?? null);
    const asked = this.work.frames.map(async (frame) => [
      { frame, ...(await frame.world.call(ACT, 'review', intent, isMidClick, sent ?? [])) },
    ]);
    const reviews = (await Promise.all(asked.map((each) => each.catch(unlessLost)))).flat();
    this.mayExist = reviews.some(({ count, isEditing }) => count > 0 || isEditing);
    if (reviews.every(({ count }) => count === 0)) this.#texts = [];
    const wrong = reviews.flatMap(({ frame, wrong }) => wrong.map((entry) => ({ ...entry, frame })));
    this.#wrong = { entries: wrong, at: performance.now() };
    return { editing: reviews.find(({ isEditing }) => isEditing)?.frame, wrong };
  }

  /** The values that were known to have changed, and that a request since then has carried all the same. */
  sentWrong(since: number): ChangedEntry[] {
    const { entries, at } = this.#wrong;
    const requests = this.traffic.recent.filter(({ startedAt }) => startedAt >= Math.max(at, since));
    // A form may also be sent in the address of its frame's next page.
    const maySend = (request: Request, { id }: Frame): boolean =>
      isWrite(request) || (request.type === 'Document' && request.sent.frameId === id);
    return entries.filter((entry) => requests.some((each) => maySend(each, entry.frame) && carriesEntry(each, entry)));
  }

  hasWrittenSince(time: number): boolean {
    return this.#writesSince(time).length > 0;
  }

  #writesSince(time: number): Request[] {
    return this.traffic.recent.filter((request) => request.startedAt >= time && isWrite(request));
  }

  /** The texts that writes since then have carried. Undefined if they carried none, as a look-up or analytics do. */
  #sentSince(time: number): string[] | undefined {
    const writes = this.#writesSince(time);
    const sent = this.#texts.filter((text) => writes.some((write) => carriesText(write, text)));
    return sent.length > 0 || (writes.length > 0 && this.#texts.length === 0) ? sent : undefined;
  }
}

export function isWrite({ method, type = 'Other' }: Request): boolean {
  return ['Document', 'XHR', 'Fetch'].includes(type) && !['GET', 'HEAD', 'OPTIONS'].includes(method);
}

function unlessLost(error: unknown): [] {
  if (lostItsDocument(error)) return [];
  throw error;
}
