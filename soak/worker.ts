import type { Agent, Reply } from '../scripts/rig/agent.ts';
import type { Rig } from '../scripts/rig/rig.ts';
import { messageOf } from '../src/base/errors.ts';
import type { Findings, Random } from './findings.ts';

const WAIT_MS = 10_000;
/** On top of a call's own timeout: a daemon may have to start, on a machine that is busy. */
const SLACK_MS = 15_000;
/** For a call that takes no timeout: clients give up after about a minute. */
const LONGEST_CALL_MS = 50_000;
const MOST_POLLS = 18;

export const PLAYBOOK = {
  inputs: { url: null, reference: null },
  steps: orderSteps('{{ url }}', '{{ reference }}'),
};

/** One agent. Like a good one, it sends a call again with its `requestId` when the reply was lost. */
export class Worker {
  /** The references of the orders that it was told were sent. */
  readonly confirmed: string[] = [];
  /** The last status that it was told of each of its runs. */
  readonly acknowledged = new Map<string, string>();
  agent: Agent | undefined;
  #jobs = 0;

  constructor(
    readonly name: string,
    private readonly rig: Rig,
    private readonly siteUrl: string,
    private readonly random: Random,
    private readonly findings: Findings,
  ) {}

  async workUntil(isOver: () => boolean): Promise<void> {
    const jobs = {
      ask: this.#ask,
      browse: this.#browse,
      replay: this.#replay,
      read: this.#read,
      lifecycle: this.#lifecycle,
    };
    while (!isOver()) {
      const kind = this.random(Object.keys(jobs) as (keyof typeof jobs)[]);
      const { text, isError } = await jobs[kind].call(this, `${this.name}-${++this.#jobs}`);
      const code = /^Code: (\w+)/m.exec(text)?.[1] ?? 'other';
      this.findings.count(`${kind}: ${isError ? code : 'done'}`);
      this.findings.expect(
        !isError || !['INTERNAL', 'other', 'OWNERSHIP'].includes(code),
        `${this.name} got: ${text.slice(0, 300)}`,
      );
      if (/DIALOG_OPEN|^Dialog:/m.test(text))
        await this.#finish('comet_act', { steps: [{ action: 'dialog', value: 'dismiss', timeout: 0 }] });
    }
  }

  async #ask(reference: string): Promise<Reply> {
    const reply = await this.#finish('comet_ask', {
      prompt: `What is ${reference}?`,
      requestId: reference,
      newChat: this.random([true, false]),
    });
    this.findings.expect(
      reply.isError || reply.text.includes(`What is ${reference}?`),
      `The ask ${reference} got: ${reply.text.slice(0, 300)}`,
    );
    return reply;
  }

  #browse(reference: string): Promise<Reply> {
    return this.#order(reference, 'comet_act', { steps: orderSteps(this.#formUrl, reference) });
  }

  async #replay(reference: string): Promise<Reply> {
    const reply = await this.#order(reference, 'comet_playbook', {
      action: 'run',
      name: 'order.json',
      inputs: { url: this.#formUrl, reference },
    });
    const runId = reply.isError && /\bplay-\w+/.exec(reply.text)?.[0];
    return runId
      ? this.#order(reference, 'comet_playbook', { action: 'resume', runId, requestId: `${reference} again` })
      : reply;
  }

  async #read(): Promise<Reply> {
    const reply = await this.#call(this.random(['comet_read_page', 'comet_screenshot']), {});
    const [other] = reply.text.match(/agent-\d+\b/g)?.filter((name) => name !== this.name) ?? [];
    this.findings.expect(!other, `${this.name} has read a page of ${other}`);
    return reply;
  }

  async #lifecycle(runId: string): Promise<Reply> {
    const operate = async (action: string): Promise<Reply> => {
      const reply = await this.#call(`comet_lifecycle_${action}`, { runId });
      if (!reply.isError) this.acknowledged.set(runId, JSON.parse(reply.text).status);
      return reply;
    };
    const started = await operate('start');
    return started.isError ? started : operate(this.random(['complete', 'abort', 'fail']));
  }

  get #formUrl(): string {
    return `${this.siteUrl}/form?of=${this.name}`;
  }

  async #order(reference: string, tool: string, args: object): Promise<Reply> {
    const reply = await this.#finish(tool, { requestId: reference, ...args });
    if (!reply.isError) this.confirmed.push(reference);
    return reply;
  }

  async #finish(tool: string, args: object): Promise<Reply> {
    const send = (): Promise<Reply> => this.#call(tool, { ...args, timeout: WAIT_MS });
    let reply = await send();
    if (/^Code: (DAEMON|CLIENT)_LOST/m.test(reply.text)) reply = await send();
    for (let polls = 0; /^Status: WORKING/m.test(reply.text); polls++) {
      const task_id = /^Task ID: (\S+)/m.exec(reply.text)?.[1];
      if (polls === MOST_POLLS) {
        this.findings.expect(false, `A task of ${this.name} has not ended: ${reply.text}`);
        await this.#call('comet_stop', { task_id });
        return { text: 'Code: STOPPED', isError: true };
      }
      reply = await this.#call('comet_poll', { task_id, timeout: WAIT_MS });
    }
    return /^Status: IDLE/.test(reply.text) ? { text: 'Code: STOPPED', isError: true } : reply;
  }

  async #call(tool: string, args: { timeout?: number; task_id?: string; runId?: string }): Promise<Reply> {
    try {
      this.agent ??= await this.rig.connect();
      const startedAt = performance.now();
      const reply = await this.agent.call(tool, { ...args, agentId: this.name });
      const ms = Math.round(performance.now() - startedAt);
      this.findings.expect(
        ms < (args.timeout ? args.timeout + SLACK_MS : LONGEST_CALL_MS),
        `${tool} of ${this.name} took ${ms} ms: ${reply.text.slice(0, 200)}`,
      );
      return reply;
    } catch (error) {
      this.findings.expect(!/timed out/i.test(messageOf(error)), `${tool} of ${this.name} never returned`);
      await this.agent?.client.close();
      this.agent = undefined;
      return { text: 'Code: CLIENT_LOST', isError: true };
    }
  }
}

function orderSteps(url: string, reference: string): object[] {
  return [
    { action: 'navigate', url },
    { action: 'fill', target: 'textbox "Reference"', value: reference },
    { action: 'click', target: 'button "Send"' },
    { action: 'expect', text: `Sent ${reference}.` },
  ];
}
