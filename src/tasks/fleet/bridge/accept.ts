import { attempt, CometError } from '../../../base/errors.ts';
import { timings } from '../../../base/timings.ts';
import { checkSteps } from '../../../steps/check.ts';
import { parseSteps } from '../../../steps/step.ts';
import { type Plan, prepare } from '../../playbook/plan.ts';
import { JOB_VERSION, type Job, type JobWork } from '../../queue/job.ts';
import type { CallerPolicy, CallerScope } from '../../scope.ts';
import { knownValues, type Order, orderSchema } from '../order.ts';
import { parsed } from '../protocol.ts';

export function readOrder(sent: unknown): Order {
  try {
    return parsed(orderSchema, sent, 'The task');
  } catch (error) {
    const { message } = error as CometError;
    throw new CometError('VERSION_MISMATCH', `${message} Run the same version of Comet Bridge on both machines.`);
  }
}

export function jobFor({ work, timeoutMs }: Order, terms: CallerPolicy): Job {
  return { version: JOB_VERSION, work: workOf(work), terms, timeoutMs, endsWithDaemon: true };
}

/** Puts the task's files into its folder, and throws if this bridge cannot do it, as far as that shows beforehand. */
export async function unpackAndCheck(order: Order, scope: CallerScope): Promise<void> {
  for (const { path, content } of order.files)
    await scope.files.write({ path }, 'file', Buffer.from(content, 'base64'));
  const { needsBrowser } = check(workOf(order.work), scope);
  // A browser that is only slow to start must not let the offer lapse.
  if (needsBrowser) await scope.tabs.checkBrowser(timings.fleetOffer / 2);
}

function check(work: JobWork, scope: CallerScope): { needsBrowser: boolean } {
  const { policy } = scope.tabs;
  if (work.kind === 'steps') {
    checkSteps(parseSteps(work.steps), scope);
    return { needsBrowser: true };
  }
  if (work.kind === 'errand') {
    policy.checkErrands(true);
    scope.perplexity();
    return { needsBrowser: true };
  }
  const { playbook, inputs } = prepare(work.plan, scope);
  // Only steps that are sure to be reached.
  const opening = playbook.steps.filter(({ action }) => action === 'navigate' || action === 'login');
  for (const url of knownValues(opening, 'url', playbook, inputs))
    if (attempt(() => new URL(url).host)) policy.checkUrl(url);
  return { needsBrowser: opening.length > 0 };
}

function workOf(work: Order['work']): JobWork {
  if (work.kind !== 'playbook') return work;
  const { copy, inputs, today } = work;
  const plan: Plan = { version: 1, file: copy[0]?.file ?? '', copy, anyPath: false, inputs, withheld: [], today };
  return { kind: 'playbook', plan };
}
