import { isSame } from './memo.ts';
import { rulesOf, sheetsInUse, textsOf } from './sheets.ts';
import { type Rules, rulesIn } from './style-rules.ts';

// Finds the elements whose style may have changed although neither they nor their ancestors have.

/** The browser has rules of its own: it shows an open popover, and spares the first legend of a disabled group. */
const BUILT_IN = ['[popover]:popover-open', '[disabled] > legend:first-of-type'];

/** For an estimate before the text has been read. Most rules are longer. */
const RULE_LENGTH = 60;

interface Look {
  /** The text of the sheets, and all else that bears on the whole page. */
  setting: unknown[];
  rules: Rules | undefined;
  media: boolean[];
  matches: Element[][];
  animations: Map<Animation, { target: Element | null; state: string }>;
}

let last: Look | undefined;
let textLength = 0;

/** As of the last look, or as the number of rules lets one expect. Endless with a sheet that cannot be read. */
export function styleTextLength(): number {
  const counts = sheetsInUse().map((sheet) => rulesOf(sheet)?.length ?? Number.POSITIVE_INFINITY);
  return Math.max(textLength, RULE_LENGTH * counts.reduce((sum, count) => sum + count, 0));
}

/** Since the last call. `unknown`: the page has a rule that cannot be followed. */
export function restyledElements(): Element[] | 'all' | 'unknown' {
  const sheets = sheetsInUse();
  const texts = sheets.flatMap(textsOf);
  textLength = texts.reduce((sum, text) => sum + text.length, 0);
  const before = last;
  const { baseURI, designMode, fullscreenElement } = document;
  const setting = [texts, innerWidth, innerHeight, devicePixelRatio, baseURI, designMode, fullscreenElement];
  const rules = before && isSame(before.setting[0], texts) ? before.rules : rulesIn(sheets);
  last = {
    setting,
    rules,
    media: rules?.media.map((query) => matchMedia(query).matches) ?? [],
    matches: rules ? [...BUILT_IN, ...rules.watched].map(matchesOf) : [],
    animations: new Map(document.getAnimations().map((animation) => [animation, progressOf(animation)])),
  };
  if (!rules) return 'unknown';
  if (!before || !isSame([before.setting, before.media], [setting, last.media])) return 'all';
  return [
    ...last.matches.flatMap((now, index) => inOnlyOne(now, before.matches[index] ?? [])),
    ...rules.unsure.flatMap(matchesOf),
    ...animatedInSvg(),
    ...animated(before, last),
    ...animated(last, before),
  ];
}

function matchesOf(selector: string): Element[] {
  const list = document.querySelectorAll(selector);
  const found: Element[] = [];
  for (let index = 0, { length } = list; index < length; index++) found.push(list[index] as Element);
  return found;
}

function inOnlyOne(one: Element[], other: Element[]): Element[] {
  if (isSame(one, other)) return [];
  const [first, second] = [new Set(one), new Set(other)];
  return [...one.filter((element) => !second.has(element)), ...other.filter((element) => !first.has(element))];
}

function progressOf({ effect }: Animation): { target: Element | null; state: string } {
  if (!(effect instanceof KeyframeEffect)) return { target: null, state: '' };
  return { target: effect.target, state: JSON.stringify([effect.getComputedTiming(), effect.getKeyframes()]) };
}

/** The targets of the animations that `other` does not have at the same point. */
function animated({ animations }: Look, other: Look): Element[] {
  return [...animations].flatMap(([animation, progress]) =>
    isSame(progress, other.animations.get(animation)) ? [] : (progress.target ?? []),
  );
}

/** SVG's own animations are not among the document's. */
function animatedInSvg(): Element[] {
  const animations = ['set', 'animate'].flatMap((tag) => Array.from(document.getElementsByTagName(tag)));
  return animations.flatMap((each) => (each instanceof SVGAnimationElement && each.targetElement) || []);
}
