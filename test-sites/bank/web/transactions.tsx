import Button from '@mui/material/Button';
import Container from '@mui/material/Container';
import Link from '@mui/material/Link';
import Paper from '@mui/material/Paper';
import Stack from '@mui/material/Stack';
import Typography from '@mui/material/Typography';
import { type ReactNode, useEffect, useState } from 'react';
import { filterFromQuery, filterToQuery, type Profile } from '../wire.ts';
import { useResource } from './api.ts';
import { FilterForm } from './filter-form.tsx';
import { Header } from './header.tsx';
import { Messages } from './messages.tsx';
import { Results, type View, viewToQuery } from './results.tsx';

const profileRequest = { path: '/api/profile' };

export function Transactions(): ReactNode {
  const { data: profile } = useResource<Profile>(profileRequest);
  const [view, setView] = useState(viewFromAddress);

  // The view lives in the address, so each tab has its own and a reload keeps it.
  useEffect(() => {
    if (!profile) return;
    document.title = 'Transactions · Example Bank';
    history.replaceState(null, '', `/transactions?${viewToQuery(view)}`);
  }, [profile, view]);

  if (!profile) return <Header />;
  return (
    <>
      <Header>
        <Messages eventStream={profile.eventStream} />
        <Typography variant="body2">{profile.company}</Typography>
        {profile.payments && (
          <Link href="/payments" color="inherit" variant="body2">
            Payments
          </Link>
        )}
        <Link href="/sign-in" color="inherit" variant="body2">
          Switch user
        </Link>
      </Header>
      <Container component="main" sx={{ py: 3, display: 'grid', gap: 2 }}>
        <Stack direction="row" sx={{ justifyContent: 'space-between' }}>
          <Typography variant="h5" component="h1">
            Transactions
          </Typography>
          <Button variant="outlined" data-testid="bank-export" href={`/api/export?${filterToQuery(view.filter)}`}>
            Export CSV
          </Button>
        </Stack>
        <FilterForm initial={view.filter} onApply={(filter) => setView({ filter, page: 1 })} />
        <Results view={view} onPage={(page) => setView({ ...view, page })} />
        <Paper
          component="iframe"
          title="Statement notes"
          src={profile.noteFrameUrl}
          sx={{ width: '100%', height: 60, border: 0 }}
        />
      </Container>
    </>
  );
}

function viewFromAddress(): View {
  const query = new URLSearchParams(location.search);
  return { filter: filterFromQuery(query), page: Number(query.get('page')) || 1 };
}
