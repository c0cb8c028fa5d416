/** Far above real use. They are there so that a mistake ends soon. A file's size is limited where it is read. */
export const LIMITS = {
  stepsInFile: 10_000,
  nesting: 20,
  includeDepth: 10,
  files: 200,
  rounds: 10_000,
  stepsInRun: 100_000,
  retries: 10,
} as const;
