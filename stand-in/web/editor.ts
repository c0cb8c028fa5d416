import { registerPlainText } from '@lexical/plain-text';
import {
  $createParagraphNode,
  $createTextNode,
  $getRoot,
  $getSelection,
  $isRangeSelection,
  COMMAND_PRIORITY_HIGH,
  CONTROLLED_TEXT_INSERTION_COMMAND,
  createEditor,
  INSERT_LINE_BREAK_COMMAND,
  INSERT_PARAGRAPH_COMMAND,
  type LexicalEditor,
  PASTE_COMMAND,
} from 'lexical';
import { h } from './dom.ts';

export interface Editor {
  element: HTMLElement;
  /** Until this is called, the element is there but keeps nothing. */
  start(onChange: () => void): void;
  text(): string;
  /** `chip` goes before the text, and is deleted as one piece. */
  setText(text: string, chip?: string): void;
}

export function textareaEditor(): Editor {
  const element = h('textarea', { id: 'ask-input', rows: '2' });
  return {
    element,
    start: (onChange) => element.addEventListener('input', onChange),
    text: () => element.value,
    setText: (text, chip = '') => {
      element.value = chip + text;
      element.dispatchEvent(new Event('input'));
    },
  };
}

export function lexicalEditor(): Editor {
  const element = h(
    'div',
    { id: 'ask-input', contenteditable: 'true', role: 'textbox', 'data-lexical-editor': 'true' },
    h('p', {}, h('br')),
  );
  const editor = createEditor({ namespace: 'ask', onError: reportError });
  return {
    element,
    start: (onChange) => {
      editor.setRootElement(element);
      registerPlainText(editor);
      registerParagraphPerLine(editor);
      editor.registerUpdateListener(onChange);
    },
    text: () => editor.read($text),
    setText: (text, chip) => editor.update(() => $setText(text, chip), { discrete: true }),
  };
}

function $text(): string {
  const lines = $getRoot().getChildren();
  return lines.map((line) => line.getTextContent()).join('\n');
}

function $setText(text: string, chip?: string): void {
  const paragraphs = text.split('\n').map((line) => $createParagraphNode().append($createTextNode(line)));
  if (chip) paragraphs[0]?.splice(0, 0, [$createTextNode(chip).setMode('token')]);
  $getRoot()
    .clear()
    .append(...paragraphs)
    .selectEnd();
}

/**
 * Lexical's plain text has one paragraph with line breaks in it; the site has one per line.
 * Text inserted into an existing text node is left to Lexical, which keeps only its first line.
 */
function registerParagraphPerLine(editor: LexicalEditor): void {
  const priority = COMMAND_PRIORITY_HIGH;
  editor.registerCommand(INSERT_LINE_BREAK_COMMAND, () => $insertLines('\n'), priority);
  editor.registerCommand(INSERT_PARAGRAPH_COMMAND, () => $insertLines('\n'), priority);
  editor.registerCommand(
    CONTROLLED_TEXT_INSERTION_COMMAND,
    (input) => typeof input === 'string' && input.includes('\n') && $insertLines(input),
    priority,
  );
  editor.registerCommand(
    PASTE_COMMAND,
    (event) => {
      if (!(event instanceof ClipboardEvent)) return false;
      event.preventDefault();
      return $insertLines(event.clipboardData?.getData('text/plain') ?? '');
    },
    priority,
  );
}

function $insertLines(text: string): boolean {
  for (const [index, line] of text.split(/\r?\n/).entries()) {
    const selection = $getSelection();
    if (!$isRangeSelection(selection)) return false;
    if (index > 0) selection.insertParagraph();
    if (line) $getSelection()?.insertText(line);
  }
  return true;
}
