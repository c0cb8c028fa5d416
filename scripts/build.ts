import { cpSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join, relative, sep } from 'node:path';
import type { BuildOptions, Plugin } from 'esbuild';
import { replaceFile } from '../src/base/replace-file.ts';
import { type Bundle, bundle } from './bundle.ts';
import { CACHE, ROOT } from './command.ts';

const dist = join(ROOT, 'dist');
// CommonJS, because Node starts it faster.
const forNode = {
  outExtension: { '.js': '.cjs' },
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  mainFields: ['module', 'main'],
  external: ['@napi-rs/keyring', 'bufferutil', 'utf-8-validate'],
  define: { 'import.meta.dirname': '__dirname' },
} satisfies BuildOptions;

/** Half of zod is its messages in other languages, which `z.locales` would pull in. */
const englishZod: Plugin = {
  name: 'english-zod',
  setup: (build) => build.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: 'export {};' })),
};

const programs = await bundle({
  ...forNode,
  outdir: dist,
  entryPoints: {
    comet: 'src/fronts/cli/main.ts',
    'comet-mcp': 'src/fronts/mcp/main.ts',
    daemon: 'src/daemon/loader.ts',
    store: 'src/runs/store-loader.ts',
    library: 'src/fronts/client/client.ts',
  },
  banner: { js: '#!/usr/bin/env node' },
});

// The two loaders run these from V8's code cache.
const cached = await bundle({
  ...forNode,
  outdir: dist,
  entryPoints: { 'daemon-main': 'src/daemon/main.ts', 'store-main': 'src/runs/store-thread.ts' },
  supported: { 'dynamic-import': false },
  plugins: [englishZod],
});

// Apart from the programs, so that a change to those does not bundle pdf.js anew.
const pdf = await bundle({
  ...forNode,
  outdir: dist,
  entryPoints: { pdf: 'src/documents/pdf-thread.ts' },
  define: { ...forNode.define, 'import.meta.url': '__filename' },
  minify: true,
});

// Only a fleet's Command Center loads pg-boss and pg.
const jobQueue = await bundle({
  ...forNode,
  outdir: dist,
  entryPoints: ['src/tasks/fleet/center/job-queue.ts'],
  external: ['pg-native'],
});

// Each evaluates to its default export, and leaves no global behind.
const pageSources = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' }).filter((path) =>
  path.endsWith('.page.ts'),
);
const pageScripts = await bundle({
  outdir: dist,
  entryPoints: pageSources.map((path) => ({ in: join('src', path), out: basename(path, '.ts') })),
  format: 'iife',
  globalName: 'script',
  target: 'chrome120',
  minify: true,
  banner: { js: '(() => {' },
  footer: { js: 'return script.default; })()' },
});

const dashboard = await bundle({
  outdir: dist,
  entryPoints: ['main.tsx', 'dashboard.css', 'dashboard.html', 'dashboard.svg'].map((name) => ({
    in: `src/fronts/dashboard/web/${name}`,
    out: 'dashboard',
  })),
  loader: { '.html': 'copy', '.svg': 'copy' },
  jsx: 'automatic',
  target: ['chrome123', 'firefox120', 'safari17.5'],
  minify: true,
});
const builds = [programs, cached, pdf, jobQueue, pageScripts, dashboard];
// Only for this script to load, which is much quicker than through tsx.
const declarations = await bundle({ ...forNode, outdir: CACHE, entryPoints: ['src/tools/catalog.ts'] });

const extension = join(ROOT, 'src/browser/extension/unpacked');

mkdirSync(join(dist, 'extension'), { recursive: true });
for (const name of readdirSync(extension)) replace(join(dist, 'extension', name), readFileSync(join(extension, name)));
for (const { path, contents } of [...builds, declarations].flatMap(({ files }) => files)) replace(path, contents);
// The bundled library looks for it beside itself.
const sqlite = 'node-sqlite3-wasm.wasm';
replace(join(dist, sqlite), readFileSync(new URL(sqlite, import.meta.resolve('node-sqlite3-wasm'))));
cpSync(join(ROOT, 'node_modules/pdfjs-dist/cmaps'), join(dist, 'cmaps'), { recursive: true, force: false });
const { catalog } = createRequire(import.meta.url)(join(CACHE, 'catalog.cjs'));
replace(join(dist, 'catalog.json'), JSON.stringify(catalog()));
replace(join(dist, 'THIRD-PARTY-LICENSES.txt'), licences(builds));

/** In one step, since a running bridge may read the file at any moment. */
function replace(path: string, contents: string | Uint8Array): void {
  replaceFile(path, contents, { mode: path.endsWith('.cjs') ? 0o755 : undefined });
}

function licences(builds: Bundle[]): string {
  const inputs = builds.flatMap(({ inputs }) => inputs).map((path) => relative(ROOT, path).replaceAll(sep, '/'));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const read = (file: string): string => readFileSync(join(ROOT, folder, file), 'utf8');
    const { name, version, license } = JSON.parse(read('package.json'));
    const files = readdirSync(join(ROOT, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`${name} ${version} (${license})`, ...files.map(read)].join('\n\n');
  });
  return notices.join(`\n\n${'-'.repeat(80)}\n\n`);
}
