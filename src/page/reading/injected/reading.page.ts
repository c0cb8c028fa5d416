import { even } from '../notation.ts';
import { type Patch, patchFor } from '../patch.ts';
import type { Format, Hit, Id, ReadingApi } from '../reading-script.ts';
import { contentsOf, pageRoot } from './boxes.ts';
import { countNodes } from './count-nodes.ts';
import { describe, suggest, withSurroundings } from './describe.ts';
import { ancestorsOf, noteShadowRoots } from './dom.ts';
import { extract } from './extract.ts';
import { Gathering } from './gather.ts';
import { currentElement, elementOf, idOf, noteFrame } from './ids.ts';
import { keeping } from './kept/keeping.ts';
import { copySheet, takeUnreadSheets } from './kept/sheets.ts';
import { drawLabels, eraseLabels } from './labels.ts';
import { askedScroller, missingRows } from './layout/extent.ts';
import { layoutOf } from './layout/model.ts';
import { withLayout } from './layout/shape.ts';
import { MarkdownWriter } from './markdown.ts';
import { noteListeners } from './pointing.ts';
import { TextWriter } from './prose.ts';
import { explore, guessed, hasRole, matching, named } from './search.ts';
import { isSeen } from './seen.ts';
import { fieldName, ownTargets, selectorCandidates } from './selector-candidates.ts';
import { treeOf } from './tree.ts';
import { firstUnique } from './unique-target.ts';
import { exposureOf } from './visibility.ts';
import { witness } from './witness.ts';

function read(format: Format | 'seen', links: boolean, within?: Element): string {
  if (format === 'seen') return new TextWriter(links).write(contentsOf(within ?? pageRoot(), format));
  return keeping(() => {
    const view = format === 'tree' ? format : 'visible';
    const contents = withLayout(contentsOf(within ?? pageRoot(), view), view, !within);
    if (format === 'tree') return treeOf(contents, links);
    return (format === 'markdown' ? new MarkdownWriter(links) : new TextWriter(links)).write(contents);
  });
}

let lastTree = { number: 0, lines: [] as string[] };

function readTree(known: number, next: number): Patch {
  const earlier = lastTree.number === known ? lastTree.lines : [];
  lastTree = { number: next, lines: read('tree', false).split('\n') };
  return patchFor(earlier, lastTree.lines);
}

function hitOf(element: Element): Hit {
  return { id: idOf(element), exposure: exposureOf(element) };
}

const revisit: ReadingApi['revisit'] = (id, { role, name }) => {
  const element = currentElement(id);
  if (!element) return 'gone';
  if (idOf(element) !== id) return 'recycled';
  const fits =
    !role || (hasRole(element, role) && named([element], name).length > 0) || guessed([element], role, name).length > 0;
  return fits ? hitOf(element) : 'different';
};

const search: ReadingApi['search'] = (part, scope) =>
  explore(scope, (elements, roots) => matching(part, elements, roots).map(hitOf));

const about: ReadingApi['about'] = (id, naming, isOnlyDocument) => {
  const element = elementOf(id);
  const description = element ? describe(element) : '';
  if (!element || !naming) return { description };
  if (naming === 'own') return { description, own: ownTargets(element) };
  return keeping(() => {
    const candidates = selectorCandidates(element, true);
    if (isOnlyDocument) candidates.unique = firstUnique(candidates.targets, id, search);
    return { description, candidates };
  });
};

const witnessOf: ReadingApi['witnessOf'] = (id, names) => {
  const element = elementOf(id);
  return element && witness(element, id, names);
};

function elementsOf(ids: Id[]): Element[] {
  return ids.flatMap((id) => elementOf(id) ?? []);
}

export default {
  title: () => even(document.title),
  countNodes,
  noteShadowRoots,
  noteListeners,
  noteFrame,
  takeUnreadSheets,
  copySheet,
  read,
  readTree,
  search,
  suggest: (part, scope) => explore(scope, (elements) => suggest(part, elements)),
  revisit,
  witness,
  witnessOf,
  // From the outside in, since asking a deeply nested element first would overflow the stack.
  isSeen: (element: Element) => ancestorsOf(element).reverse().map(isSeen).at(-1) === true,
  element: elementOf,
  describe,
  about,
  selectorCandidates,
  fieldName,
  tellApart: (ids) => elementsOf(ids).map(withSurroundings),
  extract: (ids) => extract(elementsOf(ids)),
  askedScroller,
  hasVirtualList: () => layoutOf(document).parents.some(missingRows),
  gather: (ids, search) => new Gathering(elementsOf(ids), search ?? undefined),
  gatherMore: (gathering: Gathering, hasWaited) => gathering.advance(hasWaited),
  gathered: (gathering: Gathering) => gathering.result(),
  restoreScrolling: (gathering: Gathering) => gathering.restore(),
  drawLabels,
  eraseLabels,
} satisfies ReadingApi;
