import { CometError, toCometError } from '../base/errors.ts';
import { log } from '../base/log.ts';
import { describeIssues, loosely } from '../base/loosely.ts';
import { Browsers } from '../browser/browsers.ts';
import { FileRoot } from '../guards/file-root.ts';
import { Policy } from '../guards/policy.ts';
import { Secrets } from '../guards/secrets.ts';
import { isNewer, type Progress, type Reply, VERSION } from '../link/protocol.ts';
import { BrowserSession } from '../ownership/browser-session.ts';
import { type Claim, identify, requireFullIdentity } from '../ownership/identity.ts';
import { Names } from '../ownership/names.ts';
import { OwnedTabs } from '../ownership/owned-tabs.ts';
import { Presence } from '../ownership/presence.ts';
import { Registry } from '../ownership/registry.ts';
import { Perplexity } from '../perplexity/perplexity.ts';
import { TOOLS } from '../tools/index.ts';
import { failureOf } from '../tools/page-text.ts';
import { Tasks } from '../tools/tasks.ts';
import type { Context, Delivery, Tool } from '../tools/tool.ts';
import { readVariables } from './config.ts';
import { rulesFor } from './rules.ts';
import type { Settings } from './settings.ts';

export interface Caller {
  front: 'cli' | 'mcp';
  version: string;
  cwd: string;
  env: Record<string, string>;
  defaultName(): string;
  /** Aborts when a client that stays connected has gone. Until then its own tabs are not tidied away. */
  left?: AbortSignal;
}

const OLDER_DAEMON = `The daemon is still version ${VERSION}. Yours takes over once its tasks have ended and their answers are fetched, or after \`comet daemon stop\`.`;

/** Everything behind the fronts. Each call of a tool, from any of them, goes through `call`. */
export class Bridge {
  readonly names: Names;
  readonly tasks: Tasks = new Tasks();
  /** The ports on which the daemon itself listens. No agent's tab may reach them. */
  readonly ownPorts = new Set<string>();
  readonly #secrets = new Secrets();
  readonly #presence: Presence;
  readonly #staying = new WeakSet<AbortSignal>();
  readonly #registry: Registry;
  readonly #perplexity: Perplexity;
  #callsInFlight = 0;

  constructor(
    readonly settings: Settings,
    private readonly daemon: Context['daemon'],
  ) {
    const { home } = settings;
    this.names = new Names(home);
    this.#registry = new Registry(
      home,
      new Browsers(() => settings.browser),
      this.#secrets,
      () => settings.current.tabGroups,
    );
    this.#presence = new Presence(this.#registry, (owner) => this.tasks.of(owner).some((task) => task.isWorking));
    this.#perplexity = new Perplexity(home, () => settings.current.site);
  }

  get hasWork(): boolean {
    return this.#callsInFlight > 0 || this.tasks.hasWork;
  }

  async tidy(): Promise<void> {
    for (const owner of await this.#presence.tidy(this.settings.current.tidyAfterMinutes * 60_000))
      this.tasks.forget(owner);
  }

  /** Never rejects: a failure is a reply too. Nothing leaves here with a known secret in it. */
  async call(name: string, args: Record<string, unknown>, caller: Caller, delivery: Delivery): Promise<Reply> {
    const secrets = this.#secrets;
    const { onProgress } = delivery;
    const masking = {
      ...delivery,
      onProgress: onProgress && ((progress: Progress) => onProgress(secrets.maskAll(progress))),
    };
    const warnings: string[] = [];
    let leave: (() => void) | undefined;
    this.#callsInFlight++;
    try {
      const tool = findTool(name, caller);
      if (tool.needs !== 'nothing') {
        this.settings.refresh();
        warnings.push(...this.settings.warningsFor(caller.env));
        if (isNewer(caller.version)) warnings.push(OLDER_DAEMON);
      }
      const input = parseInput(tool, args, warnings);
      const context = {
        ...masking,
        ...this.#servicesFor(tool, input, caller),
        warn: (message: string) => void warnings.push(message),
      };
      if (tool.needs === 'identity') leave = this.#welcome(context.identity.owner, input, caller);
      const data = secrets.maskAll(await tool.run(input, context));
      const worded = tool.word(data, delivery);
      return { ...worded, text: worded.error ? failureOf(worded.error, worded.text) : worded.text, data, warnings };
    } catch (cause) {
      const { code, message } = toCometError(cause);
      if (code === 'INTERNAL') log(`${name} failed`, cause);
      const error = { code, message: secrets.mask(message) };
      return { text: failureOf(error), warnings, error };
    } finally {
      leave?.();
      this.#callsInFlight--;
    }
  }

  #servicesFor(tool: Tool, input: object, caller: Caller): Omit<Context, keyof Delivery | 'warn'> {
    const { env, cwd } = caller;
    const fromEnv = { agentId: env.COMET_AGENT_ID, taskThreadId: env.COMET_TASK_THREAD_ID };
    const identity = identify([input, fromEnv], caller.defaultName);
    if (tool.needs === 'identity' && (this.settings.current.multiAgent || readVariables(env).multiAgent)) {
      requireFullIdentity(identity);
    }
    const files = new FileRoot(cwd, env.COMET_UPLOAD_ROOT, this.settings.home);
    const rules = rulesFor(this.settings.current, identity.owner, tool.needs === 'nothing' ? {} : env);
    const policy = new Policy({ ...rules, privatePorts: () => this.#privatePorts() });
    const tabs = new OwnedTabs(this.#registry, identity.owner, { policy, files });
    return {
      identity,
      tabs,
      desk: () => {
        policy.checkUrl(this.settings.current.site.url);
        return this.#perplexity.deskOf(tabs.chat);
      },
      tasks: this.tasks,
      files,
      session: new BrowserSession(this.#registry),
      daemon: this.daemon,
    };
  }

  /** A sub-agent, which names itself in each call, is present for that call alone. */
  #welcome(owner: string, { agentId, taskThreadId }: Claim, { left }: Caller): () => void {
    if (left && !left.aborted && !agentId && !taskThreadId && !this.#staying.has(left)) {
      this.#staying.add(left);
      left.addEventListener('abort', this.#presence.stay(owner));
    }
    return this.#presence.stay(owner);
  }

  #privatePorts(): string[] {
    const debugPort = this.#registry.browsers.current?.info.endpoint.replace(/.*:/, '');
    return [...(debugPort ? [debugPort] : []), ...this.ownPorts];
  }
}

function findTool(name: string, { front }: Caller): Tool {
  const offered = TOOLS.filter((tool) => front === 'cli' || !tool.cliOnly);
  const tool = offered.find((candidate) => [name, `comet_${name}`].includes(candidate.name));
  if (tool) return tool;
  const names = offered.filter(({ cliOnly }) => !cliOnly).map((known) => known.name);
  throw new CometError('INVALID_INPUT', `Unknown tool: ${name}. The tools are ${names.join(', ')}.`);
}

function parseInput({ input, otherNames = {} }: Tool, args: Record<string, unknown>, warnings: string[]): object {
  const renamed = Object.entries(args).map(([name, value]) => [
    Object.hasOwn(otherNames, name) ? otherNames[name] : name,
    value,
  ]);
  const written = loosely(input, Object.fromEntries(renamed)) as object;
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
