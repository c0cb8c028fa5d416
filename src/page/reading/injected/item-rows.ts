import { even } from '../notation.ts';
import type { Extracted } from '../reading-script.ts';
import { type Box, type Content, findBoxes, isBox, plainText } from './boxes.ts';
import { hrefOf } from './fields.ts';
import { nameOf } from './names.ts';
import { FIELDS, TOGGLES } from './roles.ts';
import { cellValue, distinct } from './table-rows.ts';

type Field = [name: string, value: string];

const NAMING_ATTRIBUTES = ['itemprop', 'data-field', 'data-label', 'data-testid'];
const NAMES_BY_TAG = new Map(Object.entries({ a: 'link', time: 'time', button: 'button', address: 'address' }));
/** Classes that tell how a thing looks, not what it is. */
const STYLING =
  /^(?:[mp][trblxy]?|[wh]|text|font|bg|flex|grid|col|row|gap|d|items|justify|border|rounded|css|sc|btn|is|has|block|inline|truncate|bold|muted|small|active)(?:-|$)|[\d:[]/;

/** One row for each item, and a column for each piece of text that they hold. */
export function itemRows(items: Box[]): Extracted {
  const records = items
    .map((item) => fieldsOf(item, 'text', true))
    .filter((fields) => fields.length > 0)
    .map((fields) => new Map(distinct(fields.map(([name]) => name)).map((name, index) => [name, fields[index]?.[1]])));
  const columns = [...new Set(records.flatMap((record) => [...record.keys()]))];
  const rows = records.map((record) => Object.fromEntries(columns.map((name) => [name, record.get(name) ?? ''])));
  return { columns, rows };
}

/** The run of like siblings that holds most of a container's text; else the container itself. */
export function itemsIn(container: Box): Box[] {
  if (container.element.localName === 'dl') return [container];
  const groups = new Map<string, Box[]>();
  const parts = container.children.filter(isBox).filter((box) => plainText([box]));
  for (const part of parts) {
    const kind = container.role === 'list' ? '' : `${part.element.localName} ${part.element.classList[0]}`;
    groups.set(kind, groups.get(kind) ?? []);
    groups.get(kind)?.push(part);
  }
  const sized = [...groups.values()].map((group) => ({ group, size: plainText(group).length }));
  const largest = sized.sort((a, b) => b.size - a.size)[0]?.group ?? [];
  if (largest.length > 1 || container.role === 'list') return largest;
  const inner = largest[0] ? itemsIn(largest[0]) : [];
  return inner.length > 1 || inner[0]?.role === 'listitem' ? inner : [container];
}

function fieldsOf(box: Box, inherited: string, isItem = false): Field[] {
  const { element, role, children } = box;
  const name = (!isItem && ownName(box)) || inherited;
  if (TOGGLES.has(role) || FIELDS.has(role)) return [[name === inherited ? role : name, cellValue(box)]];
  if (role === 'img') return nameOf(element) ? [['image', nameOf(element)]] : [];

  const fields: Field[] = [];
  let run: Content[] = [];
  let term = '';
  const endRun = (): void => {
    const text = plainText(run);
    if (text) fields.push([name, text]);
    run = [];
  };
  const isSentence = children.some((child) => !isBox(child) && child.trim());
  for (const child of children) {
    if (!isBox(child) || (isSentence && isMarkup(child))) run.push(child);
    else if (child.element.localName === 'dt') term = plainText([child]).replace(/:$/, '');
    else {
      endRun();
      const named = term && child.element.localName === 'dd';
      fields.push(...(named ? [[term, cellValue(child)] satisfies Field] : fieldsOf(child, name)));
    }
  }
  endRun();
  const href = hrefOf(element);
  return href ? [...fields, ['url', href]] : fields;
}

/** A stressed word within a sentence is no field of its own. */
function isMarkup(box: Box): boolean {
  return box.layout === 'inline' && !ownName(box) && findBoxes([box], ({ role }) => role !== '').length === 0;
}

function ownName({ element, role }: Box): string | undefined {
  const given = NAMING_ATTRIBUTES.map((name) => element.getAttribute(name)).find(Boolean);
  if (given) return even(given);
  if (FIELDS.has(role)) return even(element.getAttribute('name') ?? '');
  const telling = [...element.classList].find((name) => name.length > 2 && !STYLING.test(name));
  if (telling) return even(telling.split('__').at(-1) || telling);
  if (role === 'heading') return 'title';
  return element.parentElement?.matches('h1, h2, h3, h4, h5, h6') ? undefined : NAMES_BY_TAG.get(element.localName);
}
