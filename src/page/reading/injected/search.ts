import { matches } from '../../injected/members.ts';
import { even } from '../notation.ts';
import { Exposure, type Findings, type Scope, type Search } from '../reading-script.ts';
import type { TextMatch } from '../target.ts';
import { textOf } from './boxes.ts';
import { descendantsOf, isElement, keptFilter, parentOf, shadowOf, subtreeOf } from './dom.ts';
import { labelsOf } from './fields.ts';
import { elementOf, frameIdOf } from './ids.ts';
import { keeping } from './kept/keeping.ts';
import { kept } from './kept/memo.ts';
import { flatRowFrom } from './layout/flat-table.ts';
import { labelBeside } from './layout/label-beside.ts';
import { cardName, hasGuessedRole, layoutOf, textsIn } from './layout/model.ts';
import { overlayOf } from './layout/overlay.ts';
import { nameOf } from './names.ts';
import { having } from './pieces.ts';
import { clickSign, scrolls } from './pointing.ts';
import { CONTROLS, FIELDS, roleOf } from './roles.ts';
import { fits, saying } from './text-match.ts';
import { exposureOf } from './visibility.ts';

type Root = Element | Document;
export const TEST_IDS: string[] = ['data-testid', 'data-test-id', 'data-test', 'data-qa', 'data-cy'];

/** Lets `pick` choose among the elements of a scope, and lists the frames there. */
export function explore<T>(scope: Scope, pick: (elements: Element[], roots: Root[]) => T[]): Findings<T> {
  return keeping(() => pickIn(scope, pick));
}

function pickIn<T>(scope: Scope, pick: (elements: Element[], roots: Root[]) => T[]): Findings<T> {
  const top = document.documentElement;
  const roots: Root[] = scope === 'document' ? [document] : scope.flatMap((id) => elementOf(id) ?? []);
  const inside = (root: Root): Element[] => (isElement(root) ? subtreeOf(root).slice(1) : top ? subtreeOf(top) : []);
  const elements = roots.length === 1 ? inside(roots[0] as Root) : [...new Set(roots.flatMap(inside))];
  const frames = [...roots.filter(isElement).filter(frameIdOf), ...elements.filter(frameIdOf)].map((element) => ({
    frameId: frameIdOf(element) as string,
    exposure: exposureOf(element),
  }));
  const items = pick(elements, roots);
  // A row that has no element of its own goes by its first cell.
  const cells = roots.filter(isElement).flatMap((root) => flatRowFrom(root) ?? []);
  if (items.length > 0 || cells.length === 0) return { items, frames };
  return {
    items: pick(
      cells.flatMap((cell) => descendantsOf(cell, [cell])),
      cells,
    ),
    frames,
  };
}

export function matching(part: Search, elements: Element[], roots: Root[]): Element[] {
  switch (part.by) {
    case 'role':
      return orGuessed(
        named(
          roots[0] === document ? allWithRole(part.role) : elements.filter((element) => hasRole(element, part.role)),
          part.name,
        ),
        () => guessed(elements, part.role, part.name),
      );
    case 'label':
      return orGuessed(labelled(elements, part.match), () =>
        elements.filter((element) => fits(labelBeside(element) || null, part.match)),
      );
    case 'aria':
      return preferringControls(elements.filter((element) => roleOf(element) && fits(nameOf(element), part.match)));
    case 'testid':
      return elements.filter((element) => TEST_IDS.some((name) => fits(element.getAttribute(name), part.match)));
    case 'text': {
      const shown = saying(roots, part.match, 'visible');
      return shown.length > 0 ? shown : saying(roots, part.match, 'all');
    }
    case 'has':
      return having(roots.filter(isElement), part.match.text);
    case 'css':
      return named(bySelector(part.selector, elements, roots), part.name);
    case 'xpath':
      return byPath(part.selector, elements, roots);
  }
}

/** A guess counts only where the page declares no match that can be seen. */
function orGuessed(declared: Element[], guess: () => Element[]): Element[] {
  return declared.some((element) => exposureOf(element) === Exposure.Shown)
    ? declared
    : [...new Set([...declared, ...guess()])];
}

/** Those that the layout gives this role, or this name. */
export function guessed(elements: Element[], role: string, name: TextMatch | undefined): Element[] {
  if (role === 'dialog')
    return named(
      elements.filter((element) => element === overlayOf(document)?.dialog),
      name,
    );
  const withRole = (wanted: string): Element[] => elements.filter((element) => hasGuessedRole(element, wanted));
  if (role === 'group' && name?.whole)
    return withRole(role).filter((card) => namesOf(card).some((text) => fits(text, name)));
  const found = withRole(role);
  // Where there are no rows at all, a card is the nearest thing to one.
  const standsIn = role === 'row' && found.length === 0 && !elements.some((element) => roleOf(element) === 'row');
  const textOfRow = (row: Element): string => even((flatRowFrom(row) ?? [row]).map(textOf).join(' '));
  if (standsIn) return named(withRole('group'), name);
  if (found.length > 0) return named(found, name, role === 'row' ? textOfRow : textOf);
  return name ? elements.filter((element) => hasRole(element, role) && fits(labelBeside(element) || null, name)) : [];
}

