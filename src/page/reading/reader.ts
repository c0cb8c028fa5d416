import { CometError, hasCode, ignore } from '../../base/errors.ts';
import type { Frame } from '../frames.ts';
import type { Page } from '../page.ts';
import { type Handle, lostItsDocument } from '../world.ts';
import { type PageDocument, pageChanged, type RefCounter } from './document.ts';
import { Documents } from './documents.ts';
import { byDocument, Finder, type Located, type Match } from './finder.ts';
import { FRAME_MARK, HEARD_MARK } from './notation.ts';
import {
  Exposure,
  type Extracted,
  type Format,
  type GatherProgress,
  type Id,
  type Names,
  READING,
  type SelectorCandidates,
} from './reading-script.ts';

import { hearsScrolling } from './reveal.ts';
import { namesIn, parseTarget } from './target.ts';

export type { Extracted, Format, RefCounter };

export interface PageElement {
  frame: Frame;
  handle: Handle;
  /** As the tree prints it: `button "Save"`. */
  description: string;
  /** Of an element that a target has found. */
  id?: Id;
}

/** What is fetched together with an element. */
export interface Extras {
  naming?: keyof Names;
  withWitness?: boolean;
}

export interface Taken {
  element: PageElement;
  names: Names;
  witness?: Handle;
}

export interface ReadOptions {
  /** `seen` is the text that a person can see: not what is faded out, clipped or off the screen. */
  format: Format | 'seen';
  within?: PageElement;
  /** Whether links show where they lead. By default only in Markdown. */
  links?: boolean;
}

/** Scrolls on, and tells how far it has come. With `hasWaited`, nothing more is taken to be on its way. */
export type Gathering = (hasWaited: boolean) => Promise<GatherProgress>;

/** `findAll` gives no more. */
export const MOST_ELEMENTS = 100;
const MARKED_FRAME = new RegExp(`(^[ >]*)?${FRAME_MARK}(\\w+)${FRAME_MARK}`, 'gm');
const HEARD_NUMBER = new RegExp(String.raw`${HEARD_MARK}(\d+)${HEARD_MARK}`, 'g');
const IF_HEARD = new RegExp(String.raw`((?:^ *)?)${HEARD_MARK}\d+${HEARD_MARK}([^\]]*\]\n*)`, 'gm');
const SILENT_FRAME = '(this frame does not answer)';
const ANY_TABLE = 'table:not([role=none], [role=presentation]), [role=table], [role=grid], [role=treegrid]';

/** Reads one tab, and finds elements in it. */
export class Reader {
  readonly #documents: Documents;
  readonly #finder: Finder;

  constructor(page: Page, refs: RefCounter) {
    this.#documents = new Documents(page.frames, page.traffic, refs);
    this.#finder = new Finder(this.#documents);
  }

