// npm run docs: writes the pages that derive from the tool declarations.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './command.ts';
import { derivedPages } from './derived-pages.ts';

for (const [name, content] of Object.entries(derivedPages())) writeFileSync(join(ROOT, 'docs', name), content);
