export interface RunSettings {
  /** An outside Command Center. */
  lifecycleUrl?: string;
  lifecycleToken?: string;
  /** A run that a caller holds open is aborted after this long without a sign of life. */
  silenceMinutes: number;
  /** A run that was made for loose page actions is completed after this long without one. */
  actionsMinutes: number;
  keepDays: number;
  keepRuns: number;
}

export const DEFAULT_RUN_SETTINGS = {
  silenceMinutes: 120,
  actionsMinutes: 5,
  keepDays: 90,
  keepRuns: 100_000,
} satisfies RunSettings;
