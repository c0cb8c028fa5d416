import { z } from 'zod';
import type { Changes } from '../base/wait.ts';
import type { Progress } from '../link/protocol.ts';
import { Batch, type BatchRequest } from '../steps/batch.ts';
import { parseSteps } from '../steps/step.ts';
import { describeCurrent, describeStep } from './batch-text.ts';
import type { Task, TaskReport } from './task.ts';
import type { Context } from './tool.ts';

const DEFAULT_WAIT_MS = 45_000;
/** A batch that brings back data has less room for what else has changed. */
const CHANGES_BUDGET = { usual: 3000, besideData: 600 };

export const tabId: z.ZodOptional<z.ZodString> = z.string().optional();

/** The arguments of every tool that runs steps. */
export const BATCH_ARGUMENTS = {
  tabId,
  timeout: z.number().min(0).optional().describe('How long to wait, in ms (45000). The work goes on after it'),
  requestId: z.string().optional().describe('A repeated id runs nothing again'),
};

export interface BatchOptions {
  tabId?: string;
  timeout?: number;
  requestId?: string;
  changesBudget?: number;
}

/** Runs steps as they are written, and waits for their end or the caller's timeout. */
export function runSteps(written: unknown[], options: BatchOptions, context: Context): Promise<TaskReport> {
  const { tasks, tabs, files } = context;
  const task = tasks.begin(context, options.requestId, () => {
    const steps = parseSteps(written);
    const bringsData = steps.some(({ action }) => action === 'extract');
    const { tabId, changesBudget = bringsData ? CHANGES_BUDGET.besideData : CHANGES_BUDGET.usual } = options;
    return new BatchTask({ steps, tabId, tabs, files, changesBudget });
  });
  return tasks.wait(task, options.timeout || DEFAULT_WAIT_MS, context);
}

export class BatchTask implements Task {
  readonly kind = 'steps';
  readonly id: string;
  readonly changes: Changes;
  readonly #batch: Batch;

  constructor(request: BatchRequest) {
    this.#batch = new Batch(request);
    this.id = this.#batch.id;
    this.changes = this.#batch.changes;
    void this.#batch.run();
  }

  get isWorking(): boolean {
    return this.#batch.isWorking;
  }

  progress(): Progress {
    const report = this.#batch.report();
    return { steps: report.steps.map(describeStep), current: describeCurrent(report) };
  }

  async report(): Promise<TaskReport> {
    return this.#batch.report();
  }

  stop(): Promise<boolean> {
    return this.#batch.stop();
  }
}
