import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Channel } from './channel.ts';

export interface Framing {
  opening: string;
  event(name: string, data: object): string;
}

export const askFraming: Framing = {
  opening: '',
  event: (name, data) => `event: ${name}\r\ndata: ${JSON.stringify(data)}\r\n\r\n`,
};

export const reconnectFraming: Framing = {
  opening: ': hello\n\n',
  event: (name, data) => `event:${name}\ndata:${JSON.stringify(data)}\n\n`,
};

// A browser throws away what it has not yet read when a connection fails.
const READ_GRACE_MS = 50;

/** Writes events in order. Once the reader has gone, everything is a no-op. */
export class EventStream {
  lastByteAt = 0n;
  /** Resolves when everything asked for so far has been done. */
  flushed: Promise<void> = Promise.resolve();
  private isClosed = false;
  private abandonWrite?: () => void;

  constructor(
    readonly channel: Channel,
    private readonly framing: Framing,
    private readonly splitBytes: number = Number.POSITIVE_INFINITY,
  ) {
    channel.onClose(() => {
      this.isClosed = true;
      this.abandonWrite?.();
    });
    this.write(framing.opening);
  }

  send(data: object): void {
    this.write(this.framing.event('message', data));
  }

  /** Sends the last message, if there is one, and the end event in a single write. */
  finish(data?: object): void {
    const last = data ? this.framing.event('message', data) : '';
    this.write(last + this.framing.event('end_of_stream', {}));
    this.close();
  }

  close(): void {
    this.enqueue(() => this.channel.end());
  }

  destroy(): void {
    this.enqueue(async () => {
      await setTimeout(READ_GRACE_MS);
      this.channel.destroy();
    });
  }

  write(content: string | Uint8Array): void {
    const bytes = Buffer.from(content);
    this.enqueue(async () => {
      for (let at = 0; at < bytes.length && !this.isClosed; at += this.splitBytes) {
        if (at > 0) await setImmediate();
        await this.writePiece(bytes.subarray(at, at + this.splitBytes));
      }
    });
  }

  private async writePiece(piece: Uint8Array): Promise<void> {
    if (this.isClosed) return;
    this.lastByteAt = process.hrtime.bigint();
    await new Promise<void>((resolve) => {
      this.abandonWrite = resolve;
      this.channel.write(piece, () => resolve());
    });
  }

  private enqueue(action: () => void | Promise<void>): void {
    this.flushed = this.flushed.then(action);
  }
}
