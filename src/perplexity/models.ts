import { CometError } from '../base/errors.ts';
import { closeMenu, labelsOf, openMenu, pickItem } from './menus.ts';
import { pickByName } from './names.ts';
import type { Control } from './page-scripts.ts';
import type { SitePage } from './site-page.ts';

/** Picks a model by the name that the site's menu gives it. */
export async function selectModel(tab: SitePage, model: string, signal: AbortSignal): Promise<void> {
  const offered: Control[] = [];
  for (const button of await candidateButtons(tab)) {
    const items = (await openMenu(tab, button, signal)).filter((item) => !item.disabled);
    const item = pickByName(items, ({ names }) => names, model);
    if (item && (await pickItem(tab, item, signal))) return;
    await closeMenu(tab);
    offered.push(...items);
  }
  const choices =
    offered.length > 0 ? `The site offers: ${labelsOf(offered)}` : 'The page has no model menu in this mode';
  throw new CometError('MODEL_UNAVAILABLE', `No single model is named "${model}". ${choices}.`);
}

/** The button's label is translated, and later is the chosen model's name: so any menu by the editor may be it. */
async function candidateButtons(tab: SitePage): Promise<Control[]> {
  const known = await tab.controls('modelButton');
  if (known.length > 0) return known;
  const modeButtons = await tab.controls('modeButton');
  const buttons = await tab.controls('menuButton', 'editor');
  return buttons.filter(({ id }) => !modeButtons.some((button) => button.id === id)).reverse();
}
