import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { LOOPBACK } from '../base/loopback.ts';

const CONNECT_TIMEOUT_MS = 500;

export async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** The first free one of `preferred`, else one that the system picks. */
export async function freePort(preferred: number[] = []): Promise<number> {
  for (const port of preferred) if (!(await isListening(port))) return port;
  const server = createServer().listen(0, LOOPBACK);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
