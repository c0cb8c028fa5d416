import Button from '@mui/material/Button';
import Checkbox from '@mui/material/Checkbox';
import FormControlLabel from '@mui/material/FormControlLabel';
import MenuItem from '@mui/material/MenuItem';
import Paper from '@mui/material/Paper';
import TextField from '@mui/material/TextField';
import { type ReactNode, type SyntheticEvent, useState } from 'react';
import { ACCOUNTS, type Account, type Filter } from '../wire.ts';

interface Props {
  initial: Filter;
  onApply(filter: Filter): void;
}

const dateField = { type: 'date', size: 'small', slotProps: { inputLabel: { shrink: true } } } as const;

export function FilterForm({ initial, onApply }: Props): ReactNode {
  const [draft, setDraft] = useState(initial);
  const change = (changes: Partial<Filter>): void => setDraft({ ...draft, ...changes });

  function submit(event: SyntheticEvent): void {
    event.preventDefault();
    onApply(draft);
  }

  return (
    <Paper
      component="form"
      aria-label="Filters"
      onSubmit={submit}
      sx={{ p: 2, display: 'flex', flexWrap: 'wrap', gap: 2 }}
    >
      <TextField
        select
        label="Account"
        size="small"
        sx={{ width: 150 }}
        value={draft.account}
        onChange={(event) => change({ account: event.target.value as Account })}
      >
        {ACCOUNTS.map((account) => (
          <MenuItem key={account} value={account}>
            {account}
          </MenuItem>
        ))}
      </TextField>
      <TextField
        {...dateField}
        label="From"
        value={draft.from}
        onChange={(event) => change({ from: event.target.value })}
      />
      <TextField {...dateField} label="To" value={draft.to} onChange={(event) => change({ to: event.target.value })} />
      <TextField
        type="search"
        label="Search"
        size="small"
        sx={{ flexGrow: 1 }}
        value={draft.search}
        onChange={(event) => change({ search: event.target.value })}
      />
      <FormControlLabel
        label="Money out only"
        control={<Checkbox checked={draft.moneyOutOnly} onChange={(_, moneyOutOnly) => change({ moneyOutOnly })} />}
      />
      <Button type="submit" variant="contained" data-testid="bank-apply">
        Apply
      </Button>
    </Paper>
  );
}
