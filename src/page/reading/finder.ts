import { CometError, hasCode } from '../../base/errors.ts';
import type { PageDocument } from './document.ts';
import type { Documents } from './documents.ts';
import {
  asWhole,
  bestExposed,
  Exposure,
  type Findings,
  type Hit,
  type Id,
  type Scope,
  type Search,
} from './reading-script.ts';
import { invalidTarget, parseTarget, type TargetPart } from './target.ts';

export interface Located {
  document: PageDocument;
  id: Id;
}

export interface Match extends Hit, Located {}

/** Where a part finds nothing, it is `failed`, with the matches that it looked `within`. */
type Followed = { matches: Match[]; failed?: TargetPart; within?: Match[] };
type Look<T> = (document: PageDocument, scope: Scope) => Promise<Findings<T>>;
/** Something found, with its document and how well the frames around that are exposed. */
type Placed<T> = { item: T; document: PageDocument; exposure: number };

const MOST_LISTED = 10;
const MOST_SUGGESTED = 5;
const WHY_STALE = {
  gone: 'its element is no longer on the page',
  recycled: 'its row or item now shows other data',
  different: 'its element does not have that role and name',
  unknown: 'it is from another tab, or from before the page was loaded',
};

/** Resolves targets, through all frames of a tab. */
export class Finder {
  constructor(private readonly documents: Documents) {}

  /** The matches that are best exposed. */
  async matches(target: string): Promise<Match[]> {
    return bestExposed((await this.#follow(target)).matches);
  }

  /** What a target that is only a ref will match, unless it turns out to be stale. This asks nothing of the page. */
  foresee(target: string): Located | undefined {
    const [part, next] = parseTarget(target);
    return part?.by === 'ref' && !next ? this.#locate(part.ref) : undefined;
  }

  async ambiguous(target: string, matches: Match[]): Promise<CometError> {
    const listed = [...byDocument(matches.slice(0, MOST_LISTED))].map(async ([document, ids]) => {
      const where = document.frame.parent ? ' (in a frame)' : '';
      return (await document.call('tellApart', ids)).map((line) => `  ${document.withRefs(line)}${where}`);
    });
    const lines = (await Promise.all(listed)).flat();
    if (matches.length > MOST_LISTED) lines.push(`  and ${matches.length - MOST_LISTED} more`);
    const remedy = 'Use one of these refs, or narrow the target with >> (row ~"Acme" >> button, or >> nth=0).';
    return new CometError(
      'TARGET_AMBIGUOUS',
      [`${matches.length} elements match ${target}:`, ...lines, remedy].join('\n'),
    );
  }

  async notFound(target: string): Promise<CometError> {
    const { failed, within } = await this.#follow(target);
    const lines = [`Nothing matches ${target}.`];
    if (failed?.by === 'nth') {
      const why =
        failed.of === undefined ? '; the first is nth=0' : `, not ${failed.of}, so the place may be another's`;
      lines.push(`What comes before nth= matches ${within?.length}${why}.`);
    } else if (failed && failed.by !== 'ref') {
      const found = await this.#explore(within, (document, scope) => document.call('suggest', failed, scope));
      const nearest = found.sort((a, b) => b.item.likeness - a.item.likeness).slice(0, MOST_SUGGESTED);
      if (nearest.length > 0) lines.push('The nearest are:');
      lines.push(...nearest.map(({ document, item }) => `  ${document.withRefs(item.line)}`));
    }
    if (await this.documents.main.call('hasVirtualList'))
      lines.push('A list draws only the rows in view. A scroll step with this target alone seeks it there.');
    if (this.documents.someAreStalled) lines.push('A frame does not answer, and was not searched.');
    if (lines.length === 1) lines.push('Read the page to see what is there.');
    return new CometError('TARGET_NOT_FOUND', lines.join('\n'));
  }

  async #follow(target: string): Promise<Followed> {
    const parts = parseTarget(target);
    const follow = (): Promise<Followed> => this.#followParts(parts, target);
    if (parts.every(({ by }) => by === 'ref')) return follow();
    const needsListeners = parts.some((part) => 'role' in part && part.role === 'clickable');
    return this.documents.informed(needsListeners, follow);
  }

  async #followParts(parts: TargetPart[], target: string): Promise<Followed> {
    let within: Match[] | undefined;
    for (const part of parts) {
      const matches = await this.#take(part, within, target);
      if (matches.length === 0) return { matches, failed: part, within: within && bestExposed(within) };
      within = matches;
    }
    return { matches: within ?? [] };
  }

