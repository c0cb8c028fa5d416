// Only type-checked, against the installed package.
import { type Client, CometError, createClient, type ErrorCode, type Result, WorkError } from 'comet-bridge';

const comet: Client = createClient();

export async function rightUses() {
  const answer: string | undefined = (await comet.ask({ prompt: 'Why?', mode: 'research' })).answer;
  const { steps }: Result<'comet_act'> = await comet.act({ steps: [{ action: 'extract', target: 'table' }] });
  const cell: string | undefined = steps[0]?.rows?.rows[0]?.Amount;
  const runId: string = (await comet.lifecycleStart()).runId;
  const status = await comet.taskStatus({ runId });
  const children: string[] = 'children' in status ? status.children.map((child) => child.owner) : [];
  const files: string[] | undefined = (await comet.delegate({ description: 'Pay', inputs: { sum: 1 } })).result?.files;
  const health: 'healthy' | 'degraded' | 'down' | 'unknown' = (await comet.health()).status;
  return [answer, cell, children, files, health];
}

export function codeOf(error: unknown): ErrorCode | undefined {
  if (error instanceof WorkError && error.result.status === 'stopped') return 'STOPPED';
  return error instanceof CometError ? error.code : undefined;
}

export async function wrongUses() {
  // @ts-expect-error: it needs a prompt
  await comet.ask();
  // @ts-expect-error: no such mode
  await comet.ask({ prompt: 'Why?', mode: 'loud' });
  // @ts-expect-error: no such action
  await comet.act({ steps: [{ action: 'clack' }] });
  // @ts-expect-error: it needs a runId
  await comet.lifecycleFail({ reason: 'None' });
  // @ts-expect-error: a reading has no answer
  (await comet.readPage()).answer;
  // @ts-expect-error: only a person approves
  await comet.approve();
}
