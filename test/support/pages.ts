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

  /** Gives the page's URL. */
  function serve(content: Content, path = `/page-${routes.size + 1}`) {
    routes.set(path, content);
    return origin + path;
  }

  /** A script that hangs its page just after it has returned. `began` gives the response whose end frees the page. */
  function hang() {
    let url = '';
    const began = new Promise<ServerResponse>((resolve) => {
      url = serve((_request, response) => resolve(response));
    });
    const request = `const request = new XMLHttpRequest(); request.open('GET', '${url}', false); request.send()`;
    return { script: `setTimeout(() => { ${request} })`, began };
  }

  return {
    origin,
    serve,
    hang,
    otherSite: (url: string, host = 'localhost') => url.replace('127.0.0.1', host),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
