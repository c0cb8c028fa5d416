// The style sheets of a document. Page code cannot read those of other sites, so it is given their text by the bridge.

/** A smaller page is read afresh sooner than a sheet's text is fetched and parsed. */
const LEAST_ELEMENTS = 1000;

/** No script can edit a sheet that it cannot read, so a copy stays true. */
const copies = new WeakMap<CSSStyleSheet, { rules: CSSRuleList; text: string }>();
const asked = new WeakSet<CSSStyleSheet>();

/** With those that they import. */
export function sheetsInUse(): CSSStyleSheet[] {
  const sheets = [...document.styleSheets, ...document.adoptedStyleSheets];
  for (const sheet of sheets) {
    for (const rule of rulesOf(sheet) ?? []) {
      if (rule instanceof CSSImportRule) sheets.push(...(rule.styleSheet ? [rule.styleSheet] : []));
      else if (!(rule instanceof CSSLayerStatementRule)) break;
    }
  }
  return sheets;
}

/** Undefined for another site's sheet of which there is no copy. */
export function rulesOf(sheet: CSSStyleSheet): CSSRuleList | undefined {
  try {
    return copies.get(sheet)?.rules ?? sheet.cssRules;
  } catch {
    return undefined;
  }
}

/** Scripts edit rules without a trace, so only their text tells. */
export function textsOf(sheet: CSSStyleSheet): string[] {
  const copy = copies.get(sheet);
  const rules = copy ? [copy.text] : Array.from(rulesOf(sheet) ?? [], ({ cssText }) => cssText);
  return [`${sheet.disabled} ${sheet.media.mediaText}`, ...rules];
}

export function takeUnreadSheets(): string[] {
  if (document.getElementsByTagName('*').length < LEAST_ELEMENTS) return [];
  const unread = sheetsInUse().filter((sheet) => !asked.has(sheet) && !rulesOf(sheet));
  for (const sheet of unread) asked.add(sheet);
  return unread.flatMap(({ href }) => href ?? []);
}

export function copySheet(url: string, text: string): void {
  // A copy would lack the rules that it imports.
  if (/@import/i.test(text)) return;
  const copy = new CSSStyleSheet();
  copy.replaceSync(text);
  for (const sheet of sheetsInUse())
    if (sheet.href === url && !rulesOf(sheet)) copies.set(sheet, { rules: copy.cssRules, text });
}
