import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Recordings of the real site are other people's data, and live beside the checkout if anywhere. */
export function capture(name = '') {
  return join(process.env.COMET_CAPTURES ?? fileURLToPath(new URL('../../../shared/captures', import.meta.url)), name);
}
