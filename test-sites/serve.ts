import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dispatch, type Routes } from '../stand-in/http.ts';

export interface Served {
  url: string;
  close(): Promise<void>;
}

export async function serve(routes: Routes): Promise<Served> {
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => void dispatch(routes, request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: async () => {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
