import { batchBody, wordBatch } from './batch-text.ts';
import { pageOf } from './paging.ts';
import { answerWithSources, wordAsk, wordPoll } from './report-text.ts';
import type { TaskReport } from './task.ts';
import type { Delivery, Worded } from './tool.ts';

/** The reply to the call that began a task. A repeated `requestId` can bring a task of any kind. */
export function wordFirst(report: TaskReport, delivery: Delivery): Worded {
  return report.kind === 'ask' ? wordAsk(report, delivery) : wordBatch(report, 0, delivery);
}

export function wordPolled(report: TaskReport, from: number, delivery: Delivery): Worded {
  if (report.kind === 'ask') return wordPoll(report, from, delivery);
  const worded = wordBatch(report, from, delivery);
  return report.status === 'completed' ? { ...worded, text: `Status: COMPLETED\n\n${worded.text}` } : worded;
}

export function isLastPage(report: TaskReport, from: number, pageSize: number): boolean {
  const { to, total } = pageOf(report.kind === 'ask' ? answerWithSources(report) : batchBody(report), from, pageSize);
  return to === total;
}
