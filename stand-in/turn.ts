import type { Script } from './script.ts';
import type { AskRequest, Consent } from './wire.ts';

/** A test's handle on one scripted ask. */
export interface Turn {
  asked: Promise<AskRequest>;
  /** The script is at its `hold`, and everything before it has been written. */
  held: Promise<void>;
  release(): void;
  /** The run waits for the user: it has sent its clarifying questions, or asked for consent. */
  waiting: Promise<void>;
  /** Answers the consent banner as the user would; ALLOW_ONCE by default. */
  consent(choice?: Consent): void;
  /** The run is over. `lastByteAt` is `process.hrtime.bigint()` at the stream's last write. */
  ended: Promise<{ lastByteAt: bigint }>;
}

export class Gate<T = void> {
  open!: (value: T) => void;
  readonly opened = new Promise<T>((resolve) => {
    this.open = resolve;
  });
}

/** The server's side of a {@link Turn}. */
export class ScriptedTurn {
  readonly asked = new Gate<AskRequest>();
  readonly held = new Gate();
  readonly released = new Gate();
  readonly waiting = new Gate();
  readonly consented = new Gate<Consent>();
  readonly ended = new Gate<{ lastByteAt: bigint }>();

  constructor(
    readonly match: string,
    readonly script: Script,
  ) {}

  handle(): Turn {
    return {
      asked: this.asked.opened,
      held: this.held.opened,
      release: () => this.released.open(),
      waiting: this.waiting.opened,
      consent: (choice = 'ALLOW_ONCE') => this.consented.open(choice),
      ended: this.ended.opened,
    };
  }
}
