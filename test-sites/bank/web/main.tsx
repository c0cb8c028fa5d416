import CssBaseline from '@mui/material/CssBaseline';
import { createTheme, ThemeProvider } from '@mui/material/styles';
import { createRoot } from 'react-dom/client';
import { SignIn } from './sign-in.tsx';
import { Transactions } from './transactions.tsx';

const theme = createTheme({
  palette: { primary: { main: '#0b3d6b' }, background: { default: '#f2f5f8' } },
  typography: { button: { textTransform: 'none', fontWeight: 600 } },
});

createRoot(document.getElementById('root') as HTMLElement).render(
  <ThemeProvider theme={theme}>
    <CssBaseline />
    {location.pathname === '/sign-in' ? <SignIn /> : <Transactions />}
  </ThemeProvider>,
);
