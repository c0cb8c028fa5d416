import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { failure } from './failure.ts';

export const LIMITS = {
  bodyMegabytes: 1,
  fileMegabytes: 25,
  requestsAMinute: 1200,
  openRequests: 64,
  wrongTokensAMinute: 60,
};
const MINUTE_MS = 60_000;

export function bodyOfAtMost(megabytes: number): MiddlewareHandler {
  return bodyLimit({
    maxSize: megabytes * 1_000_000,
    onError: () => failure('INVALID_INPUT', `The body is larger than ${megabytes} MB.`, 413),
  });
}

/** So many events in any one minute. */
export class Rate {
  readonly #times: number[] = [];

  constructor(
    private readonly most: number,
    private readonly now = (): number => performance.now(),
  ) {}

  /** Until there is room for another. */
  get waitSeconds(): number {
    const [oldest = 0] = this.#times;
    return this.#times.length < this.most ? 0 : Math.max(0, Math.ceil((oldest + MINUTE_MS - this.now()) / 1000));
  }

  count(): void {
    if (this.#times.push(this.now()) > this.most) this.#times.shift();
  }
}