  read({ format, within, links = format === 'markdown' }: ReadOptions): Promise<string> {
    return despiteNavigation(async () => {
      const [document, marked] = await this.#documents.informed(format === 'tree', async () => {
        const document = within ? this.#documents.of(within.frame) : this.#documents.main;
        return [document, await readMarked(document, format, links, within?.handle)] as const;
      });
      return this.#withFrames(await unmarked(document, marked), format, links);
    });
  }

  title(): Promise<string> {
    return despiteNavigation(() => this.#documents.main.call('title'));
  }

  /** One look, without waiting. A hidden element is returned only if no visible one matches. */
  async find(target: string): Promise<PageElement | undefined> {
    return (await this.take(target))?.element;
  }

  /** Like `find`, with extras. For a ref all of it takes one round trip, since the page gets its calls in order. */
  take(target: string, extras: Extras = {}): Promise<Taken | undefined> {
    return despiteNavigation(async () => {
      const foreseen = this.#finder.foresee(target);
      const matching = this.#finder.matches(target);
      const early = foreseen && this.#fetch(foreseen, target, extras);
      early?.catch(ignore);
      const matches = await matching.catch((error) => {
        early?.then(release, ignore);
        throw error;
      });
      if (matches.length > 1) throw await this.#finder.ambiguous(target, matches);
      return early ?? (matches[0] && this.#fetch(matches[0], target, extras));
    });
  }

  /** Here a stale ref matches nothing, so that one can wait for its element to go. */
  findAll(target: string): Promise<PageElement[]> {
    return despiteNavigation(async () => {
      const matches = await this.#finder.matches(target).catch((error) => {
        if (hasCode(error, 'STALE_REF')) return [];
        throw error;
      });
      return Promise.all(
        matches.slice(0, MOST_ELEMENTS).map(async (match) => (await this.#fetch(match, target)).element),
      );
    });
  }

  notFound(target: string): Promise<CometError> {
    return despiteNavigation(() => this.#finder.notFound(target)).catch((error) => {
      if (hasCode(error, 'STALE_REF')) return error;
      throw error;
    });
  }

  describe(frame: Frame, handle: Handle): Promise<string> {
    return this.#documents.of(frame).call('describe', handle);
  }

  isSeen({ frame, handle }: PageElement): Promise<boolean> {
    return this.#documents.of(frame).call('isSeen', handle);
  }

  /** A `Witness` in the page, for an element that `take` has not given one. */
  async witness({ frame, handle, id }: PageElement): Promise<Handle> {
    return (await frame.world.handle(READING, 'witness', handle, id ?? null, [])) as Handle;
  }

  selectorCandidates({ frame, handle }: PageElement, byText: boolean): Promise<SelectorCandidates> {
    return this.#documents.of(frame).call('selectorCandidates', handle, byText);
  }

  fieldName({ frame, handle }: PageElement): Promise<string> {
    return this.#documents.of(frame).call('fieldName', handle);
  }

  /** Without a target, the page's only table. */
  extract(target: string | undefined): Promise<Extracted> {
    return despiteNavigation(() => this.#extractWith(target, extractFrom));
  }

  /** Like `extract`, with the rows that only scrolling brings. `drive` takes each gathering to its end. */
  gather(target: string | undefined, drive: (gathering: Gathering) => Promise<void>): Promise<Extracted> {
    const last = target ? parseTarget(target).at(-1) : undefined;
    const search = last && last.by !== 'ref' && last.by !== 'nth' ? last : null;
    return this.#extractWith(target, async (document, ids) => {
      const gathering = (await document.world.handle(READING, 'gather', ids, search)) as Handle;
      try {
        await drive((hasWaited) => document.call('gatherMore', gathering, hasWaited));
        return await document.call('gathered', gathering);
      } finally {
        await document.call('restoreScrolling', gathering).catch(ignore);
        gathering.release();
      }
    });
  }

  async #fetch({ document, id }: Located, target: string, { naming, withWitness }: Extras = {}): Promise<Taken> {
    const [witness, handle, { description, ...names }] = await Promise.all([
      withWitness ? document.world.handle(READING, 'witnessOf', id, namesIn(target)) : undefined,
      document.handleOf(id),
      document.call('about', id, naming ?? null, this.#documents.all.length === 1),
    ]);
    // These are separate calls, and the element may have left the page between them.
    if (naming && !names[naming]) throw pageChanged();
    return { element: { frame: document.frame, handle, description, id }, names, witness };
  }

  async #extractWith(target: string | undefined, take: typeof extractFrom): Promise<Extracted> {
    const shown = async (each: string): Promise<Match[]> =>
      (await this.#finder.matches(each)).filter((match) => match.exposure > Exposure.Hidden);
    let matches = await shown(target ?? ANY_TABLE);
    if (!target && matches.length === 0) matches = await shown('table');
    if (matches.length === 0) throw await this.#nothingToExtract(target);
    if (!target && matches.length > 1) throw await this.#finder.ambiguous('table', matches);

    const sheets = await Promise.all([...byDocument(matches)].map(([document, ids]) => take(document, ids)));
    const [first] = sheets;
    if (first && sheets.every((sheet) => sheet?.columns.join() === first.columns.join())) {
      return { ...(sheets.find((sheet) => sheet?.part) ?? first), rows: sheets.flatMap((sheet) => sheet?.rows ?? []) };
    }
    if (matches.length > 1) throw await this.#finder.ambiguous(target ?? 'table', matches);
    const declared = await shown(`${target} >> ${ANY_TABLE}`);
    throw await this.#finder.ambiguous(
      `${target} >> table`,
      declared.length > 0 ? declared : await shown(`${target} >> table`),
    );
  }

  /** Draws the refs over their elements, for a screenshot. Returns the function that erases them. */
  async markRefs(): Promise<() => Promise<void>> {
    const everywhere = async (work: (document: PageDocument) => Promise<void>): Promise<void> => {
      await Promise.all(this.#documents.all.map(({ frame }) => this.#documents.inFrame(frame.id, work).catch(ignore)));
    };
    await this.#documents.prepare(true);
    await everywhere(async (document) => {
      await document.call('drawLabels', document.labelsIn(await document.call('read', 'tree', false)));
    });
    return () => everywhere((document) => document.call('eraseLabels'));
  }

  async #withFrames(text: string, format: ReadOptions['format'], links: boolean): Promise<string> {
    if (!text.includes(FRAME_MARK)) return text;
    const reads = [...text.matchAll(MARKED_FRAME)].map(async ([, , frameId = '']) => {
      const inner = await this.#documents.inFrame(frameId, async (document) =>
        unmarked(document, await readMarked(document, format, links)),
      );
      return inner === undefined ? SILENT_FRAME : this.#withFrames(inner, format, links);
    });
    const frames = await Promise.all(reads);
    return text
      .replace(MARKED_FRAME, (_, indent = '') => frames.shift()?.replace(/^(?=.)/gm, indent) || FRAME_MARK)
      .replace(new RegExp(`\n*${FRAME_MARK}`, 'g'), '');
  }

  async #nothingToExtract(target: string | undefined): Promise<CometError> {
    if (!target) {
      return new CometError('TARGET_NOT_FOUND', 'The page shows no table. Name a list or its items as the target.');
    }
    const hidden = (await this.#finder.matches(target)).length > 0;
    return hidden ? new CometError('TARGET_NOT_FOUND', `All that matches ${target} is hidden.`) : this.notFound(target);
  }
}

