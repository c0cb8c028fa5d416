import Alert from '@mui/material/Alert';
import Button from '@mui/material/Button';
import Container from '@mui/material/Container';
import Link from '@mui/material/Link';
import Paper from '@mui/material/Paper';
import Table from '@mui/material/Table';
import TableBody from '@mui/material/TableBody';
import TableCell from '@mui/material/TableCell';
import TableHead from '@mui/material/TableHead';
import TableRow from '@mui/material/TableRow';
import TextField from '@mui/material/TextField';
import Typography from '@mui/material/Typography';
import { type ReactNode, type SyntheticEvent, useEffect, useState } from 'react';
import type { Payment, PaymentOrder } from '../wire.ts';
import { post, useResource } from './api.ts';
import { Header } from './header.tsx';

const BLANK: PaymentOrder = { payee: '', amount: '', reference: '' };
const FIELDS = [
  ['payee', 'Payee'],
  ['amount', 'Amount'],
  ['reference', 'Reference'],
] as const;
const COLUMNS = [['confirmation', 'Confirmation'], ...FIELDS] as const;

export function Payments(): ReactNode {
  const [request, setRequest] = useState({ path: '/api/payments' });
  const { data: sent } = useResource<Payment[]>(request);
  useEffect(() => {
    document.title = 'Payments · Example Bank';
  }, []);

  if (!sent) return <Header />;
  return (
    <>
      <Header>
        <Link href="/transactions" color="inherit" variant="body2">
          Transactions
        </Link>
      </Header>
      <Container component="main" sx={{ py: 3, display: 'grid', gap: 2 }}>
        <Typography variant="h5" component="h1">
          Payments
        </Typography>
        <PaymentForm onSent={() => setRequest({ ...request })} />
        <Table size="small" aria-label="Sent payments" data-testid="bank-sent-payments">
          <TableHead>
            <TableRow>
              {COLUMNS.map(([key, label]) => (
                <TableCell key={key}>{label}</TableCell>
              ))}
            </TableRow>
          </TableHead>
          <TableBody>
            {sent.map((payment) => (
              <TableRow key={payment.confirmation}>
                {COLUMNS.map(([key]) => (
                  <TableCell key={key}>{payment[key]}</TableCell>
                ))}
              </TableRow>
            ))}
          </TableBody>
        </Table>
      </Container>
    </>
  );
}

/** Stays filled in after a lost reply, so that a second click pays a second time. */
function PaymentForm({ onSent }: { onSent(): void }): ReactNode {
  const [order, setOrder] = useState(BLANK);
  const [busy, setBusy] = useState(false);
  const [outcome, setOutcome] = useState<{ severity: 'success' | 'error'; text: string }>();
  const isWhole = order.payee !== '' && /^\d+(\.\d\d?)?$/.test(order.amount);

  async function submit(event: SyntheticEvent): Promise<void> {
    event.preventDefault();
    setBusy(true);
    setOutcome(undefined);
    try {
      const { confirmation } = await post<Payment>('/api/payments', order);
      setOutcome({ severity: 'success', text: `Payment sent. Confirmation ${confirmation}.` });
      setOrder(BLANK);
      onSent();
    } catch {
      setOutcome({ severity: 'error', text: 'The bank did not answer.' });
    }
    setBusy(false);
  }

  return (
    <>
      {outcome && <Alert severity={outcome.severity}>{outcome.text}</Alert>}
      <Paper component="form" aria-label="New payment" onSubmit={submit} sx={{ p: 2, display: 'flex', gap: 2 }}>
        {FIELDS.map(([key, label]) => (
          <TextField
            key={key}
            label={label}
            size="small"
            value={order[key]}
            onChange={(event) => setOrder({ ...order, [key]: event.target.value })}
          />
        ))}
        <Button type="submit" variant="contained" data-testid="bank-pay" disabled={busy || !isWhole}>
          Send payment
        </Button>
      </Paper>
    </>
  );
}
