const TRIGRAM = 3;

export interface SearchTerms {
  words: string[];
  /** For MATCH, with the words that the index can find. Empty if there are none. */
  indexed: string;
  /** The others, as a JSON list for `holdsAll`. */
  short: string;
}

export function searchTerms(query: string): SearchTerms {
  const words = query.split(/[\s\p{Cc}]+/u).filter(Boolean);
  const long = words.filter((word) => [...word].length >= TRIGRAM);
  return {
    words,
    indexed: long.map((word) => `"${word.replaceAll('"', '""')}"`).join(' '),
    short: JSON.stringify(words.filter((word) => !long.includes(word))),
  };
}

/** The condition that `text` holds, in any letter case, each word of the JSON list `list`. Both are SQL. */
export function holdsAll(text: string, list: string): string {
  return `NOT EXISTS (SELECT 1 FROM json_each(${list}) AS word WHERE instr(lower(${text}), lower(word.value)) = 0)`;
}
