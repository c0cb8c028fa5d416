import { CometError } from '../base/errors.ts';
import { timings } from '../base/timings.ts';
import { ACT } from '../page/acting/act.ts';
import type { Field, Needs, Obstacle } from '../page/acting/act-script.ts';
import { clickPoint, type NotActionable } from '../page/acting/pointer.ts';
import { drawnAfterInput } from '../page/idle.ts';
import type { Point } from '../page/input.ts';
import type { PageElement } from '../page/reading/reader.ts';
import type { Handle } from '../page/world.ts';
import { actionFailed, FIND_MS, type StepContext } from './context.ts';
import { digest } from './pace.ts';

export interface Ready {
  element: PageElement;
  point: Point;
  /** Tells whether the element still stands for what it did when it was found. */
  witness: Handle;
}

const OBSTACLES: Record<Obstacle, string> = {
  detached: 'keeps being replaced',
  recycled: 'has just been given other data',
  hidden: 'is not visible',
  disabled: 'is disabled',
  readonly: 'is read-only',
  moving: 'is not still: it keeps moving',
  outside: 'is not visible: it cannot be scrolled into view',
  missed: 'does not reach to that point',
  covered: 'is covered by',
};

/** `name` is what a person would call the field, where that is known already. */
export type Control = PageElement & { field: Field; witness?: Handle; name?: string };

/** Finds where a click reaches the element. A step can have more done in the same round trip. */
type Locate = (element: PageElement, witness: Handle) => Promise<Point | NotActionable>;

/** A target, or a way to find the element afresh. */
export type Wanted = string | undefined | (() => Promise<PageElement | undefined>);

/**
 * Waits until the target can be acted on, and the step's intent is on disk. The target is looked up anew each time, since
 * pages replace their elements.
 */
export async function ready(
  context: StepContext,
  wanted: Wanted,
  needs: Needs,
  locate: Locate = (element) => clickPoint(context.page, element, needs),
): Promise<Ready> {
  const { page, tab } = context;
  let last: (NotActionable & { element: PageElement }) | undefined;
  let hasAppeared = false;
  const attempt = async (): Promise<Ready | undefined> => {
    const { element, witness } = (await witnessed(context, wanted)) ?? {};
    last = undefined;
    if (!element || !witness) {
      // The target may wait for a worker, whose calls are seen only from now on.
      void page.work.watch(page.frames.main);
      return undefined;
    }
    // A target that comes late, such as under a splash screen that is yet to fade, gets its time to become ready.
    if (!hasAppeared && context.isPatient) context.extendTo(FIND_MS);
    hasAppeared = true;
    const [point] = await Promise.all([locate(element, witness), page.work.watch(element.frame)]);
    if (!('obstacle' in point)) return { element, point, witness };
    last = { ...point, element };
    // Many a form enables its button only once the last field has been left.
    if (point.obstacle === 'disabled' && typeof wanted === 'string') await leaveEditedField(context);
    // Movement sends no event, and the check itself has waited for a frame.
    return point.obstacle === 'moving' && context.timeLeft > 0 ? attempt() : undefined;
  };
  const found = await context.untilLoaded('the target to be ready', attempt);
  const foundAt = performance.now();
  await context.awaitIntent();
  // Meanwhile the target may have been disabled, which no later check sees.
  if (found && performance.now() - foundAt > timings.intent) return ready(context, wanted, needs, locate);
  if (found) return found;
  if (last) throw await notActionable(context, last.element, last);
  throw typeof wanted === 'function' ? actionFailed('The element is gone.') : await tab.reader.notFound(wanted ?? '');
}

async function witnessed(context: StepContext, wanted: Wanted): Promise<Partial<Ready> | undefined> {
  if (typeof wanted !== 'function') return context.take(wanted ?? '', true);
  const element = await wanted();
  if (!element) return undefined;
  const witness = await context.tab.reader.witness(element);
  context.keep({ ...element, handle: witness });
  return { element, witness };
}

async function leaveEditedField(context: StepContext): Promise<void> {
  await context.awaitIntent();
  const since = performance.now();
  if (await context.page.entries.leaveField()) await digest(context, since);
}

/** Like `ready`, and gives the form control that the target stands for. */
export async function readyControl(context: StepContext, target: string | undefined, needs: Needs): Promise<Control> {
  let own: Control | undefined;
  // Most targets are the control itself, so that is read in the same round trip.
  const { element, witness } = await ready(context, target, needs, async (element) => {
    const [point, field, name] = await Promise.all([
      clickPoint(context.page, element, needs),
      element.frame.world.call(ACT, 'ownField', element.handle),
      context.learned && context.tab.reader.fieldName(element),
    ]);
    own = field ? { ...asControl(context, element, field), name } : undefined;
    return point;
  });
  return { ...(own ?? (await controlOf(context, element))), witness };
}

/** The form control that an element stands for, such as a label's input. */
export async function controlOf(context: StepContext, element: PageElement): Promise<Control> {
  const { world } = element.frame;
  const handle = (await world.handle(ACT, 'control', element.handle)) ?? element.handle;
  return asControl(context, context.keep({ ...element, handle }), await world.call(ACT, 'field', handle));
}

function asControl({ tab }: StepContext, element: PageElement, field: Field): Control {
  if (field.isSecret) tab.secrets.add('password', field.value);
  return { ...element, id: undefined, field };
}

/** What the field reads once the page has drawn after the input, when a controlled one may have put its old value back. */
export async function valueAfterInput(context: StepContext, { frame, handle }: PageElement): Promise<string> {
  const { page } = context;
  const reading = frame.world.call(ACT, 'valueAfterInput', handle);
  const changed = async (): Promise<boolean> => (await reading).changed;
  if (!frame.parent) context.drawn = drawnAfterInput(page, changed());
  return (await reading).value;
}

export function fieldOf({ frame, handle }: PageElement): Promise<Field> {
  return frame.world.call(ACT, 'field', handle);
}

export async function notActionable(
  context: StepContext,
  element: PageElement,
  { obstacle, frame }: NotActionable,
): Promise<CometError> {
  const cover = obstacle === 'covered' ? await frame.world.handle(ACT, 'cover') : undefined;
  const name = cover && (await context.tab.reader.describe(frame, cover));
  const trouble = obstacle === 'covered' ? `${OBSTACLES.covered} ${name ?? 'another element'}` : OBSTACLES[obstacle];
  return new CometError('NOT_ACTIONABLE', `${element.description} ${trouble}, so nothing was done to it.`);
}

/** Notes which field gets the step's value, since that tells whether a playbook may hold it. */
export async function learnField({ learned, tab }: StepContext, control: Control): Promise<void> {
  if (!learned) return;
  const { frame, field } = control;
  const origin = URL.canParse(frame.url) ? new URL(frame.url).origin : '';
  const name = control.name ?? (await tab.reader.fieldName(control));
  learned.field = { name, origin, isSecret: field.isSecret, autocomplete: field.autocomplete };
}
