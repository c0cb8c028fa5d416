/** On a page with many classes this is several times as quick as selectors such as `[class*=word i]`. */
export function withAttribute(name: string, value: RegExp): Element[] {
  return [...document.querySelectorAll(`[${name}]`)].filter((each) => value.test(each.getAttribute(name) ?? ''));
}
