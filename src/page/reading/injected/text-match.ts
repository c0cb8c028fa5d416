import { even } from '../notation.ts';
import type { TextMatch } from '../target-part.ts';
import { type Box, type Content, contentsOf, isBox, type View } from './boxes.ts';
import { isElement } from './dom.ts';

export function fits(text: string | null, match: TextMatch): boolean {
  if (text === null) return false;
  if (!match.whole) return text.toLowerCase().includes(match.text.toLowerCase());
  return text === match.text || (isClipped(match) && text.startsWith(match.text.slice(0, -1)));
}

/** As the tree prints a long name. */
function isClipped({ text, whole }: TextMatch): boolean {
  return Boolean(whole) && text.length > 50 && text.endsWith('…');
}

/** The smallest elements whose text fits. It goes down only into boxes that hold the letters. */
export function saying(roots: (Element | Document)[], match: TextMatch, view: View): Element[] {
  const wanted = lettersOf(isClipped(match) ? match.text.slice(0, -1) : match.text);
  const mayHoldMore = !match.whole || isClipped(match);
  const find = (content: Content): Element[] => {
    if (!isBox(content) || !lettersOf(content).includes(wanted)) return [];
    const inner = content.children.flatMap(find);
    if (inner.length > 0 || !(mayHoldMore || lettersOf(content) === wanted)) return inner;
    const text = textIn(content);
    return text.length >= match.text.length && fits(even(text), match) ? [content.element] : [];
  };
  const contents = roots.flatMap((root) => contentsOf(isElement(root) ? root : root.documentElement, view));
  return [...new Set(contents.flatMap(find))];
}

function textIn({ children }: Box): string {
  const part = (child: Content): string =>
    !isBox(child) ? child : child.layout === 'inline' ? textIn(child) : ` ${textIn(child)} `;
  return children.map(part).join('');
}

/** A box never changes, and is kept for as long as its element stays the same. */
const letters = new WeakMap<Box, string>();

/** In lower case and without spaces, so that those of a box are those of its parts. A sigma's form depends on its place. */
function lettersOf(content: Content): string {
  if (!isBox(content)) return even(content).toLowerCase().replaceAll(' ', '').replaceAll('ς', 'σ');
  const known = letters.get(content) ?? content.children.map(lettersOf).join('');
  letters.set(content, known);
  return known;
}
