import Box from '@mui/material/Box';
import Button from '@mui/material/Button';
import Dialog from '@mui/material/Dialog';
import DialogActions from '@mui/material/DialogActions';
import DialogContent from '@mui/material/DialogContent';
import DialogTitle from '@mui/material/DialogTitle';
import { Fragment, type ReactNode, useState } from 'react';
import type { Transaction } from '../wire.ts';
import { money } from './money.ts';

/** Opens when mounted, and calls `onExited` once it has faded out. */
export function DetailsDialog({ row, onExited }: { row: Transaction; onExited(): void }): ReactNode {
  const [open, setOpen] = useState(true);
  const close = (): void => setOpen(false);
  const facts = {
    Account: row.account,
    Date: row.date,
    Counterparty: row.counterparty,
    Description: row.description,
    Amount: money(row.cents),
  };
  return (
    <Dialog open={open} onClose={close} fullWidth maxWidth="xs" slotProps={{ transition: { onExited } }}>
      <DialogTitle>Transaction {row.reference}</DialogTitle>
      <DialogContent>
        <Box component="dl" sx={{ display: 'grid', gridTemplateColumns: 'auto 1fr', rowGap: 1, m: 0 }}>
          {Object.entries(facts).map(([term, value]) => (
            <Fragment key={term}>
              <dt>{term}</dt>
              <dd>{value}</dd>
            </Fragment>
          ))}
        </Box>
      </DialogContent>
      <DialogActions>
        <Button onClick={close}>Close</Button>
      </DialogActions>
    </Dialog>
  );
}
