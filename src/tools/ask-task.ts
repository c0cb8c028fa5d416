import { ignore } from '../base/errors.ts';
import type { Changes } from '../base/wait.ts';
import type { Progress } from '../link/protocol.ts';
import type { Ask, Prompt } from '../perplexity/ask.ts';
import type { Where } from '../perplexity/desk.ts';
import { describeNeed, wordQuestions } from './report-text.ts';
import type { Task, TaskReport } from './task.ts';
import type { Context, Delivery } from './tool.ts';

export class AskTask implements Task {
  readonly kind = 'ask';
  readonly id: string;
  readonly changes: Changes;

  static start({ desk, tabs }: Pick<Context, 'desk' | 'tabs'>, prompt: Prompt, where: Where): AskTask {
    tabs.policy.checkErrands();
    const ask = desk().ask(prompt, where);
    tabs.chat.turnToChat();
    const errand = {
      changes: ask.changes,
      isWorking: () => ask.isWorking,
      browsingUrl: () => ask.report().browsingUrl,
    };
    tabs.chat.claimErrandTabs(errand).catch(ignore);
    return new AskTask(ask);
  }

  private constructor(private readonly ask: Ask) {
    this.id = ask.id;
    this.changes = ask.changes;
  }

  get isWorking(): boolean {
    return this.ask.isWorking;
  }

  get need(): object | undefined {
    return this.ask.need;
  }

  progress(): Progress {
    const { steps, currentStep = '', browsingUrl, partialAnswer, waitingFor } = this.ask.report();
    const current = browsingUrl && !currentStep.includes(browsingUrl) ? `${currentStep} (${browsingUrl})` : currentStep;
    const notice = waitingFor && describeNeed(waitingFor, 'cli');
    const form = waitingFor?.kind === 'answers' ? { taskId: this.id, ...wordQuestions(waitingFor) } : undefined;
    return { steps, current, draft: partialAnswer, notice, form };
  }

  async report({ wantsData }: Delivery): Promise<TaskReport> {
    if (wantsData) await this.ask.awaitRelated();
    return { kind: 'ask', ...this.ask.report() };
  }

  stop(): Promise<boolean> {
    return this.ask.stop();
  }

  answer(answers: string[]): Promise<void> {
    return this.ask.answer(answers);
  }
}
