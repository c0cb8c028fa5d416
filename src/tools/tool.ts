import { z } from 'zod';
import type { FileRoot } from '../guards/file-root.ts';
import type { Progress, Reply } from '../link/protocol.ts';
import type { BrowserSession } from '../ownership/browser-session.ts';
import type { Identity } from '../ownership/identity.ts';
import type { OwnedTabs } from '../ownership/owned-tabs.ts';
import type { Desk } from '../perplexity/desk.ts';
import type { Tasks } from './tasks.ts';

/** What the front that carries a call can do. */
export interface Delivery {
  /** Aborts when the caller stops waiting. Work that has begun goes on. */
  signal: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** A person sees the progress, so a call need not return to say that they are needed. */
  showsProgress: boolean;
  wantsData: boolean;
  longestWaitMs: number;
  /** The most characters of a long text in one reply. */
  pageSize: number;
}

export interface DaemonStatus {
  pid: number;
  version: string;
  home: string;
  clients: number;
}

export interface Context extends Delivery {
  identity: Identity;
  tabs: OwnedTabs;
  desk(): Desk;
  tasks: Tasks;
  files: FileRoot;
  session: BrowserSession;
  /** Adds a note to the reply. */
  warn(message: string): void;
  daemon: { status(): DaemonStatus; stop(): void };
}

/** One way to call a tool from the shell. Its other arguments become flags. */
export interface Command {
  /** `session start` is a command within a group. */
  name: string;
  summary?: string;
  /** Arguments given without a flag. A last one that ends in `...` takes all the remaining words. */
  positional?: string[];
  /** Where piped text goes: to the first of these that has no value. */
  stdin?: string[];
  /** Where this argument is given, stdin is left alone. */
  stdinUnless?: string;
  /** Values that differ from the tool's defaults. `fixed` ones have no flag. */
  defaults?: Record<string, unknown>;
  fixed?: Record<string, unknown>;
  /** The arguments that become flags, if not all do. */
  only?: string[];
  /** Flags whose name is not the argument's. */
  flags?: Record<string, string>;
  /** The command of its group that runs when none is named. */
  isDefault?: boolean;
  /** Shows progress while it waits. */
  live?: boolean;
  /** Its work is no task, and ends with the command. */
  stopsWithCaller?: boolean;
  /** What it says where no daemon runs, instead of starting one. */
  withoutDaemon?: { text: string; data: object };
}

export type Worded = Pick<Reply, 'text' | 'output' | 'images' | 'error'>;

export interface Tool<Input = object, Data extends object = object> {
  name: string;
  description: string;
  input: z.ZodObject;
  /** What models also call its arguments. */
  otherNames?: Record<string, string>;
  /** `identity`: browser work, which passes the entry gate. `nothing`: works even while the settings are invalid. */
  needs: 'identity' | 'settings' | 'nothing';
  readOnly?: boolean;
  /** For a person at a shell, and not offered to models. */
  cliOnly?: boolean;
  commands: Command[];
  run(input: Input, context: Context): Promise<Data>;
  /** Words the data for a model. With `error`, the text is what follows the error's own. */
  word(data: Data, delivery: Delivery): Worded;
}

export const IDENTITY_ARGUMENTS = { agentId: z.string().optional(), taskThreadId: z.string().optional() };

/** Declares a tool once, for every front. */
export function defineTool<Shape extends z.ZodRawShape, Data extends object>(
  tool: Omit<Tool<z.output<z.ZodObject<Shape>>, Data>, 'input'> & { input: Shape },
): Tool {
  return { ...tool, input: z.object({ ...tool.input, ...IDENTITY_ARGUMENTS }) } as Tool;
}
