import FormControl from '@mui/material/FormControl';
import InputLabel from '@mui/material/InputLabel';
import MenuItem from '@mui/material/MenuItem';
import Select from '@mui/material/Select';
import { type ReactNode, useId, useState } from 'react';
import { State } from './state.tsx';

export function SingleSelect(): ReactNode {
  return <Dropdown label="Currency" initial="" options={{ usd: 'US dollar', eur: 'Euro', jpy: 'Yen' }} />;
}

export function MultiSelect(): ReactNode {
  return <Dropdown label="Tags" initial={[]} options={{ travel: 'Travel', office: 'Office', legal: 'Legal' }} />;
}

interface Props {
  label: string;
  initial: string | string[];
  /** Labels by value. */
  options: Record<string, string>;
}

function Dropdown({ label, initial, options }: Props): ReactNode {
  const [value, setValue] = useState(initial);
  const labelId = useId();
  return (
    <>
      <FormControl>
        <InputLabel id={labelId}>{label}</InputLabel>
        <Select
          labelId={labelId}
          label={label}
          multiple={Array.isArray(initial)}
          value={value}
          onChange={(event) => setValue(event.target.value)}
        >
          {Object.entries(options).map(([key, text]) => (
            <MenuItem key={key} value={key}>
              {text}
            </MenuItem>
          ))}
        </Select>
      </FormControl>
      <State value={value} />
    </>
  );
}
