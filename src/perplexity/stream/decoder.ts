import { StringDecoder } from 'node:string_decoder';
import { createParser, type EventSourceParser } from 'eventsource-parser';
import { parseJson } from '../../base/json.ts';
import { type Loose, object } from './loose.ts';

/** Turns the bytes of an event stream, split anywhere, into frames. */
export class FrameDecoder {
  /** The site said that this is the end, as opposed to the bytes just stopping. */
  sawEndEvent = false;
  readonly #utf8 = new StringDecoder('utf8');
  readonly #parser: EventSourceParser;

  constructor(onFrame: (frame: Loose) => void) {
    this.#parser = createParser({
      onEvent: ({ event, data }) => {
        if (event === 'end_of_stream') this.sawEndEvent = true;
        else onFrame(object(parseJson(data)));
      },
    });
  }

  write(bytes: Uint8Array): void {
    this.#parser.feed(this.#utf8.write(bytes));
  }

  /** A last frame may lack its blank line. One that is cut short is not JSON, and reads as empty. */
  end(): void {
    this.#parser.feed('\n\n');
  }
}
