// node summarize.mjs <url>
// Reads a page in the signed-in browser, and has Perplexity sum it up.
import { CometError, createClient } from 'comet-bridge';

const [url = 'https://example.com'] = process.argv.slice(2);
const comet = createClient({ agentId: 'summarizer', taskThreadId: 'summaries' });

try {
  const { tabId } = await comet.navigate({ url });
  const page = await comet.readPage({ format: 'markdown', max_length: 20_000 });
  await comet.tabs({ action: 'close', tabId });

  const { answer, sources } = await comet.ask(
    { prompt: 'Sum up this page in one sentence.', context: page.content, newChat: true },
    { onProgress: ({ current }) => console.error(current) },
  );
  console.log(`${page.title}\n${answer}`);
  for (const source of sources) console.log(`[${source.number}] ${source.url}`);
} catch (error) {
  if (!(error instanceof CometError)) throw error;
  console.error(`${error.code}: ${error.message}`);
  process.exitCode = 1;
}
