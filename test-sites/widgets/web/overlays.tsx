import Button from '@mui/material/Button';
import Dialog from '@mui/material/Dialog';
import DialogActions from '@mui/material/DialogActions';
import DialogContent from '@mui/material/DialogContent';
import DialogTitle from '@mui/material/DialogTitle';
import Menu from '@mui/material/Menu';
import MenuItem from '@mui/material/MenuItem';
import Slide from '@mui/material/Slide';
import TextField from '@mui/material/TextField';
import Tooltip from '@mui/material/Tooltip';
import { type ReactNode, useState } from 'react';
import { State } from './state.tsx';

/** Slides in, so its buttons are in the page before they are in their place. */
export function RenameDialog(): ReactNode {
  const [open, setOpen] = useState(false);
  const [name, setName] = useState('Untitled');
  const [draft, setDraft] = useState(name);

  function close(kept: string): void {
    setName(kept);
    setDraft(kept);
    setOpen(false);
  }

  return (
    <>
      <Button variant="contained" onClick={() => setOpen(true)}>
        Rename
      </Button>
      <Dialog open={open} onClose={() => close(name)} slots={{ transition: Slide }}>
        <DialogTitle>Rename report</DialogTitle>
        <DialogContent>
          <TextField label="Name" margin="dense" value={draft} onChange={(event) => setDraft(event.target.value)} />
        </DialogContent>
        <DialogActions>
          <Button onClick={() => close(name)}>Cancel</Button>
          <Button onClick={() => close(draft)}>Save</Button>
        </DialogActions>
      </Dialog>
      <State open={open} name={name} />
    </>
  );
}

export function ActionsMenu(): ReactNode {
  const [anchor, setAnchor] = useState<HTMLElement | null>(null);
  const [chosen, setChosen] = useState<string | null>(null);
  const open = anchor !== null;

  function choose(action: string): void {
    setChosen(action);
    setAnchor(null);
  }

  return (
    <>
      <Button
        variant="outlined"
        aria-haspopup="menu"
        aria-expanded={open}
        onClick={(event) => setAnchor(event.currentTarget)}
      >
        Actions
      </Button>
      <Menu open={open} anchorEl={anchor} onClose={() => setAnchor(null)}>
        {['Duplicate', 'Share', 'Delete'].map((action) => (
          <MenuItem key={action} disabled={action === 'Delete'} onClick={() => choose(action)}>
            {action}
          </MenuItem>
        ))}
      </Menu>
      <State open={open} chosen={chosen} />
    </>
  );
}

export function ArchiveTooltip(): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Tooltip
        describeChild
        title="Kept for seven years"
        open={open}
        onOpen={() => setOpen(true)}
        onClose={() => setOpen(false)}
      >
        <Button variant="outlined">Archive</Button>
      </Tooltip>
      <State open={open} />
    </>
  );
}
