import { Deadline } from '../base/deadline.ts';
import { CometError, ignore, notYours } from '../base/errors.ts';
import type { TargetInfo } from '../browser/browser.ts';
import { DocumentWatch } from '../browser/document-watch.ts';
import type { Policy } from '../guards/policy.ts';
import { maskByName } from '../guards/secrets.ts';
import type { Vault } from '../guards/vault.ts';
import { withoutMark } from '../page/title-text.ts';
import { WATCH } from '../page/watch-script.ts';
import { ChatTabs } from './chat-tabs.ts';
import { THE_USER } from './identity.ts';
import { Lease, type LeaseOptions } from './lease.ts';
import { OwnedGroups } from './owned-groups.ts';
import type { Pause } from './pause.ts';
import type { BrowserState, Registry } from './registry.ts';
import { FIRST_URL } from './restored.ts';
import { dialogIsOpen, type Grant, type Tab } from './tab.ts';
import type { TabRecord } from './tab-owners.ts';
import { duringUserTurn } from './user-turn.ts';

/** A tab of the caller's has `url` and `title`; anyone else's only its `host`. */
export interface TabSummary {
  tabId: string;
  /** Null for the user's. */
  owner: string | null;
  host: string;
  url?: string;
  title?: string;
  role?: 'current' | 'perplexity';
  isLent?: boolean;
}

const POPUP_TIMEOUT_MS = 2000;
/** So that two calls of an owner that has no tab do not open one each. */
const opening = new Map<string, Promise<string>>();

/** One caller's view of the browser. Each method checks the owner, and a page is given only under a lease. */
export class OwnedTabs {
  readonly chat: ChatTabs;
  readonly groups: OwnedGroups;
  readonly pause: Pause;
  readonly policy: Policy;
  readonly vault: Vault;
  readonly #registry: Registry;
  readonly #grant: Grant;

  constructor(
    registry: Registry,
    readonly owner: string,
    grant: Grant,
  ) {
    this.#registry = registry;
    this.#grant = grant;
    this.pause = registry.pause;
    this.policy = grant.policy;
    this.vault = grant.vault;
    this.chat = new ChatTabs(registry, owner, (options) => this.lease(options));
    this.groups = new OwnedGroups(registry, owner);
  }

  /** Starts the browser if need be, and throws if that is known to fail. */
  checkBrowser(timeoutMs: number): Promise<void> {
    return this.#registry.checkBrowser(timeoutMs);
  }

