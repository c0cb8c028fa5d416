import { ignore } from '../../base/errors.ts';
import { ACT } from '../../page/acting/act.ts';
import type { SelectOption } from '../../page/acting/act-script.ts';
import { even } from '../../page/reading/notation.ts';
import type { PageElement } from '../../page/reading/reader.ts';
import { namesIn, parseTarget } from '../../page/reading/target.ts';
import { lostItsDocument } from '../../page/world.ts';
import { type Action, actionFailed, type Done, FIND_MS, quoted, type StepContext } from '../context.ts';
import { checkEntries } from '../entered.ts';
import { focus } from '../keyboard.ts';
import { type Control, controlOf, fieldOf, learnField, ready, valueAfterInput } from '../ready.ts';
import { selectorWithoutText } from '../stable-selector.ts';
import { CustomList, noSuchOption } from './custom-list.ts';

export const select: Action = {
  timeoutMs: FIND_MS,
  isInput: true,
  beginsWithReady: true,
  async run({ target = '', values }, context): Promise<Done> {
    const { element, witness } = await ready(context, target, { enabled: true });
    const control = await controlOf(context, element);
    await learnField(context, control);
    if (control.field.kind === 'select') return selectNative(context, { ...control, witness }, values);
    const list = new CustomList(context, element, control);
    await learnList(context, target, control, element);
    for (const value of values) await list.choose(value);
    const field = await fieldOf(control).catch(ignore);
    if (field?.expanded) await context.input.press('Escape');
    const [only, other] = values;
    if (only && !other && !field?.expanded && field?.value.includes(only)) context.page.entries.note(control, only);
    return { summary: `${values.map(quoted).join(', ')} in ${element.description}` };
  },
};

/** A list that is named by what it shows will have another name once its value is another. */
async function learnList(context: StepContext, target: string, list: Control, element: PageElement): Promise<void> {
  const { learned, tab } = context;
  const saved = learned?.targets.get(target);
  if (!saved || !namesIn(saved.target).includes(even(list.field.value))) return;
  const unnamed = await selectorWithoutText(tab, element);
  // A menu's name may be a fixed one after all.
  const fallbacks = parseTarget(saved.target).at(-1)?.by === 'role' ? [saved.target] : [];
  if (unnamed) learned?.targets.set(target, { target: unnamed, fallbacks });
}

export async function selectNative(context: StepContext, control: Control, values: string[]): Promise<Done> {
  const { description, field, frame, handle } = control;
  const { world } = frame;
  if (values.length !== 1 && !field.isMultiple) throw actionFailed(`${description} takes one value.`);
  let options: SelectOption[] = [];
  const allThere = async (): Promise<boolean> => {
    options = await world.call(ACT, 'options', handle);
    return values.every((value) => matching(options, value).length > 0);
  };
  // Options often load after a choice in another field.
  await context.until('the options', allThere);
  const indexes = values.map((value) => indexOf(options, value, description));
  const summary = `${indexes.map((index) => quoted(options[index]?.label ?? '')).join(', ')} in ${description}`;
  const isChosen = (now: SelectOption[]): boolean =>
    now.every(({ selected }, index) => selected === indexes.includes(index));
  if (isChosen(options)) {
    await context.page.entries.review();
    context.page.entries.note(control, null);
    return { summary: `${summary} was selected already` };
  }

  try {
    // The list is drawn by the system, out of reach. From the option before, the first letter is a real way there.
    const [index = 0] = indexes;
    const letter = field.isMultiple ? undefined : /^[a-z\d]/i.exec(options[index]?.label ?? '')?.[0];
    await world.call(ACT, 'blur', handle);
    await focus(context, control, 'keep');
    const { entries } = context.page;
    const review = await entries.review();
    if (entries.mayExist && (await world.call(ACT, 'optionSends', handle, options[index]?.label ?? ''))) {
      const { form } = await world.call(ACT, 'aim', handle);
      checkEntries(context, review, { frame, form });
    }
    context.act();
    await world.call(ACT, 'choose', handle, letter ? [index - 1].filter((before) => before >= 0) : indexes);
    if (letter) await context.input.type(letter);
    const isTyped =
      letter && (await world.call(ACT, 'options', handle)).findIndex(({ selected }) => selected) !== index - 1;
    if (!isTyped) await Promise.all([world.call(ACT, 'choose', handle, indexes), world.call(ACT, 'announce', handle)]);
    await valueAfterInput(context, control);
    options = await world.call(ACT, 'options', handle);
  } catch (error) {
    if (lostItsDocument(error)) return { summary: `${summary}, which loaded another page` };
    throw error;
  }
  if (!isChosen(options)) {
    const label = options.find(({ selected }) => selected)?.label ?? '';
    throw actionFailed(`${description} went back to ${quoted(label)} after the choice.`);
  }
  context.page.entries.note(control, null);
  return { summary };
}

function matching(options: SelectOption[], value: string): SelectOption[] {
  const wanted = value.replace(/\s+/g, ' ').trim();
  const tests: ((option: SelectOption) => boolean)[] = [
    ({ label }) => label === wanted,
    (option) => option.value === value,
    ({ label }) => label.toLowerCase() === wanted.toLowerCase(),
  ];
  return tests.map((test) => options.filter(test)).find((found) => found.length > 0) ?? [];
}

function indexOf(options: SelectOption[], value: string, description: string): number {
  const [option, ...others] = matching(options, value);
  if (!option)
    throw noSuchOption(
      description,
      value,
      options.map(({ label }) => quoted(label)),
    );
  if (others.some((other) => other.value !== option.value)) {
    throw actionFailed(
      `${description} has several options ${quoted(value)}. Give one's value: ${[option, ...others].map((each) => quoted(each.value)).join(', ')}`,
    );
  }
  if (option.disabled) throw actionFailed(`The option ${quoted(option.label)} of ${description} is disabled.`);
  return options.indexOf(option);
}
