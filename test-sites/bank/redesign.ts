import type { Reply } from '../../stand-in/http.ts';

/** Each is renamed throughout the page and its script, styles included, so that the app looks and works as before. */
const RENAMED: [RegExp, string][] = [
  [/Mui/g, 'Nova'],
  [/PrivateSwitchBase/g, 'NovaToggle'],
  [/notranslate/g, 'verbatim'],
  [/\bkey:"css"/g, 'key:"nv"'],
  [/(?<="data-testid":")bank-/g, 'nv-'],
  [/<div id="root">/g, '<div id="shell" data-id-prefix="nv">'],
];

export function redesigned(reply: Reply): Reply {
  return { ...reply, body: RENAMED.reduce((text, [old, now]) => text.replace(old, now), String(reply.body)) };
}
