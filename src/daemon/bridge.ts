import { CometError, failureText, toCometError } from '../base/errors.ts';
import { log } from '../base/log.ts';
import { describeIssues, loosely } from '../base/loosely.ts';
import { Browsers } from '../browser/browsers.ts';
import { isNewer, type Reply, VERSION } from '../link/protocol.ts';
import { identify, requireFullIdentity } from '../ownership/identity.ts';
import { Names } from '../ownership/names.ts';
import { OwnedTabs } from '../ownership/owned-tabs.ts';
import { Registry } from '../ownership/registry.ts';
import { Perplexity } from '../perplexity/perplexity.ts';
import { BrowserSession } from '../tools/browser-session.ts';
import { FileRoot } from '../tools/file-root.ts';
import { TOOLS } from '../tools/index.ts';
import { Tasks } from '../tools/tasks.ts';
import type { Context, Delivery, Tool } from '../tools/tool.ts';
import { readVariables } from './config.ts';
import type { Settings } from './settings.ts';

export interface Caller {
  front: 'cli' | 'mcp';
  version: string;
  cwd: string;
  env: Record<string, string>;
  defaultName(): string;
}

const OLDER_DAEMON = `The daemon is still version ${VERSION}. Yours takes over once its tasks have ended and their answers are fetched, or after \`comet daemon stop\`.`;

/** Everything behind the fronts. Each call of a tool, from any of them, goes through `call`. */
export class Bridge {
  readonly names: Names;
  readonly tasks: Tasks;
  readonly #registry: Registry;
  readonly #perplexity: Perplexity;
  #callsInFlight = 0;

  constructor(
    readonly settings: Settings,
    private readonly daemon: Context['daemon'],
  ) {
    const { home } = settings;
    this.names = new Names(home);
    this.#registry = new Registry(home, new Browsers(() => settings.browser));
    this.#perplexity = new Perplexity(home, () => settings.current.site);
    this.tasks = new Tasks(this.#perplexity);
  }

  get hasWork(): boolean {
    return this.#callsInFlight > 0 || this.tasks.hasWork;
  }

  /** Never rejects: a failure is a reply too. */
  async call(name: string, args: Record<string, unknown>, caller: Caller, delivery: Delivery): Promise<Reply> {
    const warnings: string[] = [];
    this.#callsInFlight++;
    try {
      const tool = findTool(name, caller);
      if (tool.needs !== 'nothing') {
        this.settings.refresh();
        warnings.push(...this.settings.warningsFor(caller.env));
        if (isNewer(caller.version)) warnings.push(OLDER_DAEMON);
      }
      const input = parseInput(tool, args, warnings);
      const data = await tool.run(input, this.#contextFor(tool, input, caller, delivery));
      const { text, images, error } = tool.word(data, delivery);
      return { text: error ? failureText(error, text) : text, images, data, warnings, error };
    } catch (cause) {
      const { code, message } = toCometError(cause);
      if (code === 'INTERNAL') log(`${name} failed`, cause);
      return { text: failureText({ code, message }), warnings, error: { code, message } };
    } finally {
      this.#callsInFlight--;
    }
  }

  #contextFor(tool: Tool, input: object, caller: Caller, delivery: Delivery): Context {
    const { env, cwd } = caller;
    const fromEnv = { agentId: env.COMET_AGENT_ID, taskThreadId: env.COMET_TASK_THREAD_ID };
    const identity = identify([input, fromEnv], caller.defaultName);
    if (tool.needs === 'identity' && (this.settings.current.multiAgent || readVariables(env).multiAgent)) {
      requireFullIdentity(identity);
    }
    const tabs = new OwnedTabs(this.#registry, identity.owner);
    return {
      ...delivery,
      identity,
      tabs,
      desk: () => this.#perplexity.deskOf(tabs),
      tasks: this.tasks,
      files: new FileRoot(cwd, env.COMET_UPLOAD_ROOT, this.settings.home),
      session: new BrowserSession(this.#registry),
      daemon: this.daemon,
    };
  }
}

function findTool(name: string, { front }: Caller): Tool {
  const offered = TOOLS.filter((tool) => front === 'cli' || !tool.cliOnly);
  const tool = offered.find((candidate) => [name, `comet_${name}`].includes(candidate.name));
  if (tool) return tool;
  const names = offered.filter(({ cliOnly }) => !cliOnly).map((known) => known.name);
  throw new CometError('INVALID_INPUT', `Unknown tool: ${name}. The tools are ${names.join(', ')}.`);
}

function parseInput({ input }: Tool, args: Record<string, unknown>, warnings: string[]): object {
  const written = loosely(input, args) as object;
  const unknown = Object.keys(written).filter((name) => !Object.hasOwn(input.shape, name));
  if (unknown.length > 0) warnings.push(`Ignored unknown arguments: ${unknown.join(', ')}.`);
  const { data, error } = input.safeParse(written, {
    error: (issue) => (issue.input === undefined ? 'required' : undefined),
  });
  if (data) return data;
  const [first] = error.issues;
  throw new CometError(
    'INVALID_INPUT',
    first?.message.startsWith('Invalid mode') ? first.message : describeIssues(error),
  );
}
