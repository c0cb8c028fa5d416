import { registerPlainText } from '@lexical/plain-text';
import Box from '@mui/material/Box';
import { $getRoot, createEditor } from 'lexical';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { State } from './state.tsx';

export function Editor(): ReactNode {
  const [text, setText] = useState('');
  const root = useRef<HTMLElement>(null);

  useEffect(() => {
    const editor = createEditor({ namespace: 'message', onError: reportError });
    editor.setRootElement(root.current);
    registerPlainText(editor);
    editor.registerUpdateListener(({ editorState }) => setText(editorState.read(() => $getRoot().getTextContent())));
    return () => editor.setRootElement(null);
  }, []);

  return (
    <>
      <Box
        ref={root}
        contentEditable
        role="textbox"
        aria-label="Message"
        aria-multiline
        sx={{ minHeight: 120, px: 2, border: 1, borderColor: 'grey.400', borderRadius: 1 }}
      />
      <State text={text} />
    </>
  );
}
