import { rulesOf } from './sheets.ts';

/** What can restyle an element while its attributes, and those of its ancestors, stay as they are. */
export interface Rules {
  media: string[];
  /** Selectors that ask about a state, a sibling or a descendant. What they match can be compared. */
  watched: string[];
  /** Selectors of rules whose effect may change while they match the same elements, as in a container query. */
  unsure: string[];
}

const LITERAL = String.raw`\\[^]|"(?:[^"\\]|\\[^])*"`;
const TOKEN = new RegExp(`${LITERAL}|::|[^]`, 'g');
const LITERALS = new RegExp(LITERAL, 'g');
const LOOKS_AROUND = /[+~]|:(?!(not|is|where|root)\b)/;
const CONDITIONAL_VALUE = /\b(if|sibling-index|sibling-count)\(/;
/** No kept result rests on these: colours and sizes are always looked at anew. */
const ONLY_LOOKS = /^(color|background|border|outline|box-shadow|text-decoration|font|margin|padding|transition)/;
const PLAIN_GROUP = /^@(media|supports|layer|starting-style|container|keyframes|-webkit-keyframes|page)\b/;

/** Undefined if a rule cannot be followed, such as one in `@scope`. */
export function rulesIn(sheets: CSSStyleSheet[]): Rules | undefined {
  const [media, watched, unsure] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const addSheet = (sheet: CSSStyleSheet): void => {
    media.add(sheet.media.mediaText);
    for (const rule of rulesOf(sheet) ?? []) add(rule, [], false);
  };
  const add = (rule: CSSRule, outer: string[], isInContainer: boolean): void => {
    if (rule instanceof CSSMediaRule) media.add(rule.media.mediaText);
    const isStyle = rule instanceof CSSStyleRule;
    const selectors = isStyle ? selectorsIn(rule.selectorText, outer) : outer;
    const { style, cssRules } = rule as Partial<CSSStyleRule>;
    if (style) {
      const isUnsure = isInContainer || CONDITIONAL_VALUE.test(style.cssText);
      const chosen = selectors.filter((selector) => isUnsure || LOOKS_AROUND.test(selector.replace(LITERALS, '')));
      if (chosen.length > 0 && [...style].some((property) => !ONLY_LOOKS.test(property)))
        for (const selector of chosen) (isUnsure ? unsure : watched).add(selector);
    }
    if (!cssRules) return;
    if (!isStyle && !PLAIN_GROUP.test(rule.cssText)) throw new SyntaxError('An unknown group of rules.');
    for (const inner of cssRules) add(inner, selectors, isInContainer || rule instanceof CSSContainerRule);
  };
  try {
    sheets.forEach(addSheet);
    // Throws for a selector that only a sheet can have, such as one with a namespace.
    for (const selector of [...watched, ...unsure]) document.createDocumentFragment().querySelector(selector);
    return { media: [...media], watched: [...watched], unsure: [...unsure] };
  } catch {
    return undefined;
  }
}

/** The selectors of a list, each for the element itself and not its pseudo-element, with `outer` in place of `&`. */
function selectorsIn(list: string, outer: string[]): string[] {
  const parent = outer.length > 0 ? `:is(${outer.join()})` : ':root';
  const selectors: string[] = [];
  let [selector, depth, isCut] = ['', 0, false];
  for (const token of [...(list.match(TOKEN) ?? []), ',']) {
    depth += Number(token === '(') - Number(token === ')');
    if (depth === 0 && token === ',') {
      selectors.push(outer.length === 0 || selector.includes(parent) ? selector.trim() : `${parent} ${selector}`);
      [selector, isCut] = ['', false];
    } else if (depth === 0 && token === '::' && !isCut) [selector, isCut] = [`${selector}:is(*)`, true];
    else if (!isCut) selector += token === '&' ? parent : token;
  }
  return selectors;
}
