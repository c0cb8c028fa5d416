import Slider from '@mui/material/Slider';
import { type ReactNode, useState } from 'react';
import { State } from './state.tsx';

export function VolumeSlider(): ReactNode {
  const [value, setValue] = useState(30);
  return (
    <>
      <Slider
        aria-label="Volume"
        step={5}
        valueLabelDisplay="auto"
        value={value}
        onChange={(_, next) => setValue(next)}
      />
      <State value={value} />
    </>
  );
}
