import Autocomplete from '@mui/material/Autocomplete';
import TextField from '@mui/material/TextField';
import { type ReactNode, useEffect, useState } from 'react';
import { State } from './state.tsx';

const DEBOUNCE_MS = 150;

/** Offers nothing until something is typed, and has no value until an option is chosen. */
export function CityAutocomplete(): ReactNode {
  const [value, setValue] = useState<string | null>(null);
  const [input, setInput] = useState('');
  const [found, setFound] = useState({ input: '', cities: [] as string[] });

  useEffect(() => {
    if (!input) return;
    let current = true;
    const timer = setTimeout(async () => {
      const response = await fetch(`/api/cities?${new URLSearchParams({ q: input })}`);
      const cities = await response.json();
      if (current) setFound({ input, cities });
    }, DEBOUNCE_MS);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [input]);

  const arrived = found.input === input;
  return (
    <>
      <Autocomplete
        options={arrived ? found.cities : []}
        filterOptions={(options) => options}
        loading={input !== '' && !arrived}
        value={value}
        onChange={(_, next) => setValue(next)}
        onInputChange={(_, next) => setInput(next)}
        renderInput={(params) => <TextField {...params} label="City" />}
      />
      <State value={value} input={input} />
    </>
  );
}
