import Button from '@mui/material/Button';
import Table from '@mui/material/Table';
import TableBody from '@mui/material/TableBody';
import TableCell from '@mui/material/TableCell';
import TableHead from '@mui/material/TableHead';
import TableRow from '@mui/material/TableRow';
import { type ReactNode, useState } from 'react';
import type { Transaction } from '../wire.ts';
import { DetailsDialog } from './details-dialog.tsx';
import { money } from './money.ts';

export function TransactionTable({ rows }: { rows: Transaction[] }): ReactNode {
  const [shown, setShown] = useState<Transaction>();
  return (
    <>
      <Table size="small" aria-label="Transactions" data-testid="bank-transactions">
        <TableHead sx={{ '& th': { fontWeight: 600, py: 1.5 } }}>
          <TableRow>
            <TableCell>Date</TableCell>
            <TableCell>Reference</TableCell>
            <TableCell>Counterparty</TableCell>
            <TableCell>Description</TableCell>
            <TableCell align="right">Amount</TableCell>
            <TableCell align="right">Actions</TableCell>
          </TableRow>
        </TableHead>
        <TableBody>
          {rows.map((row) => (
            <TableRow key={row.reference} hover>
              <TableCell>{row.date}</TableCell>
              <TableCell>{row.reference}</TableCell>
              <TableCell>{row.counterparty}</TableCell>
              <TableCell>{row.description}</TableCell>
              <TableCell align="right" sx={{ color: row.cents > 0 ? 'success.main' : undefined }}>
                {money(row.cents)}
              </TableCell>
              <TableCell align="right">
                <Button size="small" onClick={() => setShown(row)}>
                  Details
                </Button>
              </TableCell>
            </TableRow>
          ))}
          {rows.length === 0 && (
            <TableRow>
              <TableCell colSpan={6} align="center">
                No transactions match.
              </TableCell>
            </TableRow>
          )}
        </TableBody>
      </Table>
      {shown && <DetailsDialog row={shown} onExited={() => setShown(undefined)} />}
    </>
  );
}
