import TurndownService from 'turndown';
import type { MarkdownApi, TurnMark } from '../page-scripts.ts';
import type { Site } from '../site.ts';
import { matches } from './find.ts';
import { newAnswer } from './turns.ts';

type Answer = ReturnType<MarkdownApi['answer']>;

function answer(site: Site, before: TurnMark, prompt: string): Answer {
  const sources: Answer['sources'] = [];
  const converter = newConverter();
  converter.addRule('citation', {
    filter: (node) => matches(site, 'citation', node),
    replacement: (_content, chip) => {
      const url = chip.getAttribute(site.attributes.citationUrl) ?? chip.querySelector('a')?.href ?? '';
      const title = chip.querySelector('[aria-label]')?.getAttribute('aria-label') ?? chip.textContent.trim();
      const number = sources.findIndex((source) => source.url === url) + 1 || sources.push({ title, url });
      return `[${number}]`;
    },
  });
  const parts = (newAnswer(site, before, prompt) ?? []).map((element) => converter.turndown(element));
  return { text: parts.join('\n\n'), sources };
}

function newConverter(): TurndownService {
  const converter = new TurndownService({ headingStyle: 'atx', bulletListMarker: '-', emDelimiter: '*', hr: '---' });
  // Escapes would spoil citation marks and identifiers that the page shows as plain text.
  converter.escape = (text) => text;
  converter.remove(['button', 'script', 'style']);
  converter.addRule('code', { filter: 'pre', replacement: (_content, pre) => fenced(pre) });
  converter.addRule('math', {
    filter: (node) => node.matches('.katex'),
    replacement: (content, math) => `$${math.querySelector('annotation')?.textContent ?? content}$`,
  });
  converter.addRule('cell', {
    filter: ['th', 'td'],
    replacement: (content) =>
      ` ${content
        .trim()
        .replaceAll('|', '\\|')
        .replace(/\s*\n\s*/g, ' ')} |`,
  });
  converter.addRule('row', {
    filter: 'tr',
    replacement: (cells, row) => {
      const isFirst = row.closest('table')?.querySelector('tr') === row;
      return `|${cells}\n${isFirst ? `|${' --- |'.repeat(row.childElementCount)}\n` : ''}`;
    },
  });
  converter.addRule('rows', { filter: ['thead', 'tbody', 'tfoot'], replacement: (rows) => rows });
  return converter;
}

/** The site puts a language label and a copy button in the `<pre>`, beside the code. */
function fenced(pre: HTMLElement): string {
  const code = pre.querySelector('code') ?? pre;
  const text = code.textContent.replace(/\n$/, '');
  const longestRun = Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longestRun + 1);
  return `\n\n${fence}${/language-(\S+)/.exec(code.className)?.[1] ?? ''}\n${text}\n${fence}\n\n`;
}

export default { answer } satisfies MarkdownApi;
