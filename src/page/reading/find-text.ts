/** The lines of a page's text that hold `query`. */
export function findInText(text: string, query: string, _format: 'tree' | 'text' | 'markdown'): string {
  const lines = text.split('\n').filter((line) => line.toLowerCase().includes(query.toLowerCase()));
  return [`${lines.length} matching lines`, ...lines].join('\n');
}
