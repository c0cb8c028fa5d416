import { Command as Commander, Option } from 'commander';
import { CometError, messageOf } from '../base/errors.ts';
import { isRecord } from '../base/json.ts';
import { VERSION } from '../link/protocol.ts';
import type { CatalogEntry, Schema } from '../tools/catalog.ts';
import type { Command } from '../tools/tool.ts';
import { type GlobalOptions, runCall } from './run-call.ts';

const GROUPS: Record<string, string> = {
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
  daemon: 'Show or end the daemon, or start it at login',
};
/** Another spelling that people try. */
const ALSO: Record<string, string[]> = { path: ['--path', '-o, --output'], tabId: ['--tab-id', '--tab'] };
const ALSO_GLOBAL = { agent: 'agent-id', thread: 'task-thread-id' };
const ALSO_COMMANDS: Record<string, string[]> = { status: ['task-status', 'task_status'] };
const WITHOUT_FLAG = ['agentId', 'taskThreadId', 'variables'];
const FOOTER = `
Examples:
  comet ask "Why is the sky blue?"
  git diff | comet search "Review this change"
  comet search --mode research --json "Heat pumps in cold climates"
  comet browse https://example.com --content
  comet act click 'link "Learn more"'

Exit codes: 0 done, 1 failed, 2 bad usage or input, 3 refused by identity or ownership`;
/** No argument can hold it. */
const TEXT_MARK = '\0';

/** "- milk" and "-V means what?" are text, since no flag has a space in its name. The mark tells the parser so. */
export function markText(argv: string[]): string[] {
  return argv.map((word) => (/^-[^=\s]*\s/.test(word) ? TEXT_MARK + word : word));
}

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
    .configureOutput({ outputError: () => {} })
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
  const positional = (spec.positional ?? []).map((name) => {
    const argument = name.replace('...', '');
    command.argument(`[${name}]`, helpFor(fields[argument]));
    return argument;
  });
  const isFlag = (name: string): boolean =>
    !positional.includes(name) &&
    !WITHOUT_FLAG.includes(name) &&
    !(name in (spec.fixed ?? {})) &&
    (spec.only?.includes(name) ?? true);
  const flags = Object.entries(fields).flatMap(([name, field]) => {
    if (!isFlag(name) && !positional.includes(name)) return [];
    const option = optionFor(spec.flags?.[name] ?? name, field, name in (spec.defaults ?? {}));
    const others = (ALSO[name] ?? [])
      .map((flag) => new Option(`${flag} <value>`))
      .filter(({ long }) => long !== option.long);
    if (option.long === '--output') option.short = '-o';
    return [option.hideHelp(!isFlag(name)), ...others.map((other) => other.hideHelp())].map((each) => ({
      name,
      option: each,
    }));
  });
  for (const { option } of flags) command.addOption(option);
  if (spec.stdin) command.addHelpText('after', `\nPiped text is the ${spec.stdin.join(', or else the ')}.`);

  command.action(async () => {
    const options = program.opts<GlobalOptions>();
    // A command's own formats come through the global flag.
    const ownFormat = fields.format?.enum?.includes(options.format?.toLowerCase() ?? '') ? options.format : undefined;
    const given: [string, unknown][] = [
      ...positional.map((name, at): [string, unknown] => [name, joinWords(command.processedArgs[at], fields[name])]),
      ...flags.map(({ name, option }): [string, unknown] => [name, command.getOptionValue(option.attributeName())]),
      ['format', ownFormat],
    ];
    const args: Record<string, unknown> = {
      ...spec.defaults,
      ...Object.fromEntries(given.flatMap(([name, value]) => (value === undefined ? [] : [[name, unmark(value)]]))),
      ...spec.fixed,
      ...(spec.variables && { variables: variablesOf(spec.variables, options) }),
    };
    if (spec.stdin && args[spec.stdinUnless ?? ''] === undefined)
      await (await import('./stdin.ts')).addStdin(args, spec.stdin, (name) => fields[name]?.type === 'array');
    const formats = fields.format?.enum ?? [];
    await runCall(tool.name, args, spec, options, formats);
  });
}

function variablesOf(names: string[], { profile }: GlobalOptions): Record<string, string | undefined> {
  const env: NodeJS.ProcessEnv = { ...process.env, ...(profile && { COMET_PROFILE: profile }) };
  return Object.fromEntries(names.map((name) => [name, env[name]]));
}

/** Values stay text: the daemon reads them as it does a model's. */
function optionFor(name: string, field: Schema, hasOwnDefault: boolean): Option {
  const flag = `--${name.replace(/[A-Z]/g, '-$&').replaceAll('_', '-').toLowerCase()}`;
  const help = hasOwnDefault ? helpFor(field).replace(/ \(\d+\)/, '') : helpFor(field);
  if (field.type === 'boolean') return new Option(flag, help);
  const option = new Option(`${flag} <${field.type === 'number' || field.type === 'integer' ? 'n' : 'value'}>`, help);
  return field.type === 'array' ? option.argParser((value, earlier: string[] = []) => [...earlier, value]) : option;
}

function helpFor(field: Schema | undefined): string {
  const parts = [field?.description, field?.enum?.join(', '), field?.type === 'array' && 'repeat it for more'];
  return parts.filter(Boolean).join('; ');
}

function joinWords(value: unknown, field: Schema | undefined): unknown {
  if (!Array.isArray(value)) return value;
  if (value.length === 0) return undefined;
  return field?.type === 'array' ? value : value.join(' ');
}

function unmark(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(unmark);
  return typeof value === 'string' ? value.replaceAll(TEXT_MARK, '') : value;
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
