import { CometError, ignore } from '../base/errors.ts';
import { Page } from '../page/page.ts';
import { notYours } from './identity.ts';
import type { TabRecord } from './ledger.ts';
import type { Registry } from './registry.ts';

/** One owner's view of the browser: the only way to a page. */
export class OwnedTabs {
  readonly #registry: Registry;

  constructor(
    registry: Registry,
    readonly owner: string,
  ) {
    this.#registry = registry;
  }

  async resume(): Promise<Page | undefined> {
    const browser = await this.#registry.browser();
    const record = this.#records.find(({ id, role }) => role === 'chat' && browser.targets.has(id));
    return record && this.#registry.attach(browser, record.id);
  }

  open(): Promise<Page> {
    return this.#registry.open(this.owner);
  }

  use(page: Page): void {
    const { ledger } = this.#registry;
    for (const { id, role } of this.#records) {
      const wanted = id === page.id ? 'chat' : undefined;
      if (role !== wanted) ledger.update(id, { role: wanted });
    }
  }

  async close({ id }: Pick<Page, 'id'>): Promise<void> {
    this.#check(id);
    await this.#registry.close(id);
  }

  /** Gives the number closed. */
  async closeAllBut(kept: Page[]): Promise<number> {
    const browser = await this.#registry.browser();
    const tabs = this.#records.filter(({ id }) => browser.targets.has(id) && !kept.some((page) => page.id === id));
    await Promise.all(tabs.map((tab) => this.close(tab)));
    return tabs.length;
  }

  async show({ id }: Page): Promise<void> {
    this.#check(id);
    await (await this.#registry.browser()).showTab(id);
  }

  openedBy({ id }: Page): string[] {
    const tabs = this.#registry.browsers.current?.tabs() ?? [];
    return tabs.filter(({ openerId, url }) => openerId === id && /^https?:/.test(url)).map(({ url }) => url);
  }

  async pathForBrowser(path: string): Promise<string> {
    return (await this.#registry.browser()).pathForBrowser(path);
  }

  /** A side panel is nobody's tab. It is attached to only while it may hold the owner's thread. */
  watchPanels(wanted: (url: string) => boolean, onPanel: (panel: Page) => void): { refresh(): void; end(): void } {
    const browser = this.#registry.browsers.current;
    const seen = new Set<string>();
    const ended = new AbortController();
    const attach = async (id: string): Promise<void> => {
      const session = await browser?.connection.attach(id);
      if (!session) return;
      const detach = (): void => session.close(new CometError('TAB_CLOSED', 'The side panel is no longer watched.'));
      if (ended.signal.aborted) return detach();
      ended.signal.addEventListener('abort', detach);
      await Page.attach(session, id, onPanel);
    };
    const refresh = (): void => {
      for (const { targetId, type, url } of browser?.targets.values() ?? []) {
        if (seen.has(targetId) || !['page', 'other'].includes(type) || !wanted(url)) continue;
        seen.add(targetId);
        attach(targetId).catch(ignore);
      }
    };
    const off = browser?.targetsChanged.on(refresh);
    const end = (): void => {
      off?.();
      ended.abort();
    };
    return { refresh, end };
  }

  get #records(): Readonly<TabRecord>[] {
    return this.#registry.ledger.all.filter((record) => record.owner === this.owner);
  }

  #check(id: string): void {
    const owner = this.#registry.ledger.get(id)?.owner ?? 'the user';
    if (owner !== this.owner) throw notYours(`tab ${id}`, owner, this.owner);
  }
}
