import { z } from 'zod';
import { LONGEST_WAIT_MS } from '../../base/wait.ts';
import type { BatchReport } from '../../steps/batch.ts';
import { runSteps, tabId } from '../tasks/batch-task.ts';
import { defineTool, type Tool } from '../tool.ts';
import { wordFirst } from '../wording/task.ts';

export const pdf: Tool = defineTool({
  name: 'pdf',
  description: 'Save the tab you used last as a PDF, or a URL.',
  input: {
    path: z.string().optional().describe('Default: downloads/page.pdf'),
    url: z.string().optional().describe('Open this first'),
    overwrite: z.boolean().optional(),
    tabId,
  },
  needs: 'identity',
  cliOnly: true,
  commands: [{ name: 'pdf', positional: ['path', 'url'] }],

  async run({ path: first, url: second, overwrite, tabId }, context) {
    const [path, url] = /^https?:/i.test(first ?? '') ? [second, first] : [first, second];
    const opening = url ? [{ action: 'navigate', url }, { action: 'wait' }] : [];
    const where = url ? tabId : (await context.tabs.forReading(tabId)).id;
    const options = { tabId: where, timeout: LONGEST_WAIT_MS, changesBudget: 0 };
    const report = (await runSteps([...opening, { action: 'pdf', path, overwrite }], options, context)) as BatchReport;
    return { ...report, path: report.steps.at(-1)?.path };
  },
  word: (report, delivery) => (report.path && !report.error ? { text: report.path } : wordFirst(report, delivery)),
});
