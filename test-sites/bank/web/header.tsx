import AppBar from '@mui/material/AppBar';
import SvgIcon from '@mui/material/SvgIcon';
import Toolbar from '@mui/material/Toolbar';
import Typography from '@mui/material/Typography';
import type { ReactNode } from 'react';

export function Header({ children }: { children?: ReactNode }): ReactNode {
  return (
    <AppBar position="sticky" elevation={1}>
      <Toolbar variant="dense" sx={{ gap: 2 }}>
        <SvgIcon>
          <path d="M12 2 2 7v2h20V7zM4 11h3v7H4zm6.5 0h3v7h-3zm6.5 0h3v7h-3zM2 20h20v2H2z" />
        </SvgIcon>
        <Typography variant="h6" component="div" sx={{ flexGrow: 1 }}>
          Example Bank
        </Typography>
        {children}
      </Toolbar>
    </AppBar>
  );
}
