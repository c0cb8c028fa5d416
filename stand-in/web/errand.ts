import { type Frame, paths } from '../wire.ts';
import { getJson, terminate } from './api.ts';
import { button, h } from './dom.ts';

// Polling, because a held request would take up one of the host's few connections.
const POLL_MS = 500;

function drivingRun(): Promise<Frame | null> {
  return getJson(`${paths.driver}?url=${encodeURIComponent(location.href)}`);
}

/** Covers the page, as Comet does, for as long as the agent drives it. */
async function coverWhileDriven(): Promise<void> {
  const run = await drivingRun();
  if (!run) return;
  const id = 'pplx-agent-0_0-overlay';
  const stop = button({ id: `${id}-stop-button`, class: 'primary' }, () => void terminate(run), 'Stop');
  const overlay = h('div', { id, class: 'backdrop' }, stop);
  document.body.append(overlay);
  while (await drivingRun()) await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  overlay.remove();
}

void coverWhileDriven();
