import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

type Content = string | ((request: IncomingMessage, response: ServerResponse) => void);

/** Serves pages that a test writes inline. `otherSite` is the same server as another site, for cross-site frames. */
export async function startPages() {
  const routes = new Map<string, Content>();
  const server = createServer((request, response) => {
    const content = routes.get((request.url ?? '').replace(/\?.*/, ''));
    if (typeof content === 'function') return content(request, response);
    response.writeHead(content === undefined ? 404 : 200, { 'content-type': 'text/html; charset=utf-8' });
    response.end(`<!doctype html>${content ?? 'Not found'}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const origin = `http://127.0.0.1:${port}`;

  return {
    origin,
    /** Gives the page's URL. */
    serve(content: Content, path = `/page-${routes.size + 1}`) {
      routes.set(path, content);
      return origin + path;
    },
    otherSite: (url: string, host = 'localhost') => url.replace('127.0.0.1', host),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
