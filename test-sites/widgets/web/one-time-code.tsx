import OutlinedInput from '@mui/material/OutlinedInput';
import Stack from '@mui/material/Stack';
import { type ClipboardEvent, type ReactNode, useRef, useState } from 'react';
import { State } from './state.tsx';

const POSITIONS = [0, 1, 2, 3, 4, 5];

export function OneTimeCode(): ReactNode {
  const [digits, setDigits] = useState(POSITIONS.map(() => ''));
  const boxes = useRef<HTMLInputElement[]>([]);

  function enter(position: number, digit: string): void {
    if (!/^\d?$/.test(digit)) return;
    setDigits(digits.with(position, digit));
    if (digit) boxes.current[position + 1]?.focus();
  }

  function goBack(position: number): void {
    if (!digits[position]) boxes.current[position - 1]?.focus();
  }

  function paste(event: ClipboardEvent): void {
    event.preventDefault();
    const pasted = event.clipboardData.getData('text').replace(/\D/g, '');
    setDigits(POSITIONS.map((position) => pasted.charAt(position)));
  }

  return (
    <>
      <Stack direction="row" spacing={1} role="group" aria-label="One-time code" onPaste={paste}>
        {POSITIONS.map((position) => (
          <OutlinedInput
            key={position}
            value={digits[position]}
            sx={{ width: 44 }}
            inputRef={(box: HTMLInputElement) => {
              boxes.current[position] = box;
            }}
            inputProps={{ 'aria-label': `Digit ${position + 1}`, maxLength: 1, inputMode: 'numeric' }}
            onFocus={(event) => event.target.select()}
            onChange={(event) => enter(position, event.target.value)}
            onKeyDown={(event) => event.key === 'Backspace' && goBack(position)}
          />
        ))}
      </Stack>
      <State value={digits.join('')} />
    </>
  );
}
