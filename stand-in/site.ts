import type { Channel } from './channel.ts';
import { json } from './http.ts';
import type { Options } from './options.ts';
import { play } from './play.ts';
import { Run } from './run.ts';
import type { Script } from './script.ts';
import { ScriptedTurn, type Turn } from './turn.ts';
import type { AskRequest, Clarification, Termination } from './wire.ts';

export interface Upload {
  name: string;
  type: string;
  bytes: Buffer;
  /** As it appears in an ask's `params.attachments`. */
  url: string;
}

/** What the site has seen since the last reset, oldest first. */
export interface Records {
  asks: AskRequest[];
  terminations: Termination[];
  uploads: Upload[];
  clarifications: Clarification[];
  decoyClicks: ('dictation' | 'read-aloud')[];
  /** Paths are without their query. */
  requests: { method: string; path: string }[];
}

/** The state behind every route. */
export class Site {
  options: Options;
  readonly records: Records = {
    asks: [],
    terminations: [],
    uploads: [],
    clarifications: [],
    decoyClicks: [],
    requests: [],
  };
  readonly runs: Run[] = [];
  private scripted: ScriptedTurn[] = [];
  private account = { alwaysAllowsAgent: false };

  constructor(private readonly startOptions: Options) {
    this.options = startOptions;
  }

  script(match: string, script: Script): Turn {
    const turn = new ScriptedTurn(match, script);
    this.scripted.push(turn);
    return turn.handle();
  }

  ask(request: AskRequest, channel: Channel, origin: string): void {
    const turn = this.scripted.find(({ match }) => request.query_str.includes(match)) ?? new ScriptedTurn('', {});
    this.scripted = this.scripted.filter((other) => other !== turn);
    const run = new Run(request, turn, channel, this.run(request.params.last_backend_uuid));
    this.runs.push(run);
    this.records.asks.push(request);
    turn.asked.open(request);
    void play(run, { origin, isSignedIn: this.options.signedIn, account: this.account });
  }

  reconnect(id: string, channel: Channel): void {
    const run = this.run(id);
    if (run) run.reconnect(channel);
    else channel.refuse(json({}, 403));
  }

  /** The latest, since a recording that is replayed twice has the same id twice. */
  run(id: string | undefined): Run | undefined {
    return this.runs.filter((run) => run.ids.backend_uuid === id).at(-1);
  }

  thread(slug: string): Run[] {
    return this.runs.filter((run) => run.ids.thread_url_slug === slug && !run.wasRefused);
  }

  reset(): void {
    this.options = this.startOptions;
    this.scripted = [];
    this.account = { alwaysAllowsAgent: false };
    for (const run of this.runs) run.abandon();
    for (const record of Object.values(this.records)) record.length = 0;
  }
}
