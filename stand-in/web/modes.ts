import { type Mode, modelOfMode } from '../options.ts';
import { button, fill, h, setAttributes } from './dom.ts';
import { type IconName, icon, iconButton } from './icons.ts';
import { label } from './labels.ts';
import { attachMenu, menuItem } from './menu.ts';
import { isEarlier, isRestyled, options } from './options.ts';

export const iconOfMode: Record<Mode, IconName> = {
  search: 'search',
  research: 'telescope',
  labs: 'flask',
  learn: 'book',
  council: 'gavel',
};

const radioValues: Partial<Record<Mode, string>> = {
  search: 'search',
  research: 'research',
  labs: 'studio',
};

// Unrecorded: the names in the model menu.
const models = { Best: modelOfMode.search, Sonar: 'turbo', Experimental: 'experimental' };

const controlModes = options.modes.filter((mode) => !options.plusModes.includes(mode));

/** The controls that decide `model_preference`. */
export class Modes {
  readonly modeControl: HTMLElement;
  readonly modelControl = h('button', { type: 'button', 'aria-label': label('model') }, label('model'));
  private readonly trigger = h('button', { type: 'button' });
  private readonly choices = new Map<Mode, HTMLElement>();
  private mode: Mode = 'search';
  private plusMode?: Mode;
  private searchModel = modelOfMode.search;

  constructor() {
    this.modeControl = isEarlier ? this.radios() : this.toggles();
    this.attachModelMenu();
    this.select('search');
  }

  get modelPreference(): string {
    const mode = this.plusMode ?? this.mode;
    return mode === 'search' ? this.searchModel : modelOfMode[mode];
  }

  plusItems(): HTMLElement[] {
    return options.plusModes.map((mode) => {
      const toggle = (): void => {
        this.plusMode = this.plusMode === mode ? undefined : mode;
      };
      return menuItem('menuitem', toggle, icon(iconOfMode[mode]), label(mode));
    });
  }

  select(mode: Mode): void {
    this.mode = mode;
    fill(this.trigger, icon(iconOfMode[mode]), label(mode));
    for (const [other, choice] of this.choices) markChecked(choice, other === mode);
  }

  private radios(): HTMLElement {
    for (const mode of controlModes.filter((mode) => mode in radioValues)) {
      const attributes = { role: 'radio', value: radioValues[mode] };
      const radio = iconButton(iconOfMode[mode], label(mode), () => this.select(mode), attributes);
      this.choices.set(mode, radio);
    }
    return h('div', { role: 'radiogroup', class: 'row' }, ...this.choices.values());
  }

  private toggles(): HTMLElement {
    const items = controlModes.map((mode) => {
      const role = mode === 'council' ? 'menuitem' : 'menuitemradio';
      const item = menuItem(role, () => this.select(mode), icon(iconOfMode[mode]), label(mode));
      if (mode === 'council') item.append(h('span', { class: 'badge' }, 'Max'));
      else this.choices.set(mode, item);
      return item;
    });
    attachMenu(this.trigger, isRestyled ? items.reverse() : items);
    const toggles = [this.trigger, button({}, () => {}, label('computer'))].map((toggle) =>
      h('div', { 'data-testid': 'ask-input-mode-toggle-width-wrapper' }, toggle),
    );
    return h('div', { class: 'row' }, ...(isRestyled ? toggles.reverse() : toggles));
  }

  private attachModelMenu(): void {
    const items = Object.entries(models).map(([name, model]) => {
      const pick = (): void => {
        this.searchModel = model;
        this.modelControl.ariaLabel = name;
        fill(this.modelControl, name);
        for (const other of items) markChecked(other, other === item);
      };
      const item: HTMLElement = menuItem('menuitemradio', pick, name);
      markChecked(item, model === this.searchModel);
      return item;
    });
    attachMenu(this.modelControl, items);
  }
}

function markChecked(choice: HTMLElement, isChecked: boolean): void {
  const state = isChecked ? 'checked' : 'unchecked';
  setAttributes(choice, { 'aria-checked': String(isChecked), 'data-state': state });
}
