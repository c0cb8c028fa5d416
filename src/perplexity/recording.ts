import { parseJson } from '../base/json.ts';
import { escapeRegExp } from '../base/text.ts';
import { object } from './stream/loose.ts';

const RECORDING_VERSION = 1;

/** What a recording's first line says of it. */
export interface Heading {
  version: number;
  question: string;
  answer?: string;
  /** The stream could not be read, so the answer is the page's. */
  isFromPage: boolean;
}

const HEADING = ': comet-bridge recording ';
const REMOVED = 'REDACTED';
const PERSONAL_NAME =
  /(^|_)(author|user(?!_selected)|username|owner|account|e?mail|phone|token|secret|cookie|session|ip|country|city|region|postal|zip|address|device|(first|last|full)_name|location|lat|lng|lon|latitude|longitude|timezone|locale|memory|memories|personal\w*|profile|subscription|organization|collection|attachments?)(_|$)/i;
const UUID = /\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/gi;
const EMAIL = /[\w.+-]{1,64}(@|%40)[\w-]+(\.[\w-]+)+/g;
const SIGNED_QUERY = /\?[^\s"')]*(signature|token|credential|key)[^\s"')]*/gi;
/** The flag of a source that is one of the user's memories, threads, files or tabs, in a frame or in a patch. */
const OWN_SOURCE = /is_(memory|conversation_\w+|attachment|client_context)\\*"\s*(,\s*\\*"value\\*"\s*)?:\s*true/;
const SOURCE_TEXT = /(^|\/)(name|title|snippet|url|meta_data)(\/|$)/;
const SHORTEST_OWN_VALUE = 3;

/**
 * An answer's stream, fit to be shared. Its shape is what matters, so unknown fields stay. Out go fields with a
 * personal name, addresses, ids, and every text that `account` holds.
 */
export function recordingOf(stream: string, heading: Omit<Heading, 'version'>, account: unknown): string {
  const own = textsIn(account)
    .filter((text) => text.length >= SHORTEST_OWN_VALUE)
    .sort((one, other) => other.length - one.length)
    .map(asWord);
  // Patches move texts from one source to another, so one such source hides those of all.
  const hidesSources = OWN_SOURCE.test(stream);
  const ids = new Map<string, string>();
  const standIn = (id: string): string => {
    if (!ids.has(id)) ids.set(id, `00000000-0000-4000-8000-${String(ids.size + 1).padStart(12, '0')}`);
    return ids.get(id) ?? '';
  };
  const inKey = (text: string): string => text.replace(EMAIL, REMOVED).replace(UUID, standIn);
  const inText = (text: string): string =>
    own.reduce((clean, value) => clean.replace(value, REMOVED), inKey(text.replace(SIGNED_QUERY, '')));
  const scrub = (value: unknown, name: string, isPersonal: boolean): unknown => {
    const hides = isPersonal || PERSONAL_NAME.test(inSnakeCase(name)) || (hidesSources && SOURCE_TEXT.test(name));
    if (Array.isArray(value)) return value.map((item) => scrub(item, '', hides));
    if (typeof value === 'number') return hides ? 0 : value;
    if (typeof value === 'string') {
      const inner = /^\s*[[{]/.test(value) ? parseJson(value) : undefined;
      if (hides || (name.endsWith('slug') && value)) return value && REMOVED;
      return inner === undefined ? inText(value) : JSON.stringify(scrub(inner, '', false));
    }
    if (typeof value !== 'object' || value === null) return value;
    // A patch names its field in its path.
    const patched = String(object(value).path ?? '');
    return Object.fromEntries(
      Object.entries(value).map(([key, field]) => [inKey(key), scrub(field, key === 'value' ? patched : key, hides)]),
    );
  };
  const lines = stream.split(/(?<=\n)/).map((line) => {
    const [, start, data = '', end] = /^(data: ?)(.*?)(\r?\n?)$/s.exec(line) ?? [];
    if (!start) return inText(line);
    const frame = parseJson(data);
    return `${start}${frame === undefined ? REMOVED : JSON.stringify(scrub(frame, '', false))}${end}`;
  });
  const said: Heading = { version: RECORDING_VERSION, ...heading, answer: heading.answer && inText(heading.answer) };
  return `${HEADING}${JSON.stringify(said)}\n\n${lines.join('')}`;
}

export function headingOf(recording: string): Heading | undefined {
  const [first = ''] = recording.split('\n', 1);
  return first.startsWith(HEADING) ? JSON.parse(first.slice(HEADING.length)) : undefined;
}

function inSnakeCase(name: string): string {
  return name.replace(/(?<=[a-z\d])(?=[A-Z])|\W/g, '_');
}

/** In any case, but not within a word: a user called Mark must not spoil `markdown_block`. */
function asWord(text: string): RegExp {
  return new RegExp(`(?<!\\p{sc=Latin})${escapeRegExp(text)}(?!\\p{sc=Latin})`, 'giu');
}

/** Who the account is, not what plan or settings it has, whose words occur in any frame. */
function textsIn(account: unknown): string[] {
  const fields = Object.entries(object(account)).filter(([name]) => /name|mail|^id$|_id$|image|phone/i.test(name));
  return fields.flatMap(([name, value]) =>
    typeof value !== 'string' ? [] : name === 'name' ? [value, ...value.split(/\s+/)] : [value],
  );
}
