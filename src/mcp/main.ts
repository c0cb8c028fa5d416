import { isAlive } from '../base/process.ts';
import { readLines } from '../link/protocol.ts';
import { Relay } from './relay.ts';

/** After its input has ended: long enough to answer a handshake that was piped in, which may start the daemon. */
const LINGER_MS = { handshake: 10_000, call: 500 };
const PARENT_CHECK_MS = 1000;

const profileAt = process.argv.indexOf('--profile');
const env = profileAt < 0 ? process.env : { ...process.env, COMET_PROFILE: process.argv[profileAt + 1] };
const relay = new Relay(process.stdout, env);
const exit = (): never => process.exit(0);

readLines(process.stdin, (line) => relay.fromClient(line));
process.stdin.once('end', () => {
  relay.whenSettled(() => process.stdout.write('', exit));
  setTimeout(exit, relay.awaitsHandshake ? LINGER_MS.handshake : LINGER_MS.call);
});
process.stdin.on('error', exit);
process.stdout.on('error', exit);

// A killed client's other children may keep our input open.
const parent = process.ppid;
setInterval(() => (process.ppid !== parent || !isAlive(parent)) && exit(), PARENT_CHECK_MS);
