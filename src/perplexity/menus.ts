import type { Control } from './page-scripts.ts';
import type { SelectorName } from './site.ts';
import type { SitePage } from './site-page.ts';

const CLOSE_MS = 1000;

/** The items of the menu that a button opens; none if it opens no menu. */
export async function openMenu(tab: SitePage, button: Control, signal?: AbortSignal): Promise<Control[]> {
  const items = async (): Promise<Control[] | false> => {
    const found = await tab.controls('menuItem');
    return found.length > 0 && found;
  };
  return (await tab.activate(button, items, signal)) ?? [];
}

/** Picks an item and leaves the menu closed. False if the menu did not react. */
export async function pickItem(tab: SitePage, item: Control, signal?: AbortSignal): Promise<boolean> {
  const reacted = async (): Promise<boolean> =>
    (await tab.controls('menuItem')).find(({ id }) => id === item.id)?.checked ?? true;
  const picked = item.checked || (await tab.activate(item, reacted, signal));
  await closeMenu(tab);
  return picked === true;
}

export async function closeMenu(tab: SitePage): Promise<void> {
  const isClosed = async (): Promise<boolean> => (await tab.controls('menuItem')).length === 0;
  if (await isClosed()) return;
  await tab.page.input.press('Escape');
  await tab.page.until(isClosed, CLOSE_MS);
}

/** Labels are translated, or change with the choice: where `name` finds no button, any menu by the editor may be it. */
export async function menuButtons(tab: SitePage, name: SelectorName): Promise<Control[]> {
  const known = await tab.controls(name, 'editor');
  if (known.length > 0) return known;
  const modeButtons = await tab.controls('modeButton');
  const buttons = await tab.controls('menuButton', 'editor');
  return buttons.filter(({ id }) => !modeButtons.some((button) => button.id === id));
}

export function labelsOf(items: Control[]): string {
  return items.map((item) => JSON.stringify(item.names[0] ?? '')).join(', ');
}
