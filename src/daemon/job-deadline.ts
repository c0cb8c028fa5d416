import type { Pause } from '../ownership/pause.ts';
import type { Runs } from '../runs/runs.ts';

/** Gives a run a deadline that stands still during `pause`. Returns the function that stops following the pause. */
export function keepDeadline(runs: Runs, runId: string, timeoutMs: number, pause: Pause | undefined): () => void {
  let leftMs = timeoutMs;
  let endsAt: number | undefined;
  const follow = (): void => {
    if (endsAt !== undefined) leftMs = endsAt - Date.now();
    endsAt = pause?.since ? undefined : Date.now() + leftMs;
    runs.settle(runId, 'update', { deadlineAt: endsAt === undefined ? null : new Date(endsAt).toISOString() });
  };
  follow();
  return pause?.changes.on(follow) ?? (() => {});
}