  async #take(part: TargetPart, within: Match[] | undefined, target: string): Promise<Match[]> {
    if (part.by === 'ref') return [await this.#revisit(part)];
    if (part.by !== 'nth') {
      const whole = asWhole(part);
      const exact = whole ? await this.#search(whole, within, target) : [];
      return exact.some(({ exposure }) => exposure === Exposure.Shown) ? exact : this.#search(part, within, target);
    }
    const all = bestExposed(within ?? []);
    const match = all.at(part.index);
    return match && (part.of ?? all.length) === all.length ? [match] : [];
  }

  async #revisit(part: Extract<TargetPart, { by: 'ref' }>): Promise<Match> {
    const stale = (why: keyof typeof WHY_STALE): CometError =>
      new CometError(
        'STALE_REF',
        `The ref e${part.ref} is stale: ${WHY_STALE[why]}. Read the page again for new refs.`,
      );
    const known = this.#locate(part.ref);
    if (!known) throw stale('unknown');
    const hit = await known.document.call('revisit', known.id, part);
    if (typeof hit === 'string') throw stale(hit);
    return { ...known, ...hit };
  }

  #locate(ref: number): Located | undefined {
    for (const document of this.documents.all) {
      const id = document.idOf(ref);
      if (id !== undefined) return { document, id };
    }
    return undefined;
  }

  async #search(part: Search, within: Match[] | undefined, target: string): Promise<Match[]> {
    try {
      const found = await this.#explore(within, (document, scope) => document.call('search', part, scope));
      return found.map(({ item, document, exposure }) => ({
        id: item.id,
        exposure: Math.min(item.exposure, exposure),
        document,
      }));
    } catch (error) {
      if (!hasCode(error, 'SCRIPT_FAILED') || !('selector' in part)) throw error;
      throw invalidTarget(
        target,
        `the browser does not take it as ${part.by === 'css' ? 'CSS' : 'a path to elements'}`,
      );
    }
  }

  /** Looks inside the matches, or the whole tab, and on into the frames there. */
  async #explore<T>(within: Match[] | undefined, look: Look<T>): Promise<Placed<T>[]> {
    const entered = new Set<string>();
    const descend = async (document: PageDocument, found: Findings<T>, exposure: number): Promise<Placed<T>[]> => {
      const fresh = found.frames.filter(({ frameId }) => !entered.has(frameId) && entered.add(frameId));
      const deeper = fresh.map(async (frame) => {
        const inner = await this.documents.inFrame(frame.frameId, async (child) => ({
          child,
          found: await look(child, 'document'),
        }));
        return inner ? descend(inner.child, inner.found, Math.min(exposure, frame.exposure)) : [];
      });
      return [...found.items.map((item) => ({ item, document, exposure })), ...(await Promise.all(deeper)).flat()];
    };
    const { main } = this.documents;
    if (!within) return descend(main, await look(main, 'document'), Exposure.Shown);
    const searches = [...byDocument(within)].map(async ([document, ids]) => {
      const [best] = bestExposed(within.filter((match) => match.document === document));
      return descend(document, await look(document, ids), best?.exposure ?? Exposure.Shown);
    });
    return (await Promise.all(searches)).flat();
  }
}

export function byDocument(matches: Match[]): Map<PageDocument, Id[]> {
  const groups = new Map<PageDocument, Id[]>(matches.map(({ document }) => [document, []]));
  for (const { document, id } of matches) groups.get(document)?.push(id);
  return groups;
}
