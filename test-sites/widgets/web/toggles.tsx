import Checkbox from '@mui/material/Checkbox';
import FormControl from '@mui/material/FormControl';
import FormControlLabel from '@mui/material/FormControlLabel';
import FormLabel from '@mui/material/FormLabel';
import Radio from '@mui/material/Radio';
import RadioGroup from '@mui/material/RadioGroup';
import Switch from '@mui/material/Switch';
import { type ReactNode, useId, useState } from 'react';
import { State } from './state.tsx';

export function TermsCheckbox(): ReactNode {
  const [checked, setChecked] = useState(false);
  return (
    <>
      <FormControlLabel
        label="Accept the terms"
        control={<Checkbox checked={checked} onChange={(_, next) => setChecked(next)} />}
      />
      <State checked={checked} />
    </>
  );
}

export function NotificationsSwitch(): ReactNode {
  const [checked, setChecked] = useState(false);
  return (
    <>
      <FormControlLabel
        label="Notifications"
        control={<Switch checked={checked} onChange={(_, next) => setChecked(next)} />}
      />
      <State checked={checked} />
    </>
  );
}

export function DeliveryRadio(): ReactNode {
  const [value, setValue] = useState('standard');
  const labelId = useId();
  return (
    <>
      <FormControl>
        <FormLabel id={labelId}>Delivery</FormLabel>
        <RadioGroup aria-labelledby={labelId} value={value} onChange={(_, next) => setValue(next)}>
          {['Standard', 'Express', 'Overnight'].map((label) => (
            <FormControlLabel key={label} label={label} value={label.toLowerCase()} control={<Radio />} />
          ))}
        </RadioGroup>
      </FormControl>
      <State value={value} />
    </>
  );
}
