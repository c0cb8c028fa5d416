import { Command as Commander, Option } from 'commander';
import { CometError, messageOf } from '../../base/errors.ts';
import { isRecord } from '../../base/json.ts';
import { VERSION } from '../../ipc/protocol.ts';
import type { CatalogEntry } from '../../tools/catalog.ts';
import type { Command } from '../../tools/tool.ts';
import { addArguments } from './arguments.ts';
import { checkOptions, envFor, type GlobalOptions, wantsJson } from './global-options.ts';
import { writeOut } from './output.ts';
import { runCall } from './run-call.ts';

const GROUPS: Record<string, string> = {
  threads: "List, search and read the account's Perplexity threads",
  tabs: 'List, open, close and hand over tabs',
  groups: 'List and arrange tab groups',
  lifecycle: 'Start, update or end a run of your own',
  runs: 'List, search, show, follow, export, prune and import runs',
  secret: 'Store, list or remove passwords and keys for one-time codes',
  token: 'Make, list or revoke the tokens of remote agents',
  passphrase: 'Set or remove the passphrase that proves it is you who confirms',
  playbook: 'List, check, run, save and resume playbooks',
  session: 'Start, show or quit the browser; pause or resume all agents',
  schedule: 'Run playbooks by the clock',
  fleet: "Join or leave a fleet, or list a Command Center's bridges",
  daemon: 'Show or end the daemon, or start it at login',
};
const ALSO_GLOBAL = { agent: 'agent-id', thread: 'task-thread-id' };
const ALSO_COMMANDS: Record<string, string[]> = { status: ['task-status', 'task_status'] };
const FOOTER = `
Examples:
  comet ask "Why is the sky blue?"
  git diff | comet search "Review this change"
  comet search --mode research --json "Heat pumps in cold climates"
  comet browse https://example.com --content
  comet act click 'link "Learn more"'

Exit codes: 0 done, 1 failed, 2 bad usage or input, 3 refused by identity or ownership`;

/** Every command but `call` derives from a tool's declaration. */
export function buildProgram(catalog: CatalogEntry[], argv: string[]): Commander {
  const program = new Commander('comet')
    .description('Work in your own signed-in browser, and ask Perplexity through it.')
    .version(VERSION)
    .option('--json', 'print the result as JSON')
    .option('--format <format>', "text or json, or one of the command's own")
    .option('--agent <id>', 'act as this agent (COMET_AGENT_ID)')
    .option('--thread <id>', "the agent's task thread (COMET_TASK_THREAD_ID)")
    .option('--fallback', 'put on record that the shell is your second choice')
    .option('--profile <name>', 'use a second browser profile, with its own daemon')
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .addHelpText('after', FOOTER)
    .configureOutput({ writeOut, outputError: () => {} })
    .exitOverride();
  for (const [name, other] of Object.entries(ALSO_GLOBAL)) {
    program.addOption(new Option(`--${other} <id>`).hideHelp());
    program.on(`option:${other}`, (value) => program.setOptionValue(name, value));
  }

  // Setting up every command takes a good part of a short call's time.
  const all = catalog.flatMap((tool) => tool.commands.map((command) => ({ tool, command })));
  const named = all.filter(({ command }) => command.name.split(' ')[0] === argv[0]);
  for (const { tool, command } of named.length > 0 ? named : all) addCommand(program, tool, command);
  program
    .command('call')
    .description('Call any tool, with its arguments as JSON')
    .argument('<tool>', catalog.map(({ name }) => name).join(', '))
    .argument('[json]', 'an object, or - to read it from stdin', '{}')
    .action(async (tool: string, json: string) => {
      const text = json === '-' ? await (await import('./stdin.ts')).readStdin('required') : json;
      await runCall(tool, parseArguments(text), {}, program.opts<GlobalOptions>());
    });
  return program;
}

function addCommand(program: Commander, tool: CatalogEntry, spec: Command): void {
  const [first = '', second] = spec.name.split(' ');
  const group = (): Commander =>
    program.commands.find((known) => known.name() === first) ?? program.command(first).description(GROUPS[first] ?? '');
  const command = second ? group().command(second, { isDefault: spec.isDefault }) : program.command(first);
  command
    .aliases(ALSO_COMMANDS[spec.name] ?? [])
    .summary(spec.summary ?? tool.description.replace(/[.:](\s.*)?$/s, ''))
    .description(spec.summary ?? tool.description);

  const fields = tool.schema.properties ?? {};
  const givenArguments = addArguments(command, fields, spec);
  if (spec.stdin) command.addHelpText('after', `\nPiped text is the ${spec.stdin.join(', or else the ')}.`);

  command.action(async () => {
    const options = program.opts<GlobalOptions>();
    const formats = fields.format?.enum ?? [];
    const args: Record<string, unknown> = {
      ...spec.defaults,
      ...givenArguments(),
      ...(formats.includes(options.format?.toLowerCase() ?? '') && { format: options.format }),
      ...spec.fixed,
      ...(spec.variables && { variables: variablesOf(spec.variables, options) }),
    };
    if (spec.stdin && args[spec.stdinUnless ?? ''] === undefined)
      await (await import('./stdin.ts')).addStdin(args, spec.stdin, (name) => fields[name]?.type === 'array');
    if (spec.guide === 'self-test' && args.selfTest) return runSelfTest(args, options);
    await runCall(tool.name, args, spec, options, formats);
    if (spec.guide === 'browser-setup' && !args.dryRun && !args.clientsOnly && !wantsJson(options)) {
      const isPerson = process.stdin.isTTY && process.stderr.isTTY;
      if (isPerson) await (await import('./guides/browser-setup.ts')).setUpBrowser(envFor(options));
    }
  });
}

async function runSelfTest({ live, record }: Record<string, unknown>, options: GlobalOptions): Promise<void> {
  checkOptions(options, []);
  if (live || record) throw new CometError('INVALID_INPUT', 'Run --self-test by itself, without --live or --record.');
  await (await import('./guides/self-test.ts')).selfTest(envFor(options), wantsJson(options));
}

function variablesOf(names: string[], options: GlobalOptions): Record<string, string | undefined> {
  const env = envFor(options);
  return Object.fromEntries(names.map((name) => [name, env[name]]));
}

function parseArguments(json: string): Record<string, unknown> {
  try {
    const args = JSON.parse(json);
    if (!isRecord(args)) throw new Error('it is not an object');
    return args;
  } catch (error) {
    throw new CometError('INVALID_INPUT', `The arguments must be JSON, like '{"prompt":"Hello"}': ${messageOf(error)}`);
  }
}
