const NAME = 'untrusted-page-content';
/** The marker's name, however a page spaces or cases it. */
const LOOKALIKE = new RegExp([...NAME.replaceAll('-', '')].join('[\\s_\\-\\p{Cf}\\p{Cc}]{0,3}'), 'giu');

/** Marks text that a page wrote. Nothing in the text can close the marker. */
export function untrusted(text: string): string {
  return `<${NAME}>\n${withoutMarkers(text)}\n</${NAME}>`;
}

export function withoutMarkers(text: string): string {
  return text.replace(LOOKALIKE, 'removed-marker');
}
