import { CometError } from '../base/errors.ts';
import { closeMenu, labelsOf, menuButtons, openMenu, pickItem } from './menus.ts';
import { pickByName } from './names.ts';
import type { Control } from './page-scripts.ts';
import type { SitePage } from './site-page.ts';

/** Picks a model by the name that the site's menu gives it. */
export async function selectModel(tab: SitePage, model: string, signal: AbortSignal): Promise<void> {
  const offered: Control[] = [];
  for (const button of (await menuButtons(tab, 'modelButton')).reverse()) {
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