/** A card that is alone has no others to show which of its texts is its name. */
function namesOf(card: Element): string[] {
  const isAlone = layoutOf(document).cards.get(card)?.peers.length === 1;
  return isAlone ? [cardName(card), ...textsIn(card)] : [cardName(card)];
}

const byRole = new Map<string, (element: Element) => Element[]>();

function allWithRole(role: string): Element[] {
  const filter = byRole.get(role) ?? keptFilter((element) => hasRole(element, role));
  byRole.set(role, filter);
  return document.documentElement ? filter(document.documentElement) : [];
}

/** A role as the tree prints it, or a tag. */
export function hasRole(element: Element, role: string): boolean {
  if (role === 'scrollable') return scrolls(element, getComputedStyle(element));
  const own = roleOf(element);
  if (role === 'clickable') return !CONTROLS.has(own) && clickSign(element, getComputedStyle(element)) !== undefined;
  // A <button role="tab"> is no button to someone who has read the tree.
  return own === role || (element.localName === role && !(role === 'button' && own));
}

const keptRoleOf = kept(roleOf);

/** What has no name goes by its text. Of such elements inside one another, the innermost counts. */
export function named(elements: Element[], match: TextMatch | undefined, textIn = textOf): Element[] {
  if (!match) return elements;
  const withoutBars = { ...match, text: even(match.text.replace(/(^| )\|(?= |$)/g, ' ')) };
  const found = elements.filter((element) => {
    if (fits(nameOf(element), match)) return true;
    const role = keptRoleOf(element);
    const goesByName = FIELDS.has(role) || (nameOf(element) && (CONTROLS.has(role) || (match.whole && role !== 'row')));
    if (goesByName && textIn === textOf) return false;
    return (
      fits(textIn(element), match) ||
      ((role === 'row' || !role || textIn !== textOf) && fits(textIn(element), withoutBars))
    );
  });
  const outer = new Set<Element>();
  for (const element of found) {
    for (let up = parentOf(element); up && !outer.has(up); up = parentOf(up)) outer.add(up);
  }
  return found.filter((element) => !outer.has(element));
}

function labelled(elements: Element[], match: TextMatch): Element[] {
  const found = elements.filter((element) => {
    const labels = labelsOf(element);
    if (labels.some((label) => fits(textOf(label), match))) return true;
    const hasLabel = labels.length > 0 || matches(element, '[aria-label], [aria-labelledby], [placeholder]');
    return hasLabel && fits(nameOf(element), match);
  });
  return preferringControls(found.length > 0 ? found : underLegend(elements, match));
}

/** A field may have no label but the legend of its group. */
function underLegend(elements: Element[], match: TextMatch): Element[] {
  const groups = elements.filter((element) => element.localName === 'fieldset' && fits(nameOf(element), match));
  const isField = (element: Element): boolean => FIELDS.has(roleOf(element)) || matches(element, 'input[type=file]');
  const fields = groups.flatMap((group) => descendantsOf(group).filter(isField));
  return fields.filter((field) => !fields.some((outer) => outer !== field && outer.contains(field)));
}

/** Controls come before a group or region with the same name. */
function preferringControls(found: Element[]): Element[] {
  const controls = found.filter((element) => CONTROLS.has(roleOf(element)) && exposureOf(element) > Exposure.Hidden);
  return controls.length > 0 ? controls : found;
}

function bySelector(selector: string, elements: Element[], roots: Root[]): Element[] {
  const anchored = selector.replace(/^>/, ':scope >');
  const direct = new Set(roots.flatMap((root) => [...root.querySelectorAll(anchored)]));
  const trees = new Set(roots.map((root) => root.getRootNode()));
  const found = elements.filter(
    (element) => direct.has(element) || (!trees.has(element.getRootNode()) && matches(element, anchored)),
  );
  return [...new Set([...found, ...direct])];
}

function byPath(path: string, elements: Element[], roots: Root[]): Element[] {
  const evaluate = (expression: string, context: Node): Element[] => {
    const result = document.evaluate(expression, context, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index) as Node).flatMap(
      (node) => (isElement(node) ? node : (node.parentElement ?? [])),
    );
  };
  const found = roots.flatMap((root) => evaluate(path.replace(/^(\(*)\//, '$1./'), root));
  // A shadow root cannot be the context of a path, but its child can.
  const inShadows = [...roots.filter(isElement), ...elements].flatMap((host) => {
    const child = path.startsWith('//') && shadowOf(host)?.firstElementChild;
    return child ? evaluate(`..${path}`, child) : [];
  });
  return [...new Set([...found, ...inShadows])];
}
