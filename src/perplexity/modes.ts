import { CometError } from '../base/errors.ts';
import { closeMenu, labelsOf, menuButtons, openMenu, pickItem } from './menus.ts';
import { isNamed } from './names.ts';
import type { Control } from './page-scripts.ts';
import { siteChanged } from './problems.ts';
import { MODES, type Mode, type Site, type SiteMode, siteModes } from './site.ts';
import type { SitePage } from './site-page.ts';

const CONTROLS_LAG_MS = 3000;

interface ModeControls {
  radios: Control[];
  button: Control | undefined;
}

/** Whether a control took the mode; undefined if it has no such choice. Each adds its choices to `offered`. */
type Picked = Promise<boolean | undefined>;

/** Puts the page in a mode. The site forgets it on every navigation, so this runs before each ask. */
export async function selectMode(tab: SitePage, mode: Mode, signal?: AbortSignal): Promise<void> {
  const present = await modeControls(tab);
  if (isIn(tab, present, mode)) return;

  const appeared = async (): Promise<ModeControls | false> => {
    const controls = await modeControls(tab);
    return (controls.radios.length > 0 || controls.button !== undefined) && controls;
  };
  const controls = await tab.page.until(appeared, CONTROLS_LAG_MS, signal);
  const offered: Control[] = [];
  const picked =
    (controls?.button
      ? await pickFromMenu(tab, controls.button, mode, offered, signal)
      : await pickRadio(tab, controls?.radios ?? [], mode, offered, signal)) ??
    (await pickFromPlusMenu(tab, mode, offered, signal));
  if (picked === undefined) {
    throw controls
      ? unavailable(tab.site, offered, mode)
      : siteChanged('The page has no control for the mode', 'selectors.modeButton');
  }
  if (!picked) {
    throw new CometError(
      'MODE_UNAVAILABLE',
      `The site did not switch to ${mode} mode. The account's plan may lack it.`,
    );
  }
  tab.pickedMode = mode;
}

async function modeControls(tab: SitePage): Promise<ModeControls> {
  const [allRadios, allButtons] = await Promise.all([tab.controls('modeRadio'), tab.controls('modeButton')]);
  const radios = allRadios.filter((radio) => modeOf(tab.site, radio));
  const buttons = allButtons.filter((button) => modeOf(tab.site, button) !== 'computer');
  const button = buttons.find((candidate) => modeOf(tab.site, candidate)) ?? buttons[0];
  return { radios: button ? [] : radios, button };
}

function isIn(tab: SitePage, { radios, button }: ModeControls, mode: Mode): boolean {
  const control = button ?? radios.find((radio) => radio.checked);
  const shown = control && modeOf(tab.site, control);
  // A page starts in search mode, whose name and icon we may not know.
  return mode === 'search' ? (shown ?? mode) === mode && (tab.pickedMode ?? mode) === mode : shown === mode;
}

async function pickRadio(
  tab: SitePage,
  radios: Control[],
  mode: Mode,
  offered: Control[],
  signal?: AbortSignal,
): Picked {
  offered.push(...radios);
  const radio = itemFor(tab.site, radios, mode);
  if (!radio) return undefined;
  const isChecked = async (): Promise<boolean> =>
    itemFor(tab.site, await tab.controls('modeRadio'), mode)?.checked ?? false;
  return (await tab.activate(radio, isChecked, signal)) ?? false;
}

async function pickFromMenu(
  tab: SitePage,
  button: Control,
  mode: Mode,
  offered: Control[],
  signal?: AbortSignal,
): Picked {
  const items = await openMenu(tab, button, signal);
  if (items.length === 0) throw siteChanged('The mode menu did not open', 'selectors.menuItem');
  offered.push(...items);
  const item = itemFor(tab.site, items, mode);
  if (!item) {
    await closeMenu(tab);
    return undefined;
  }
  if (!(await pickItem(tab, item, signal))) return false;

  const after = (await modeControls(tab)).button ?? button;
  if (item.checked || after.names.some((name) => isNamed(item.names, name))) return true;
  const again = await openMenu(tab, after, signal);
  await closeMenu(tab);
  // A menu that marks no item proves nothing either way; the request will.
  return itemFor(tab.site, again, mode)?.checked || !again.some((other) => other.checked);
}

/** Some builds keep Labs and Learn there. The page may not show the choice, so it is left to the request to prove it. */
async function pickFromPlusMenu(tab: SitePage, mode: Mode, offered: Control[], signal?: AbortSignal): Picked {
  for (const button of await menuButtons(tab, 'plusButton')) {
    const items = (await openMenu(tab, button, signal)).filter((item) => modeOf(tab.site, item));
    offered.push(...items);
    const item = itemFor(tab.site, items, mode);
    if (item) {
      tab.hasHiddenMode = true;
      return pickItem(tab, item, signal);
    }
    await closeMenu(tab);
  }
  return undefined;
}

function itemFor(site: Site, items: Control[], mode: Mode): Control | undefined {
  const usable = items.filter((item) => !item.disabled);
  const known = usable.find((item) => modeOf(site, item) === mode);
  const unknown = usable.find((item) => item.role.endsWith('radio') && !modeOf(site, item));
  return known ?? (mode === 'search' ? unknown : undefined);
}

/** Search comes last, since its icon also stands for the control as a whole. */
function modeOf(site: Site, control: Control): SiteMode | undefined {
  return siteModes(site).findLast((mode) => {
    const { icons, names } = site.modes[mode];
    return icons.some((icon) => control.icons.includes(icon)) || names.some((name) => isNamed(control.names, name));
  });
}

function unavailable(site: Site, items: Control[], mode: Mode): CometError {
  const offered = MODES.filter((other) => itemFor(site, items, other));
  const chosen = offered.map((other) => itemFor(site, items, other));
  const unknown = items.filter((item) => !modeOf(site, item) && !chosen.includes(item));
  const hint = ` If it is one of ${labelsOf(unknown)}, put that name in site.modes.${mode}.names in config.json.`;
  return new CometError(
    'MODE_UNAVAILABLE',
    `This account has no ${mode} mode. Available modes: ${offered.join(', ')}.${unknown.length > 0 ? hint : ''}`,
  );
}
