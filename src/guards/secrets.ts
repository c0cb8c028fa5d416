export const MASK = '[masked]';

/** Shorter ones occur in any text, and masking them would garble it. */
const SHORTEST_SECRET = 4;
const KEPT = { password: 200, token: 50 };
const SENSITIVE_NAME =
  /pass(word|wd|code|phrase)?$|pwd|secret|token|authoriz|^auth$|cookie|api.?key|access.?key|private.?key|session.?(id|key)?$|^sid$|credential|signature|^sig$|jwt|^[tm]?otp$|^pin$|csrf|xsrf|cvv|cvc/i;
/** Fields of a reply that are the bridge's own words, or no text at all. */
const NEVER_SECRET = new Set(['images', 'status', 'kind', 'code', 'action', 'taskId', 'tabId', 'runId', 'cursor']);
/** Fields that hold a page's data, whose keys can be anything. */
const PAGE_DATA = new Set(['rows', 'value', 'outputs']);
const JWT = /\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g;

/** Passwords that were typed and tokens that were sent. They live in memory only, and no reply shows them. */
export class Secrets {
  readonly #known = { password: new Set<string>(), token: new Set<string>() };
  #forms: string[] = [];

  add(kind: 'password' | 'token', value: string): void {
    const known = this.#known[kind];
    if (value.length < SHORTEST_SECRET || known.has(value)) return;
    known.add(value);
    for (const old of [...known].slice(0, -KEPT[kind])) known.delete(old);
    const all = [...this.#known.password, ...this.#known.token];
    this.#forms = [...new Set(all.flatMap(formsOf))].sort((one, other) => other.length - one.length);
  }

  /** Learns the credential in an `Authorization` header, or one like it. */
  addFromHeaders(headers: Record<string, string>): void {
    for (const [name, value] of Object.entries(headers)) {
      const credential = value.trim().split(' ').at(-1) ?? '';
      if (/^authorization$|api-?key|token/i.test(name) && credential.length >= 8) this.add('token', credential);
    }
  }

  mask(text: string): string {
    return this.#forms.reduce((masked, form) => masked.replaceAll(form, MASK), text);
  }

  /** Masks the text in a reply's data. */
  maskAll<T>(data: T, isPageData = false): T {
    if (this.#forms.length === 0) return data;
    if (typeof data === 'string') return this.mask(data) as T;
    if (typeof data === 'number') return (isPageData && this.#forms.includes(String(data)) ? MASK : data) as T;
    if (Array.isArray(data)) return data.map((item) => this.maskAll(item, isPageData)) as T;
    if (typeof data !== 'object' || data === null) return data;
    const entries = Object.entries(data).map(([key, value]) => {
      if (isPageData) return [this.mask(key), this.maskAll(value, true)];
      return [key, NEVER_SECRET.has(key) ? value : this.maskAll(value, PAGE_DATA.has(key))];
    });
    return Object.fromEntries(entries);
  }
}

/** Masks by name what nobody typed through us: in a query, a form, JSON or a multipart body. */
export function maskByName(text: string): string {
  const ifSensitive = (whole: string, lead: string, name: string, tail = ''): string =>
    SENSITIVE_NAME.test(name.replace(/(%5D|\])$/i, '')) ? `${lead}${MASK}${tail}` : whole;
  return text
    .replace(/((?:^|[?&#;\s])([\w.%[\]-]{1,60})=)[^&#;\s"']+/g, (whole, lead, name) => ifSensitive(whole, lead, name))
    .replace(/("([\w.-]{1,60})"\s*:\s*)(?:"(?:[^"\\]|\\.)*"|\d+)/g, (whole, lead, name) =>
      ifSensitive(whole, `${lead}"`, name, '"'),
    )
    .replace(/(name="([^"\r\n]{1,60})"\r?\n\r?\n)[^\r\n]+/g, (whole, lead, name) => ifSensitive(whole, lead, name))
    .replace(/(:\/\/[^/\s:@]{1,100}:)[^/\s@]{1,200}@/g, `$1${MASK}@`)
    .replace(/\b(Bearer )[\w.~+/=-]{8,}/gi, `$1${MASK}`)
    .replace(JWT, MASK);
}

export function maskHeaders(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name, SENSITIVE_NAME.test(name) ? MASK : maskByName(value)]),
  );
}

/** A secret as typed, and as a page or a request commonly spells it. */
function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const json = JSON.stringify(secret).slice(1, -1);
  const inUrl = encodeURIComponent(bytes.toString());
  const inForm = new URLSearchParams({ '': secret }).toString().slice(1);
  const percent = [inUrl, inForm, encodeURI(bytes.toString()), encodeURIComponent(inUrl)];
  const markup = secret.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const quoted = markup.replaceAll('"', '&quot;');
  const base64 = [bytes, Buffer.from(secret, 'latin1')].flatMap(base64Forms);
  return [
    secret,
    secret.replace(/\s+/g, ' ').trim(),
    json,
    json.replaceAll('/', '\\/'),
    json.replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`),
    JSON.stringify(json).slice(1, -1),
    ...percent,
    ...percent.map((form) => form.replace(/%\w\w/g, (code) => code.toLowerCase())),
    markup,
    ...["'", '&#39;', '&#x27;'].map((apostrophe) => quoted.replaceAll("'", apostrophe)),
    ...base64,
    ...base64.map((form) => form.replaceAll('+', '-').replaceAll('/', '_')),
    ...base64.map(encodeURIComponent),
    bytes.toString('hex'),
    bytes.toString('hex').toUpperCase(),
  ].filter((form) => form.length >= SHORTEST_SECRET);
}

/** Alone, and inside longer data such as `user:password`, where it can begin at any of three offsets. */
function base64Forms(bytes: Buffer): string[] {
  const inside = [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64');
    return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
  });
  return [bytes.toString('base64'), ...inside];
}
