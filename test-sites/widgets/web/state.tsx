import type { ReactNode } from 'react';

/** What the app believes, which can differ from what its inputs show. */
export function State(state: Record<string, unknown>): ReactNode {
  return <output id="state">{JSON.stringify(state)}</output>;
}
