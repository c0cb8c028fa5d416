import TextField from '@mui/material/TextField';
import type { ReactNode } from 'react';
import { useIMask } from 'react-imask';
import { State } from './state.tsx';

export function Phone(): ReactNode {
  return <Masked label="Phone" mask="(000) 000-0000" lazy />;
}

export function Card(): ReactNode {
  return <Masked label="Card number" mask="0000 0000 0000 0000" lazy />;
}

/** Never empty: it holds `__/__/____` from the start. */
export function MaskedDate(): ReactNode {
  return <Masked label="Due date" mask="00/00/0000" lazy={false} />;
}

function Masked({ label, mask, lazy }: { label: string; mask: string; lazy: boolean }): ReactNode {
  const { ref, value, unmaskedValue } = useIMask<HTMLInputElement>({ mask, lazy });
  return (
    <>
      <TextField label={label} inputRef={ref} slotProps={{ inputLabel: { shrink: true } }} />
      <State value={value} unmasked={unmaskedValue} />
    </>
  );
}
