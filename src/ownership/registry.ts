import { hasCode, ignore } from '../base/errors.ts';
import { log } from '../base/log.ts';
import type { Browser, TargetInfo } from '../browser/browser.ts';
import type { Browsers } from '../browser/browsers.ts';
import { Page } from '../page/page.ts';
import { Ledger } from './ledger.ts';
import { closeRestoredTabs, FIRST_URL, trailOf } from './restored.ts';

/** A browser that quits closes its tabs first, and those it will restore. */
const QUITTING_MS = 5000;
const ATTACH_PATIENCE_MS = 4000;

/** The tabs that agents hold in the browser. Only these are ever attached to. */
export class Registry {
  readonly ledger: Ledger;
  readonly #pages = new Map<string, Promise<Page>>();
  readonly #watched = new WeakSet<Browser>();

  constructor(
    home: string,
    readonly browsers: Browsers,
  ) {
    this.ledger = new Ledger(home);
  }

  /** The live browser, started if need be. */
  async browser(): Promise<Browser> {
    return this.watch(this.browsers.current ?? (await this.browsers.connect()).browser);
  }

  /** Keeps the ledger true to this browser. */
  watch(browser: Browser): Browser {
    if (this.#watched.has(browser)) return browser;
    const { ledger } = this;
    for (const { id, browserId } of ledger.all) {
      if (browserId === browser.info.id && !browser.targets.has(id)) ledger.remove(id);
      else if (browser.targets.has(id)) ledger.update(id, { browserId: browser.info.id });
    }
    this.#watched.add(browser);
    closeRestoredTabs(browser, ledger);
    browser.connection.browser.on('Target.targetDestroyed', ({ targetId }) => {
      if (!ledger.get(targetId)) return;
      const forget = async (): Promise<void> => void (browser.closed.aborted || ledger.remove(targetId));
      setTimeout(() => forget().catch((error) => log('The ledger was not saved', error)), QUITTING_MS).unref();
    });
    return browser;
  }

  /** The browser's tabs, each with its owner; none for the user's. */
  tabsIn(browser: Browser): { tab: TargetInfo; owner: string | undefined }[] {
    return browser.tabs().map((tab) => ({ tab, owner: this.ledger.get(tab.targetId)?.owner }));
  }

  async open(owner: string): Promise<Page> {
    const browser = await this.browser();
    const id = await browser.openTab(FIRST_URL);
    this.ledger.add({ id, browserId: browser.info.id, owner, trail: [] });
    return this.attach(browser, id);
  }

  async close(id: string): Promise<void> {
    await this.browsers.current?.closeTab(id);
    this.ledger.remove(id);
  }

  attach(browser: Browser, id: string): Promise<Page> {
    const known = this.#pages.get(id);
    if (known) return known;
    const attaching = this.#attach(browser, id);
    this.#pages.set(id, attaching);
    attaching.catch(() => this.#pages.delete(id));
    return attaching;
  }

  async #attach(browser: Browser, id: string): Promise<Page> {
    const session = await browser.connection.attach(id);
    // Only a reload frees a tab that crashed, or opened a dialog, while nobody was attached.
    const rescue = setTimeout(() => session.send('Page.reload').catch(ignore), ATTACH_PATIENCE_MS);
    const page = await Page.attach(session, id).finally(() => clearTimeout(rescue));

    let recordedUrl = '';
    page.changes.on(() => {
      if (page.url === recordedUrl) return;
      recordedUrl = page.url;
      trailOf(session)
        .then((trail) => this.ledger.update(id, { trail }))
        .catch(ignore);
    });
    page.closed.addEventListener('abort', () => {
      this.#pages.delete(id);
      if (hasCode(page.closed.reason, 'TAB_CRASHED')) this.close(id).catch(ignore);
    });
    return page;
  }
}
