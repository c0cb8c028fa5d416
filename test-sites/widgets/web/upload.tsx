import Button from '@mui/material/Button';
import { type ReactNode, useRef, useState } from 'react';
import { State } from './state.tsx';

export function Upload(): ReactNode {
  const [files, setFiles] = useState<{ name: string; size: number }[]>([]);
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button variant="contained" onClick={() => input.current?.click()}>
        Upload receipts
      </Button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={(event) => setFiles(Array.from(event.target.files ?? [], ({ name, size }) => ({ name, size })))}
      />
      <State files={files} />
    </>
  );
}
