/** The element that scrolls in the document's stead, as in most web apps. */
export function findMainScroller(): Element | undefined {
  const isLarge = ({ clientWidth, clientHeight }: Element): boolean =>
    clientWidth * clientHeight > (innerWidth * innerHeight) / 3;
  const scrolls = (element: Element): boolean =>
    element.scrollHeight > element.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(element).overflowY);
  if (document.documentElement.scrollHeight > innerHeight + 1) return undefined;
  return [...document.querySelectorAll('body, body *')].findLast((element) => isLarge(element) && scrolls(element));
}
