import { ignore } from '../../base/errors.ts';
import { ACT } from '../../page/acting/act.ts';
import type { SelectOption } from '../../page/acting/act-script.ts';
import type { PageElement } from '../../page/reading/reader.ts';
import { WATCH } from '../../page/watch-script.ts';
import { lostItsDocument } from '../../page/world.ts';
import { type Action, actionFailed, type Done, FIND_MS, quoted, type StepContext } from '../context.ts';
import { type Control, clickOn, controlOf, fieldOf, focus, learnField, ready } from '../ready.ts';
import { scrollUntilFound } from './pointer.ts';

const LISTED_OPTIONS = 30;
const OPENING_MS = 1000;
const REACTION_MS = 1500;
const OPTION_ROLES = ['option', 'menuitemradio', 'menuitemcheckbox', 'menuitem', 'treeitem'];

export const select: Action = {
  timeoutMs: FIND_MS,
  async run({ target = '', values }, context): Promise<Done> {
    const { element } = await ready(context, target, { enabled: true });
    const control = await controlOf(context, element);
    learnField(context, control);
    if (control.field.kind === 'select') return selectNative(context, control, values);
    for (const value of values) await selectCustom(context, element, control, value);
    if ((await fieldOf(control).catch(ignore))?.expanded) await context.input.press('Escape');
    return { summary: `${values.map(quoted).join(', ')} in ${element.description}` };
  },
};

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
  await context.until(allThere);
  const indexes = values.map((value) => indexOf(options, value, description));
  const summary = `${indexes.map((index) => quoted(options[index]?.label ?? '')).join(', ')} in ${description}`;
  const isChosen = (now: SelectOption[]): boolean =>
    now.every(({ selected }, index) => selected === indexes.includes(index));
  if (isChosen(options)) return { summary: `${summary} was selected already` };

  try {
    // The list is drawn by the system, out of reach. From the option before, the first letter is a real way there.
    const [index = 0] = indexes;
    const letter = field.isMultiple ? undefined : /^[a-z\d]/i.exec(options[index]?.label ?? '')?.[0];
    await world.call(ACT, 'blur', handle);
    await focus(context, control, 'keep');
    context.act();
    await world.call(ACT, 'choose', handle, letter ? [index - 1].filter((before) => before >= 0) : indexes);
    if (letter) await context.input.type(letter);
    const isTyped =
      letter && (await world.call(ACT, 'options', handle)).findIndex(({ selected }) => selected) !== index - 1;
    if (!isTyped) await Promise.all([world.call(ACT, 'choose', handle, indexes), world.call(ACT, 'announce', handle)]);
    await world.call(WATCH, 'afterFrame');
    options = await world.call(ACT, 'options', handle);
  } catch (error) {
    if (lostItsDocument(error)) return { summary: `${summary}, which loaded another page` };
    throw error;
  }
  if (isChosen(options)) return { summary };
  throw actionFailed(
    `${description} went back to ${quoted(options.find(({ selected }) => selected)?.label ?? '')} after the choice.`,
  );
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

/** Opens the list as a person would, narrows it where it can be typed in, and clicks the option. */
async function selectCustom(
  context: StepContext,
  element: PageElement,
  control: Control,
  value: string,
): Promise<void> {
  const { reader } = context.tab;
  const shown = async (target: string): Promise<PageElement[]> => {
    const found = (await reader.findAll(target)).map((each) => context.keep(each));
    const boxes = await Promise.all(
      found.map(({ frame, handle }) =>
        frame.world.call(ACT, 'isChoice', handle, frame === element.frame ? element.handle : null),
      ),
    );
    return found.filter((_, index) => boxes[index]);
  };
  const only = async (targets: string[]): Promise<PageElement | undefined> => {
    const [first, second] = (await Promise.all(targets.map(shown))).find((found) => found.length > 0) ?? [];
    if (second)
      throw actionFailed(`Several options are named ${quoted(value)}. Read the page, and click the one meant.`);
    return first;
  };
  const byRole = (): Promise<PageElement | undefined> => only(OPTION_ROLES.map((role) => `${role} ${quoted(value)}`));

  const isList = await element.frame.world.call(ACT, 'holdsOptions', element.handle);
  if (!isList && !(await fieldOf(control)).expanded) await clickOn(context, async () => element);
  const canType = control.field.kind === 'text' && !control.field.isReadOnly;
  if (canType && !(await byRole())) {
    await focus(context, control, 'all');
    await context.input.insert(value);
  }
  // A list without roles has only its text to go by.
  const anyOption = async (): Promise<PageElement | undefined> =>
    (await byRole()) ?? ((await shown('option')).length === 0 ? only([`text=${quoted(value)}`]) : undefined);
  let option = await context.until(byRole, Math.min(context.timeLeft, OPENING_MS));
  const [sibling] = option || canType ? [] : await shown('option');
  option ??= sibling ? await scrollUntilFound(context, byRole, sibling) : await context.until(anyOption);
  if (!option) {
    const names = (await shown('option')).map(({ description }) => description.replace(/^option /, ''));
    await context.input.press('Escape');
    throw noSuchOption(element.description, value, names);
  }

  const chosen = option;
  const isTicked = async (): Promise<boolean> => (await fieldOf(chosen)).checked === true;
  // In a list that takes several, a second click would take the option away.
  if ((await isTicked()) && !canType) return;
  const { world } = element.frame;
  await clickOn(context, async () => (await anyOption()) ?? chosen);
  const isTaken = async (): Promise<boolean> => {
    if (element.frame.world !== world || (await isTicked())) return true;
    const [isOpen, around] = await Promise.all([
      chosen.frame.world.call(ACT, 'box', chosen.handle),
      world.call(ACT, 'textAround', element.handle),
    ]);
    return !isOpen && (around === null || around.toLowerCase().includes(value.toLowerCase()));
  };
  if (!(await context.until(isTaken, REACTION_MS))) {
    throw actionFailed(
      `${chosen.description} was clicked, but ${element.description} does not show it. Read the page to see what it holds.`,
    );
  }
}

function noSuchOption(description: string, value: string, names: string[]): Error {
  const more = names.length > LISTED_OPTIONS ? `, and ${names.length - LISTED_OPTIONS} more` : '';
  const listed = names.length > 0 ? `\nIts options: ${names.slice(0, LISTED_OPTIONS).join(', ')}${more}` : '';
  return actionFailed(`${description} has no option ${quoted(value)}.${listed}`);
}
