import TextField from '@mui/material/TextField';
import { type ReactNode, useState } from 'react';
import { State } from './state.tsx';

export function UpperCase(): ReactNode {
  const [value, setValue] = useState('');
  return (
    <>
      <TextField label="Voucher" value={value} onChange={(event) => setValue(event.target.value.toUpperCase())} />
      <State value={value} />
    </>
  );
}

/** An edit that brings in anything but digits is dropped whole. */
export function Digits(): ReactNode {
  const [value, setValue] = useState('');
  return (
    <>
      <TextField
        label="Quantity"
        value={value}
        onChange={({ target }) => /^\d*$/.test(target.value) && setValue(target.value)}
      />
      <State value={value} />
    </>
  );
}
