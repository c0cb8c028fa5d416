import { EventEmitter, once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { type Exchange, json, parse, type Reply, type Routes } from '../../stand-in/http.ts';
import { signedIn } from './sessions.ts';
import type { Session, State } from './state.ts';
import type { Payment, PaymentOrder } from './wire.ts';

type Fate = 'send' | 'drop';

/** Pays every order that arrives, also one that it has had before. */
export class PaymentDesk {
  readonly #events = new EventEmitter<{ paid: [Payment]; release: [Fate] }>();

  constructor(private readonly state: State) {}

  routes(): Routes {
    const { state } = this;
    return {
      'GET /api/payments': signedIn(state, () => json(state.records.payments)),
      'POST /api/payments': signedIn(state, (exchange, session) => this.#pay(exchange, session)),
    };
  }

  async next(): Promise<Payment> {
    return (await once(this.#events, 'paid'))[0];
  }

  release(fate: Fate): void {
    this.#events.emit('release', fate);
  }

  async #pay({ body, response }: Exchange, session: Session): Promise<Reply | undefined> {
    const { options, records } = this.state;
    if (!options.payments) return json({ error: 'This account cannot pay.' }, 403);
    const { payee, amount, reference } = parse<PaymentOrder>(body);
    const confirmation = `PMT-${1001 + records.payments.length}`;
    const payment = { payee, amount, reference, confirmation, session: session.id };
    records.payments.push(payment);
    const decided = options.paymentReply === 'hold' ? once(this.#events, 'release') : [options.paymentReply];
    this.#events.emit('paid', payment);
    const [fate] = await decided;
    return fate === 'send' ? json(payment) : breakOff(response);
  }
}

/** In the middle of the reply: Chromium itself sends a request again if a used connection closes without a byte. */
function breakOff(response: ServerResponse): undefined {
  response.writeHead(200, { 'content-type': 'application/json' }).write('{', () => response.destroy());
}
