/** Names a bundle of page code (`injected/<bundle>.page.ts`), and carries the type of what it exports by default. */
export interface Script<Api> {
  readonly bundle: string;
  readonly api?: Api;
}
