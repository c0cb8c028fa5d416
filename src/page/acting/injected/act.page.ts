import { nextChangeIn } from '../../injected/change.ts';
import { nextFrame } from '../../injected/frame.ts';
import { matches } from '../../injected/members.ts';
import { findMainScroller } from '../../injected/scroller.ts';
import type { Witness } from '../../reading/reading-script.ts';
import type { ActApi } from '../act-script.ts';
import * as choices from './choices.ts';
import {
  clickPoint,
  clickPointThrough,
  corner,
  cover,
  elementAt,
  isOffered,
  isShown,
  surfaceOf,
} from './click-point.ts';
import * as clipboard from './clipboard.ts';
import { afterInput } from './drawing.ts';
import * as drop from './drop.ts';
import * as earlierText from './earlier-text.ts';
import { acceptEntry, editedField, guardSubmit, noteEntry, review, unguardSubmit, wasTaken } from './entries.ts';
import * as fields from './fields.ts';
import * as guard from './guard.ts';
import { aim, optionSends } from './intent.ts';
import * as keys from './keys.ts';
import { markOf } from './mark.ts';
import { showsBeside } from './surroundings.ts';
import { lineage } from './tree.ts';

type Api = ActApi<Element, Witness<Element>>;

/** A screenful, less what is needed to keep one's place. */
const PAGE_SHARE = 0.85;

const ROWS_LAG_MS = 300;

async function scroll(element: Element | null, way: string, awaitsRows = false): ReturnType<Api['scroll']> {
  const isSideways = way === 'left' || way === 'right';
  const scrolls = (candidate: Element): boolean => {
    const { overflowX, overflowY } = getComputedStyle(candidate);
    const room = isSideways
      ? candidate.scrollWidth - candidate.clientWidth
      : candidate.scrollHeight - candidate.clientHeight;
    return (
      room > 1 && (candidate === document.scrollingElement || /auto|scroll/.test(isSideways ? overflowX : overflowY))
    );
  };
  const around = element
    ? [element, ...element.querySelectorAll(':has(*)'), ...lineage(element)]
    : [findMainScroller()];
  const scroller = [...around, document.scrollingElement].find((candidate) => candidate && scrolls(candidate));
  if (!scroller) return null;

  const { scrollTop, scrollLeft, scrollHeight, clientHeight, clientWidth } = scroller;
  const [down, across] = [clientHeight * PAGE_SHARE, clientWidth * PAGE_SHARE];
  const moves: Record<string, ScrollToOptions> = {
    down: { top: down },
    up: { top: -down },
    bottom: { top: scrollHeight },
    top: { top: -scrollHeight },
    right: { left: across },
    left: { left: -across },
  };
  const rows = awaitsRows ? nextChangeIn(scroller, ROWS_LAG_MS) : undefined;
  scroller.scrollBy({ ...(moves[way] ?? { top: Number(way) }), behavior: 'instant' });
  // The page hears of it with the next frame, and has drawn its new rows by the one after.
  await (rows ?? nextFrame()).then(() => nextFrame());
  const [top, left] = [Math.round(scroller.scrollTop), Math.round(scroller.scrollLeft)];
  const moved = scroller.scrollTop !== scrollTop || scroller.scrollLeft !== scrollLeft;
  return { moved, top, left, bottom: scroller.scrollHeight - scroller.clientHeight };
}

const clickPointArmed: Api['clickPointArmed'] = async (element, needs, witness, clicks) => {
  const found = await clickPoint(element, needs);
  if ('point' in found) {
    earlierText.rememberText();
    guard.arm(witness, clicks);
  }
  return found;
};

const beforeKeys: Api['beforeKeys'] = (element, witness) => {
  const isOther = witness?.showsOtherData() ?? false;
  if (!isOther && fields.hasFocus(element)) earlierText.rememberText();
  return { isOther };
};

function box(element: Element): ReturnType<Api['box']> {
  const { x, y, width, height } = element.getBoundingClientRect();
  return isShown(element) ? { x, y, width, height } : null;
}

function origin(iframe: Element): ReturnType<Api['origin']> {
  const { x, y } = iframe.getBoundingClientRect();
  const { paddingLeft, paddingTop } = getComputedStyle(iframe);
  return {
    x: x + iframe.clientLeft + Number.parseFloat(paddingLeft),
    y: y + iframe.clientTop + Number.parseFloat(paddingTop),
  };
}

function longestList(): Element | undefined {
  const room = (element: Element): number => element.scrollHeight - element.clientHeight;
  const lists = [...document.querySelectorAll('body *')].filter(
    (element) => room(element) > 1 && /auto|scroll/.test(getComputedStyle(element).overflowY),
  );
  const [longest] = lists.sort((one, other) => room(other) - room(one));
  return longest && room(longest) > room(document.documentElement) ? longest : undefined;
}

export default {
  ...fields,
  ...choices,
  origin,
  longestList,
  isConnected: (element) => element.isConnected,
  isVisible: (element) => surfaceOf(element) !== undefined,
  isOffered,
  isControl: (element) =>
    matches(element, 'button, input, select, textarea, [role=button], [role=combobox], form, dialog, [role=dialog]'),
  isSame: (one, other) => one === other,
  clickPoint,
  clickPointArmed,
  beforeKeys,
  clickPointThrough,
  cover,
  afterInput,
  ...guard,
  ...earlierText,
  ...keys,
  ...clipboard,
  ...drop,
  aim,
  optionSends,
  markOf,
  corner,
  elementAt,
  wasTaken,
  noteEntry,
  acceptEntry,
  review,
  showsBeside,
  guardSubmit,
  unguardSubmit,
  leaveEditedField: () => (editedField() as HTMLElement | undefined)?.blur(),
  showsOtherData: (witness) => witness.showsOtherData(),
  scroll,
  box,
  scrollIntoView: (element) => element.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' }),
} satisfies Api;
