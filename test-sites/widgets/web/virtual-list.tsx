import Button from '@mui/material/Button';
import { type ReactElement, type ReactNode, useState } from 'react';
import { List, type RowComponentProps } from 'react-window';
import { State } from './state.tsx';

export function VirtualList(): ReactNode {
  const [opened, setOpened] = useState<number | null>(null);
  return (
    <>
      <List
        aria-label="Invoices"
        rowComponent={Row}
        rowCount={10_000}
        rowHeight={40}
        rowProps={{ onOpen: setOpened }}
        style={{ height: 400 }}
      />
      <State opened={opened} />
    </>
  );
}

function Row({
  index,
  style,
  ariaAttributes,
  onOpen,
}: RowComponentProps<{ onOpen(invoice: number): void }>): ReactElement {
  const invoice = index + 1;
  return (
    <div
      {...ariaAttributes}
      style={{ ...style, display: 'flex', alignItems: 'center', justifyContent: 'space-between' }}
    >
      <span>Invoice {invoice}</span>
      <Button aria-label={`Open invoice ${invoice}`} onClick={() => onOpen(invoice)}>
        Open
      </Button>
    </div>
  );
}
