import Alert from '@mui/material/Alert';
import Button from '@mui/material/Button';
import Paper from '@mui/material/Paper';
import Stack from '@mui/material/Stack';
import TextField from '@mui/material/TextField';
import Typography from '@mui/material/Typography';
import { type ReactNode, type SyntheticEvent, useEffect, useState } from 'react';
import { type SignInResult, signIn } from './api.ts';
import { Header } from './header.tsx';

export function SignIn(): ReactNode {
  const [username, setUsername] = useState('');
  const [password, setPassword] = useState('');
  const [challenge, setChallenge] = useState<string>();
  const [code, setCode] = useState('');
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  useEffect(() => {
    document.title = 'Sign in · Example Bank';
  }, []);

  async function submit(event: SyntheticEvent): Promise<void> {
    event.preventDefault();
    setBusy(true);
    const attempt = challenge
      ? signIn('/api/one-time-code', { challenge, code })
      : signIn('/api/sign-in', { username, password });
    const result = await attempt.catch((): SignInResult => ({ error: 'The bank cannot be reached.' }));
    if (!result.error && !result.challenge) return location.assign('/transactions');
    setChallenge(result.challenge ?? challenge);
    setError(result.error);
    setBusy(false);
  }

  return (
    <>
      <Header />
      <Paper component="main" sx={{ maxWidth: 400, mx: 'auto', mt: 10, p: 4 }}>
        <Stack component="form" spacing={3} onSubmit={submit}>
          <Typography variant="h5" component="h1">
            Business banking
          </Typography>
          {error && <Alert severity="error">{error}</Alert>}
          {challenge ? (
            <TextField
              label="One-time code"
              name="code"
              autoComplete="one-time-code"
              value={code}
              onChange={(event) => setCode(event.target.value)}
            />
          ) : (
            <>
              <TextField
                label="Username"
                name="username"
                autoComplete="username"
                value={username}
                onChange={(event) => setUsername(event.target.value)}
              />
              <TextField
                label="Password"
                name="password"
                type="password"
                autoComplete="current-password"
                value={password}
                onChange={(event) => setPassword(event.target.value)}
              />
            </>
          )}
          <Button
            type="submit"
            variant="contained"
            size="large"
            data-testid="bank-sign-in"
            disabled={busy || (challenge ? !code : !username || !password)}
          >
            {challenge ? 'Verify' : 'Sign in'}
          </Button>
        </Stack>
      </Paper>
    </>
  );
}
