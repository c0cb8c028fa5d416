import { matches } from '../../injected/members.ts';
import { closest, parentOf } from './dom.ts';
import { live } from './kept/memo.ts';

const words = (list: string): Set<string> => new Set(list.split(/\s+/));

export const FIELDS: Set<string> = words('textbox searchbox combobox listbox spinbutton slider');
export const TOGGLES: Set<string> = words('checkbox radio switch menuitemcheckbox menuitemradio');
export const CONTROLS: Set<string> = new Set([
  ...FIELDS,
  ...TOGGLES,
  ...words('button link menuitem option tab treeitem'),
]);
export const TABLES: Set<string> = words('table grid treegrid');
export const CELLS: Set<string> = words('cell gridcell columnheader rowheader');
export const NAMED_BY_CONTENT: Set<string> = new Set([
  ...TOGGLES,
  ...CELLS,
  ...words('button link menuitem option tab treeitem heading tooltip'),
]);
/** Roles that only mark up text. The tree shows just the text. */
export const TEXTUAL: Set<string> = words(`paragraph blockquote caption code emphasis strong deletion insertion mark
  subscript superscript time term definition rowgroup separator`);
const OTHERS = words(`alert alertdialog application article banner complementary contentinfo dialog document feed figure
  form group img list listitem log main marquee math menu menubar meter navigation note progressbar radiogroup region row
  scrollbar search status tablist tabpanel timer toolbar tree`);
const KNOWN = new Set([...CONTROLS, ...TABLES, ...NAMED_BY_CONTENT, ...TEXTUAL, ...OTHERS]);
const SYNONYMS = new Map(Object.entries({ image: 'img', directory: 'list', presentation: 'none', generic: 'none' }));

const BY_TAG = new Map(
  Object.entries({
    article: 'article',
    aside: 'complementary',
    blockquote: 'blockquote',
    button: 'button',
    'h1 h2 h3 h4 h5 h6': 'heading',
    'details fieldset optgroup': 'group',
    dialog: 'dialog',
    figure: 'figure',
    form: 'form',
    hr: 'separator',
    'iframe frame': 'iframe',
    'ul ol menu': 'list',
    main: 'main',
    math: 'math',
    meter: 'meter',
    nav: 'navigation',
    option: 'option',
    output: 'status',
    p: 'paragraph',
    progress: 'progressbar',
    search: 'search',
    summary: 'button',
    table: 'table',
    textarea: 'textbox',
    video: 'video',
    audio: 'audio',
    canvas: 'canvas',
  }).flatMap(([tags, role]) => tags.split(' ').map((tag) => [tag, role] as const)),
);

/** The ARIA role, or '' for a mere wrapper. Frames and media, which have none, go by their tag. */
export function roleOf(element: Element): string {
  const declared = declaredRole(element);
  if (declared !== 'none') return declared ?? nativeRole(element);
  const native = nativeRole(element);
  return CONTROLS.has(native) || native === 'iframe' ? native : '';
}

function declaredRole(element: Element): string | undefined {
  return element
    .getAttribute('role')
    ?.toLowerCase()
    .split(/\s+/)
    .map((role) => SYNONYMS.get(role) ?? role)
    .find((role) => role === 'none' || KNOWN.has(role));
}

function nativeRole(element: Element): string {
  const tag = element.localName;
  switch (tag) {
    case 'a':
    case 'area':
      return element.hasAttribute('href') ? 'link' : '';
    case 'input':
      return inputRole(element as HTMLInputElement);
    case 'select':
      return (element as HTMLSelectElement).multiple || (element as HTMLSelectElement).size > 1
        ? 'listbox'
        : 'combobox';
    case 'img':
      return element.getAttribute('alt') === '' && !isLabelled(element) ? '' : 'img';
    case 'svg':
      return isLabelled(element) || element.querySelector(':scope > title') ? 'img' : '';
    case 'section':
      return isLabelled(element) ? 'region' : '';
    case 'header':
    case 'footer':
      if (closest(parentOf(element), (outer) => matches(outer, 'article, aside, main, nav, section'))) return '';
      return tag === 'header' ? 'banner' : 'contentinfo';
    case 'li':
      return element.parentElement && declaredRole(element.parentElement) === 'none' ? '' : 'listitem';
    case 'tr':
    case 'td':
    case 'th':
      return roleInTable(element);
    default:
      return isEditor(element) ? 'textbox' : (BY_TAG.get(tag) ?? '');
  }
}

function inputRole(input: HTMLInputElement): string {
  const { type } = input;
  if (type === 'checkbox' || type === 'radio') return type;
  if (/^(button|submit|reset|image|file)$/.test(type)) return 'button';
  if (type === 'hidden') return '';
  if (type === 'range') return 'slider';
  if (input.hasAttribute('list') && live(() => input.list)) return 'combobox';
  if (type === 'number') return 'spinbutton';
  return type === 'search' ? 'searchbox' : 'textbox';
}

function roleInTable(element: Element): string {
  const table = element.closest('table');
  const kind = (table && declaredRole(table)) ?? 'table';
  if (!TABLES.has(kind)) return '';
  if (element.localName === 'tr') return 'row';
  if (element.localName === 'td') return kind === 'table' ? 'cell' : 'gridcell';
  const scope = element.getAttribute('scope');
  if (scope) return scope.startsWith('row') ? 'rowheader' : 'columnheader';
  const besideData = live(() =>
    [element.previousElementSibling, element.nextElementSibling].some(
      (cell) => cell?.localName === 'td' && cell.hasChildNodes(),
    ),
  );
  return besideData && !element.closest('thead') ? 'rowheader' : 'columnheader';
}

function isLabelled(element: Element): boolean {
  return ['aria-label', 'aria-labelledby', 'title'].some((name) => element.getAttribute(name));
}

export function isEditor(element: Element): boolean {
  const isEditable = (each: Element | null): boolean => each instanceof HTMLElement && each.isContentEditable;
  return element.hasAttribute('contenteditable') && isEditable(element) && !isEditable(element.parentElement);
}
