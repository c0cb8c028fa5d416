import Alert from '@mui/material/Alert';
import Box from '@mui/material/Box';
import CircularProgress from '@mui/material/CircularProgress';
import Paper from '@mui/material/Paper';
import TablePagination from '@mui/material/TablePagination';
import { type ReactNode, useMemo } from 'react';
import { type Filter, filterToQuery, PAGE_SIZE, type TransactionPage } from '../wire.ts';
import { useResource } from './api.ts';
import { TransactionTable } from './transaction-table.tsx';

export interface View {
  filter: Filter;
  page: number;
}

/** The old rows stay under a veil until the new ones arrive. */
export function Results({ view, onPage }: { view: View; onPage(page: number): void }): ReactNode {
  const request = useMemo(() => ({ path: `/api/transactions?${viewToQuery(view)}` }), [view]);
  const { data, error, loading } = useResource<TransactionPage>(request);
  return (
    <Paper aria-busy={loading} sx={{ position: 'relative', minHeight: 160 }}>
      {error && <Alert severity="error">{error}</Alert>}
      {data && (
        <>
          <TransactionTable rows={data.rows} />
          <TablePagination
            component="div"
            count={data.total}
            page={view.page - 1}
            rowsPerPage={PAGE_SIZE}
            rowsPerPageOptions={[]}
            onPageChange={(_, index) => onPage(index + 1)}
          />
        </>
      )}
      {loading && (
        <Box sx={{ position: 'absolute', inset: 0, pt: 8, textAlign: 'center', bgcolor: '#fffa' }}>
          <CircularProgress aria-label="Loading transactions" sx={{ position: 'sticky', top: '40vh' }} />
        </Box>
      )}
    </Paper>
  );
}

export function viewToQuery({ filter, page }: View): string {
  return `${filterToQuery(filter)}&page=${page}`;
}