  /** A lease that is in no tab yet. It must be released. */
  lease(options: LeaseOptions): Lease {
    return new Lease((tabId) => this.#attach(tabId, options.mode), this.#grant, options);
  }

  /** Runs `job` in the tab named, else in the one used last. It sends no input, and so waits for no other work there. */
  async read<T>(tabId: string | undefined, job: (tab: Tab) => Promise<T>): Promise<T> {
    const lease = this.lease({ mode: 'read' });
    try {
      const tab = await lease.moveTo(await this.idForReading(tabId));
      // Another lease's policy may be in force there.
      const check = (): void => {
        if (tab.isOpen) tab.checkSite(this.policy);
        if (tab.isWithUser)
          throw new CometError(
            'TAB_BUSY',
            `The user is working in tab ${tab.id}. comet_poll waits for their turn to end.`,
          );
      };
      check();
      return await job(tab).finally(check);
    } finally {
      lease.release();
    }
  }

  /** Runs `job` in a new tab, which does not become the current one, and closes that unless it has been given away. */
  async inNewTab<T>(job: (lease: Lease) => Promise<T>): Promise<T> {
    const lease = this.lease({ mode: 'input' });
    const tabId = await this.open();
    try {
      await lease.moveTo(tabId);
      return await job(lease);
    } finally {
      lease.release();
      // With the browser gone, this would start a new one.
      if (this.#registry.current?.browser.isOpen(tabId)) await this.close(tabId).catch(ignore);
    }
  }

  /**
   * The tab named, else the current one. `startsAfresh`: the work begins with a navigation, so a new tab may replace a
   * lost one.
   */
  async idForActing(tabId: string | undefined, startsAfresh: boolean): Promise<string> {
    const id = await this.idOf(tabId || (await this.#current(startsAfresh)));
    if (id === this.#record.page?.id) this.#registry.tabOwners.updateOwner(this.owner, { usedLast: 'page' });
    return id;
  }

  /** The tab named, else the one used last. */
  async idForReading(tabId: string | undefined): Promise<string> {
    const { usedLast, chatId } = this.#record;
    return tabId || (usedLast === 'chat' && chatId) || this.#current(false);
  }

  /** The id as the browser writes it. Throws unless that tab is open and the caller's. */
  async idOf(tabId: string): Promise<string> {
    return this.#check(await this.#registry.connect(), tabId).id;
  }

  /** Gives the id of a new tab, which does not become the current one. */
  open(): Promise<string> {
    return this.#registry.open(this.owner);
  }

  /** Takes over a tab of the agent that has delegated to this one. It may have closed or changed hands meanwhile. */
  borrow(tabId: string, lender: string): Promise<void> {
    return new OwnedTabs(this.#registry, lender, this.#grant).#handOver(tabId, this.owner);
  }

  /** For the journal: the tab named, else the one used last. A URL is told only of the owner's own tab. */
  locate(named: string | undefined): { tabId?: string; url?: string } {
    const { tabOwners, browsers } = this.#registry;
    const { usedLast, chatId, page } = this.#record;
    const tabId = named ?? (usedLast === 'chat' && chatId ? chatId : page?.id);
    const url = tabId && tabOwners.get(tabId)?.owner === this.owner && browsers.current?.targets.get(tabId)?.url;
    return { tabId, url: url && !this.policy.refusal(url) ? url : undefined };
  }

  async switchTo(tabId: string): Promise<TabSummary> {
    await this.vault.ready();
    const state = await this.#registry.connect();
    const { id } = this.#check(state, tabId);
    if (id === this.#record.chatId) this.chat.turnToChat();
    else this.#registry.makeCurrent(this.owner, id);
    return this.#summaryOf(state.browser.targets.get(id) as TargetInfo);
  }

  /** Makes `to` the current tab if work that began in the current tab has moved there. */
  follow(from: Tab, to: Tab): void {
    if (from.id === this.#record.page?.id && to.id !== this.#record.chatId)
      this.#registry.makeCurrent(this.owner, to.id);
  }

  async list(): Promise<TabSummary[]> {
    await this.vault.ready();
    const { browser } = await this.#registry.connect();
    return (await browser.titledTabs()).map((target) => this.#summaryOf(target));
  }

  /** Puts the tab in front of the user, for what only they can do in it. It stays the owner's. */
  async show(tab: Tab): Promise<void> {
    const state = await this.#registry.connect();
    const { id } = this.#check(state, tab.id);
    if (state.browser.info.headless) {
      const advice =
        'Run `comet session stop` and `comet daemon stop`, then try again on a desktop, with COMET_HEADLESS=0.';
      throw new CometError('NO_WINDOW', `The browser runs without a window, so nobody can sign in by hand. ${advice}`);
    }
    await tab.prompts.release();
    await state.browser.showTab(id);
  }

  /** Shows the tab, and leaves it to the user until `job` ends. Some things, such as a tap on a phone, need no window. */
  async withUser<T>(tab: Tab, job: (isShown: boolean) => Promise<T>, { needsWindow = true } = {}): Promise<T> {
    const { browser } = await this.#registry.connect();
    await this.#checkLeavesNoScript(tab.id);
    const isShown = needsWindow || !browser.info.headless;
    return duringUserTurn(tab, async () => {
      if (isShown) await this.show(tab);
      return job(isShown);
    });
  }

  /** A lent tab is given back instead. */
  async close(tabId: string): Promise<'closed' | 'released'> {
    const { id, isLent } = this.#check(await this.#registry.connect(), tabId);
    if (isLent) await this.#checkLeavesNoScript(id);
    this.#noteGone(id);
    await this.#registry.close(id);
    return isLent ? 'released' : 'closed';
  }

  /** Gives the number of tabs that the owner has let go of. */
  async closeAllBut(kept: { id: string }[]): Promise<number> {
    const tabs = (await this.list()).filter(
      ({ tabId, owner }) => owner === this.owner && !kept.some(({ id }) => id === tabId),
    );
    await Promise.all(tabs.map(({ tabId }) => this.close(tabId)));
    return tabs.length;
  }

  /** Hands the tab to the agent `to`, or else to the user. */
  async release(tabId: string, to: string | undefined): Promise<void> {
    await this.#checkLeavesNoScript(await this.idOf(tabId));
    return this.#handOver(tabId, to);
  }

  /** Before a script runs under a rule for writes, since it could send from any tab that it can reach. */
  checkReachesOnlyOwn(tab: Tab): void {
    if (!tab.guard.writes.isOn) return;
    const { tabOwners, browsers } = this.#registry;
    const isOthers = (id: string): boolean =>
      browsers.current?.isOpen(id) === true && tabOwners.get(id)?.owner !== this.owner;
    if (!this.#tabsAround(tab).some(isOthers)) return;
    throw new CometError(
      'FORBIDDEN',
      'A script here could reach a popup or an opener that is not yours, and so not under your rule for writes. Use a new tab.',
    );
  }

  /** Before a tab leaves the caller's rule for writes, since a script's timer could then send what it likes. */
  async #checkLeavesNoScript(tabId: string): Promise<void> {
    if (!this.policy.limitsWrites && !this.#registry.tabOwners.get(tabId)?.writes) return;
    const tab = await this.#attach(tabId, 'read');
    if (!this.vault.taint.has(this.documentsAround(tab), 'script')) return;
    throw new CometError(
      'FORBIDDEN',
      'evaluate has run in this page, or in one that it can reach, and its script would outlast your rule for writes. Reload the page first, with its popups closed, or use a new tab.',
    );
  }

  async #handOver(tabId: string, to: string | undefined): Promise<void> {
    const state = await this.#registry.connect();
    const { id } = this.#check(state, tabId);
    if (to === this.owner) throw new CometError('INVALID_INPUT', `Tab ${id} is yours already. Name another agent.`);
    // A dialog can be answered only by a person, or by whoever was attached when it opened.
    const dialog = state.sessions.get(id)?.dialog;
    if (to && dialog) throw dialogIsOpen(dialog);
    this.#noteGone(id);
    await this.#registry.handOver(id, to);
  }

  /** Takes one of the user's tabs: one that they give, or one that the policy lets an agent take unasked. */
  async claim(tabId: string, how: 'given' | 'unasked'): Promise<TabSummary> {
    const { targetId, url } = this.#target(await this.#registry.connect(), tabId);
    const owner = this.#registry.tabOwners.get(targetId)?.owner;
    if (owner !== this.owner) {
      const isFree = owner === undefined && (how === 'given' || this.policy.mayClaim(url));
      if (!isFree) throw notYours(`tab ${targetId}`, owner ?? THE_USER, this.owner);
      this.policy.checkUrl(url);
      await this.#registry.handOver(targetId, this.owner);
    }
    return this.switchTo(targetId);
  }

  /** `which` is `popup`, `opener` or a tab's id. A popup is waited for. */
  async relativeOf(tab: Tab, which: string, timeoutMs: number, signal: AbortSignal): Promise<string | undefined> {
    const { openers } = await this.#registry.connect();
    const word = which.trim().toLowerCase();
    const latestPopup = (): string | undefined => this.#popupsOf([tab]).at(-1)?.id;
    if (word === 'main') return tab.record.openerId ? this.relativeOf(tab, 'opener', timeoutMs, signal) : tab.id;
    const isSite = /^https?:/.test(word) && URL.canParse(word);
    const holdsSite = (): string | undefined =>
      tab.page.frames.all.some(({ url }) => url.startsWith(`${new URL(word).origin}/`)) ? tab.id : latestPopup();
    const deadline = new Deadline(isSite ? `a frame or popup of ${word}` : 'a popup', timeoutMs, signal);
    const id = isSite
      ? await deadline.poll(holdsSite)
      : word === 'popup'
        ? await openers.changes.until(latestPopup, deadline)
        : word === 'opener'
          ? tab.record.openerId
          : which;
    const relative = id ? await this.#attach(id, 'read') : undefined;
    if (relative && relative !== tab && (isSite || word === 'popup')) await this.#loaded(relative, timeoutMs);
    return relative?.id;
  }

  async popupsSince(openers: Tab[], since: number): Promise<TabSummary[]> {
    const state = await this.#registry.connect();
    const { sessions } = state;
    await state.openers.opened(openers.map(({ id }) => id));
    const fresh = this.#popupsOf(openers).filter(
      ({ id }) => (sessions.get(id)?.attachedAt ?? since) >= since && !openers.some((tab) => tab.id === id),
    );
    const loading = fresh.map(async (record) => this.#loaded(await sessions.attach(record), POPUP_TIMEOUT_MS));
    await new Deadline('the popups to load', POPUP_TIMEOUT_MS).race(Promise.all(loading).catch(ignore));
    return fresh.length > 0 ? (await this.list()).filter(({ tabId }) => fresh.some(({ id }) => id === tabId)) : [];
  }

  /** The documents that a script in this tab may be able to reach: those of its frames, its openers and their popups. */
  documentsAround(tab: Tab): string[] {
    const family = this.#tabsAround(tab).flatMap((id) => this.#registry.current?.sessions.get(id) ?? []);
    const frames = family.flatMap((each) => (each.isOpen ? each.page.frames.all : []));
    return frames.map(({ documentId }) => documentId).filter(Boolean);
  }

  popupsOf(tab: Tab): Tab[] {
    return this.#popupsOf([tab]).flatMap(({ id }) => this.#registry.current?.sessions.get(id) ?? []);
  }

  /** Watches what the tab, its frames and its popups ask for. The caller ends it. */
  async watchDocuments(tab: Tab): Promise<DocumentWatch> {
    const { browser } = await this.#registry.connect();
    const isWatched = (frameId: string): boolean =>
      tab.isOpen &&
      (tab.page.frames.get(frameId) !== undefined || this.#popupsOf([tab]).some(({ id }) => id === frameId));
    return DocumentWatch.start(browser.connection.browser, isWatched, () => tab.changes.notify());
  }

  pathForBrowser(path: string): Promise<string> {
    return this.chat.pathForBrowser(path);
  }

  get #record(): ReturnType<Registry['tabOwners']['owner']> {
    return this.#registry.tabOwners.owner(this.owner);
  }

  async #attach(tabId: string, mode: LeaseOptions['mode']): Promise<Tab> {
    await this.vault.ready();
    const state = await this.#registry.connect();
    const tab = await state.sessions.attach(this.#check(state, tabId));
    if (mode === 'input') await state.browser.focus.ready();
    return tab;
  }

  /**
   * The current tab. If it is gone, a new one is opened only for a navigation. If it has changed hands, a call reports
   * that first.
   */
  async #current(startsAfresh: boolean): Promise<string> {
    const { browser } = await this.#registry.connect();
    const { page } = this.#record;
    const isThere = page && browser.isOpen(page.id) && this.#registry.tabOwners.get(page.id)?.owner === this.owner;
    const mayReplace = page && (page.isGone || !browser.isOpen(page.id));
    if (page && (isThere || !startsAfresh || !mayReplace)) {
      if (!isThere) this.#noteGone(page.id);
      return page.id;
    }
    const first = opening.get(this.owner) ?? this.#openCurrent().finally(() => opening.delete(this.owner));
    opening.set(this.owner, first);
    return first;
  }

  async #openCurrent(): Promise<string> {
    const id = await this.open();
    this.#registry.makeCurrent(this.owner, id);
    return id;
  }

  #noteGone(id: string): void {
    const { page, chatId, usedLast } = this.#record;
    const { tabOwners } = this.#registry;
    if (page?.id === id) tabOwners.updateOwner(this.owner, { page: { ...page, isGone: true } });
    if (chatId === id) tabOwners.updateOwner(this.owner, { chatId: undefined, usedLast: usedLast && 'page' });
  }

  #target({ browser }: BrowserState, tabId: string): TargetInfo {
    const id = tabId.trim().toUpperCase();
    const target = browser.tabs().find(({ targetId }) => targetId.toUpperCase() === id);
    if (target && browser.isOpen(target.targetId)) return target;
    const { page, chatId } = this.#record;
    const advice = 'Open a page with comet_navigate and no tabId, or pick a tab with comet_tabs.';
    if ([page?.id, chatId].includes(tabId) || this.#registry.tabOwners.get(tabId)?.owner === this.owner) {
      throw new CometError(
        'TAB_CLOSED',
        `Your tab ${tabId} is gone: it was closed, or the browser has restarted. ${advice}`,
      );
    }
    throw new CometError('TAB_NOT_FOUND', `There is no tab ${tabId}: it is gone, or never was. ${advice}`);
  }

  #check(state: BrowserState, tabId: string): Readonly<TabRecord> {
    const { targetId } = this.#target(state, tabId);
    const record = this.#registry.tabOwners.get(targetId);
    if (record?.owner !== this.owner) throw notYours(`tab ${targetId}`, record?.owner ?? THE_USER, this.owner);
    return record;
  }

  /** The ids of the tab, its openers and their popups, also those that have changed hands. */
  #tabsAround(tab: Tab): string[] {
    const { tabOwners, browsers } = this.#registry;
    const linked = (browsers.current?.tabs() ?? []).filter(({ canAccessOpener }) => canAccessOpener);
    const links = [...tabOwners.all, ...linked.map(({ targetId, openerId }) => ({ id: targetId, openerId }))];
    const ids = new Set([tab.id]);
    for (const id of ids)
      for (const { id: other, openerId } of links)
        if (openerId && [other, openerId].includes(id)) ids.add(other).add(openerId);
    return [...ids];
  }

  #popupsOf(openers: Tab[]): Readonly<TabRecord>[] {
    const targets = this.#registry.browsers.current?.targets;
    return this.#registry.tabOwners
      .tabsOf(this.owner)
      .filter(({ id, openerId }) => targets?.has(id) && openers.some((tab) => tab.id === openerId));
  }

  /** Waits briefly for a popup's first page. One whose opener writes its content stays at about:blank. */
  async #loaded(popup: Tab, timeoutMs: number): Promise<void> {
    const deadline = new Deadline('the popup to load', Math.min(timeoutMs, POPUP_TIMEOUT_MS));
    const isHalted = (): boolean => !popup.isOpen || popup.dialog !== undefined;
    const isParsed = (): boolean => !/^(about:blank|:)?$/.test(popup.url) && !popup.page.isLoading(popup.id);
    if (!(await popup.changes.until(() => isHalted() || isParsed(), deadline)) || isHalted()) return;
    // A receipt asks to print only once its images are there.
    const loading = popup.page.world.call(WATCH, 'afterLoad').catch(ignore);
    await Promise.race([loading, popup.changes.until(isHalted, deadline)]);
  }

  #summaryOf({ targetId, url, title }: TargetInfo): TabSummary {
    const record = this.#registry.tabOwners.get(targetId);
    const summary = { tabId: targetId, owner: record?.owner ?? null, host: hostOf(url) };
    if (record?.owner !== this.owner) return summary;
    const { page, chatId } = this.#record;
    const role = targetId === page?.id ? 'current' : targetId === chatId ? 'perplexity' : undefined;
    const shown = this.policy.refusal(url)
      ? {}
      : { url: url === FIRST_URL ? 'about:blank' : maskByName(url), title: withoutMark(title) };
    return { ...summary, ...shown, role, isLent: record.isLent };
  }
}

/** For a local file or a browser's own page, only its kind. */
function hostOf(address: string): string {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return /^https?:$/.test(url?.protocol ?? '') ? (url?.host ?? '') : `(${url?.protocol.slice(0, -1) ?? 'blank'})`;
}
