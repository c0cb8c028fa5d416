import type { Site } from '../site.ts';
import { findAll, matches } from './find.ts';

const FIELD = 'textarea, [contenteditable]';

export function findEditor(site: Site): HTMLElement | undefined {
  const found = findAll(site, 'editor').at(-1);
  return found?.matches(FIELD) ? found : (found?.querySelector<HTMLElement>(FIELD) ?? found);
}

export function draftOf(editor: HTMLElement): string {
  return editor instanceof HTMLTextAreaElement ? editor.value : linesOf(editor).join('\n');
}

export function hasTakenDraft(site: Site, editor: HTMLElement): boolean {
  if (editor instanceof HTMLTextAreaElement || !matches(site, 'richEditor', editor)) return true;
  return findAll(site, 'richEditorText', editor, () => true).length > 0;
}

export function focusEditor(site: Site, caret: 'all' | 'end'): boolean {
  const editor = findEditor(site);
  editor?.focus();
  if (!editor || document.activeElement !== editor) return false;
  if (editor instanceof HTMLTextAreaElement) {
    editor.setSelectionRange(caret === 'all' ? 0 : editor.value.length, editor.value.length);
  } else {
    getSelection()?.selectAllChildren(
      caret === 'all' ? editor : (editor.querySelector(':scope > p:last-child') ?? editor),
    );
    if (caret === 'end') getSelection()?.collapseToEnd();
  }
  return true;
}

/** A line for each block and each `<br>`, but for the `<br>` that only props up the end of a block. */
function linesOf(block: Element): string[] {
  const lines: string[] = [];
  let line: string | undefined;
  const endLine = (): void => {
    lines.push(line ?? '');
    line = undefined;
  };
  const visit = (node: Node): void => {
    if (node instanceof Text) line = (line ?? '') + node.data;
    else if (node instanceof HTMLBRElement) endLine();
    else if (node instanceof Element && node.matches('p, div, li')) {
      if (line !== undefined) endLine();
      lines.push(...linesOf(node));
    } else if (node instanceof Element) node.childNodes.forEach(visit);
  };
  block.childNodes.forEach(visit);
  if (line !== undefined) endLine();
  return lines;
}
