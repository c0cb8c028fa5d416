import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { html, type Reply } from '../stand-in/http.ts';

const bundles = new Map<string, Promise<Reply>>();

/** A production build of `entry`, made once per process. */
export function appScript(entry: URL): Promise<Reply> {
  const script = bundles.get(entry.href) ?? bundle(entry);
  bundles.set(entry.href, script);
  return script;
}

async function bundle(entry: URL): Promise<Reply> {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(entry)],
    bundle: true,
    minify: true,
    write: false,
    jsx: 'automatic',
    define: { 'process.env.NODE_ENV': '"production"' },
  });
  return { status: 200, type: 'text/javascript; charset=utf-8', body: outputFiles[0]?.text ?? '' };
}

/** The empty document that `/app.js` renders into. */
export function appPage(title: string): Reply {
  return html(`<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><title>${title}</title><link rel="icon" href="data:,">
<body><div id="root"></div><script src="/app.js"></script></body></html>`);
}
