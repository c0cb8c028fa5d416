import { Document, isSeq, visit } from 'yaml';
import { CometError } from '../base/errors.ts';
import { isSensitiveName } from '../guards/secrets.ts';
import type { SecretRef } from '../guards/vault.ts';
import { type Recorded, referenceFor } from '../steps/recorded.ts';
import { SecretText } from '../steps/secret-text.ts';
import { FORMAT_VERSION } from './format.ts';
import { asLiteral } from './template.ts';

type Written = Record<string, unknown>;

export interface Draft {
  inputs: Record<string, { default: string }>;
  steps: Written[];
  /** The secrets that it names, each with its site. */
  secrets: (SecretRef & { origin: string })[];
  notes: string[];
}

const NEXT_PAGE = /next|older|weiter|suivant|siguiente|[›»>→]"$/i;
/** A shorter value, such as "1", is looked for only as the whole of a field. */
const SHORTEST_INSIDE = 4;
const LONGEST_SIGN_IN = 10;
const SIGN_IN = /\b(sign|log)[ _-]?(in|on)\b|anmelden|connexion/i;

/** `chosen` names the values that become inputs. Without it, all that was typed or selected does. */
export function draftFrom(recorded: Recorded[], chosen: Record<string, string> | undefined): Draft {
  const values = chosen ?? typedValues(recorded);
  const used = new Set<string>();
  const secrets: Draft['secrets'] = [];
  const steps = recorded.flatMap((each, index) => {
    const fields = Object.entries(each.step).map(([name, value]) => [
      name,
      withInputs(name, value, values, used, !chosen),
    ]);
    const secret =
      each.pieces && new SecretText(each.pieces.map((piece) => (typeof piece === 'string' ? asLiteral(piece) : piece)));
    for (const ref of secret?.refs ?? []) secrets.push({ ...ref, origin: each.field?.origin ?? '' });
    return [
      ...leadIn(each, recorded[index - 1]),
      { ...Object.fromEntries(fields), ...(secret && { value: String(secret) }) },
    ];
  });
  const [unused] = Object.entries(values).filter(([name]) => !used.has(name));
  if (unused) {
    const typed = Object.values(typedValues(recorded)).map((value) => JSON.stringify(value));
    throw new CometError(
      'INVALID_INPUT',
      `No step of the run has "${unused[1]}", the value of ${unused[0]}. It typed: ${typed.join(', ') || 'nothing'}.`,
    );
  }
  const notes = recorded.flatMap(({ step, doubt }) =>
    doubt ? `Check the step ${step.action} ${step.target ?? step.url ?? ''}. ${doubt}` : [],
  );
  return {
    inputs: Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { default: asLiteral(value) }])),
    steps: withLogin(withPaging(steps, notes)),
    secrets,
    notes,
  };
}

/** Chrome's Recorder keeps passwords as they were typed. Only a field's selectors tell which they are. */
export function withoutPasswords(written: Written[]): Pick<Draft, 'steps' | 'secrets'> {
  const secrets: Draft['secrets'] = [];
  let origin = '';
  const steps = written.map((step) => {
    if (step.action === 'navigate' && URL.canParse(String(step.url))) origin = new URL(String(step.url)).origin;
    const words = [step.target, step.fallbacks].join(' ').split(/[^a-z\d]+/i);
    const word = words.find(isSensitiveName);
    const description = `"${word ?? words.join(' ')}"`;
    const secret = step.action === 'fill' && referenceFor({ description, origin, isSecret: false, autocomplete: '' });
    if (secret) secrets.push(...secret.refs.map((ref) => ({ ...ref, origin })));
    return secret ? { ...step, value: String(secret) } : step;
  });
  return { steps, secrets };
}

