import { count, isRow, type OutlineLine, outlineOf } from './outline.ts';

const LONGEST_WHOLE_TABLE = 12;
const ROWS_SHOWN = 6;

/** The start of a tree. A long table gives way to what follows it, such as its buttons. */
export function previewOf(tree: string, budget: number): { text: string; isCut: boolean } {
  const text = withShortTables(tree);
  if (text.length <= budget) return { text, isCut: false };
  return { text: text.slice(0, Math.max(text.lastIndexOf('\n', budget), budget / 2)), isCut: true };
}

function withShortTables(tree: string): string {
  const lines = outlineOf(tree);
  const sizes = new Map<OutlineLine | undefined, number>();
  for (const { text, parent } of lines) if (isRow(text)) sizes.set(parent, (sizes.get(parent) ?? 0) + 1);
  const seen = new Map<OutlineLine | undefined, number>();
  const shorten = ({ text, parent }: OutlineLine): string | [] => {
    const size = sizes.get(parent) ?? 0;
    if (size <= LONGEST_WHOLE_TABLE || !isRow(text)) return text;
    const place = seen.get(parent) ?? 0;
    seen.set(parent, place + 1);
    if (place !== ROWS_SHOWN) return place < ROWS_SHOWN ? text : [];
    return text.replace(/\S.*/s, `(${count(size - ROWS_SHOWN, 'more row')})`);
  };
  return lines.flatMap(shorten).join('\n');
}
