import CssBaseline from '@mui/material/CssBaseline';
import { createTheme, ThemeProvider } from '@mui/material/styles';
import { createRoot } from 'react-dom/client';
import { Payments } from './payments.tsx';
import { SignIn } from './sign-in.tsx';
import { Transactions } from './transactions.tsx';

const theme = createTheme({
  palette: { primary: { main: '#0b3d6b' }, background: { default: '#f2f5f8' } },
  typography: { button: { textTransform: 'none', fontWeight: 600 } },
});

const Page = { '/sign-in': SignIn, '/payments': Payments }[location.pathname] ?? Transactions;
const root = document.body.firstElementChild as HTMLElement;

createRoot(root, { identifierPrefix: root.dataset.idPrefix }).render(
  <ThemeProvider theme={theme}>
    <CssBaseline />
    <Page />
  </ThemeProvider>,
);