export function asDocument(name: string, { inputs, steps }: Pick<Draft, 'inputs' | 'steps'>, isJson: boolean): string {
  const playbook = {
    version: FORMAT_VERSION,
    name,
    inputs: Object.keys(inputs).length > 0 ? inputs : undefined,
    steps,
  };
  if (isJson) return `${JSON.stringify(playbook, null, 2)}\n`;
  const document = new Document(playbook, { aliasDuplicateObjects: false });
  visit(document, {
    Seq: (_key, list) =>
      void (isSeq(list) && typeof list.toJSON()[0] === 'string' && Object.assign(list, { flow: true })),
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** Named after their fields. The same value in two fields is two inputs. */
function typedValues(recorded: Recorded[]): Record<string, string> {
  const values = new Map<string, string>();
  for (const { step, field } of recorded) {
    if (!field || typeof step.value !== 'string' || !step.value) continue;
    const words = /"(.*)"/
      .exec(field.description)?.[1]
      ?.toLowerCase()
      .match(/\p{L}[\p{L}\p{N}]*/gu) ?? ['value'];
    const base = words
      .slice(0, 4)
      .join('_')
      .replace(/^(secret|totp|inputs|loop|today|yesterday)$/, '$1_value');
    let name = base;
    for (let count = 2; values.has(name) && values.get(name) !== step.value; count++) name = `${base}_${count}`;
    values.set(name, step.value);
  }
  return Object.fromEntries(values);
}

function withInputs(
  field: string,
  written: unknown,
  values: Record<string, string>,
  used: Set<string>,
  isTypedOnly: boolean,
): unknown {
  if (Array.isArray(written)) return written.map((item) => withInputs(field, item, values, used, isTypedOnly));
  if (typeof written !== 'string' || field === 'action' || field === 'as') return written;
  const use = (name: string): string => {
    used.add(name);
    return `{{ ${name} }}`;
  };
  const same = Object.keys(values).filter((name) => values[name] === written);
  const whole = same.find((name) => !used.has(name)) ?? same.at(-1);
  if (whole && field !== 'target') return use(whole);
  if (isTypedOnly && field === 'value') return asLiteral(written);

  const spelled = (value: string): string =>
    field === 'url' && !written.startsWith(value) ? encodeURIComponent(value) : value;
  const inside = Object.entries(values)
    .filter(([, value]) => value.length >= SHORTEST_INSIDE)
    .sort((one, other) => other[1].length - one[1].length);
  const names = new Map(inside.reverse().map(([name, value]) => [spelled(value), name]));
  if (names.size === 0) return asLiteral(written);
  const any = [...names.keys()]
    .reverse()
    .map((value) => value.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'))
    .join('|');
  const parts = written.split(new RegExp(`(?<![\\p{L}\\p{N}])(${any})(?![\\p{L}\\p{N}])`, 'u'));
  const isInQuotes = (index: number): boolean => parts.slice(0, index).join('').split('"').length % 2 === 0;
  const fits = (index: number): boolean =>
    index % 2 === 1 && (!/^(target|to|fallbacks)$/.test(field) || isInQuotes(index));
  return parts.map((part, index) => (fits(index) ? use(names.get(part) ?? '') : asLiteral(part))).join('');
}

/** What brings a replay to the page on which the step was taken. */
function leadIn({ step, tab }: Recorded, previous: Recorded | undefined): Written[] {
  if (previous?.step.action === 'tab' || previous?.tab.id === tab.id) return [];
  if (previous && tab.openerId === previous.tab.id) return [{ action: 'tab', value: 'popup' }];
  if (previous?.tab.openerId === tab.id) return [{ action: 'tab', value: 'opener' }];
  return step.action === 'navigate' ? [] : [{ action: 'navigate', url: asLiteral(tab.url) }];
}

/** Another month has another number of pages, so "extract, next, extract" becomes a loop. */
function withPaging(steps: Written[], notes: string[]): Written[] {
  const isLike = (one: Written | undefined, other: Written | undefined): boolean =>
    one?.action === other?.action && one?.target === other?.target;
  const result: Written[] = [];
  for (let index = 0; index < steps.length; index++) {
    const [step = {}, click] = steps.slice(index);
    const start = index;
    const pages = step.action === 'extract' && click?.action === 'click' && NEXT_PAGE.test(String(click.target));
    while (pages && isLike(steps[index + 1], click) && isLike(steps[index + 2], step)) index += 2;
    const as =
      step.as ??
      `rows${result.some(({ action }) => action === 'extract' || action === 'repeat') ? `_${start + 1}` : ''}`;
    if (index === start) result.push(step.action === 'extract' ? { ...step, as } : step);
    else {
      result.push({ action: 'repeat', next: click?.target, steps: [{ ...step, as, append: true }] });
      notes.push(`The paging with ${click?.target} became a loop that goes on to the last page.`);
    }
  }
  return result;
}

/** A replay may find itself signed in, so the steps around a secret become a `login`, told by what comes after them. */
function withLogin(steps: Written[]): Written[] {
  const typesSecret = ({ value }: Written): boolean => /\{\{ (secret|totp)\./.test(String(value));
  const [first] = steps;
  const last = steps.slice(0, LONGEST_SIGN_IN).findLastIndex(typesSecret);
  const submit = steps.findIndex(({ action }, index) => index > last && (action === 'click' || action === 'press'));
  const signIn = steps.slice(1, submit + 1);
  const { target } = steps.slice(submit + 1).find((step) => step.target || step.action !== 'wait') ?? {};
  const isPlain = signIn.every((step) => /^(fill|type|click|press|check|wait|expect)$/.test(String(step.action)));
  const isOnlySignIn =
    signIn.slice(0, signIn.findIndex(typesSecret)).filter(({ action }) => action === 'fill' || action === 'type')
      .length <= 1;
  // Its steps are skipped or repeated as need be, which a payment's must never be.
  const saysSo = [first?.url, ...signIn.map((step) => step.target)].some((text) => SIGN_IN.test(String(text)));
  const tellsApart = /"/.test(String(target)) && signIn.every((step) => step.target !== target);
  if (first?.action !== 'navigate' || last < 0 || submit < 0 || !isPlain || !isOnlySignIn || !saysSo || !tellsApart)
    return steps;
  return [{ action: 'login', url: first.url, target, steps: signIn }, ...steps.slice(submit + 1)];
}