function readMarked(
  document: PageDocument,
  format: ReadOptions['format'],
  links: boolean,
  within?: Handle,
): Promise<string> {
  const isPlainTree = format === 'tree' && !links && !within;
  return isPlainTree ? document.tree() : document.call('read', format, links, within);
}

/** With refs, and without the remarks on lists whose scrolling nobody hears. The marks of frames stay. */
async function unmarked(document: PageDocument, marked: string): Promise<string> {
  const text = document.withRefs(marked);
  if (!text.includes(HEARD_MARK)) return text;
  const heard = await Promise.all(
    [...text.matchAll(HEARD_NUMBER)].map(([, number]) => hearsScrolling(document, Number(number))),
  );
  return text.replace(IF_HEARD, (_, before, line) => (heard.shift() ? before + line : ''));
}

async function extractFrom(document: PageDocument, ids: Id[]): Promise<Extracted | null> {
  const extracted = await document.call('extract', ids);
  if (extracted?.part?.ifHeard === undefined) return extracted;
  const {
    part: { ifHeard, ...part },
    ...whole
  } = extracted;
  return (await hearsScrolling(document, ifHeard as number)) ? { ...whole, part } : whole;
}

function release({ element, witness }: Taken): void {
  element.handle.release();
  witness?.release();
}

/** Reading changes nothing, so it can start over in the next document. */
async function despiteNavigation<T>(work: () => Promise<T>, triesLeft = 3): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (triesLeft > 1 && lostItsDocument(error)) return despiteNavigation(work, triesLeft - 1);
    throw error;
  }
}
