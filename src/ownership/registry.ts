import { Deadline } from '../base/deadline.ts';
import { type CometError, ignore, notYours, toCometError } from '../base/errors.ts';
import { log } from '../base/log.ts';
import type { Browser, TargetInfo } from '../browser/browser.ts';
import type { BrowserConnector } from '../browser/connector.ts';
import type { Redactor } from '../guards/secrets.ts';
import { ACTIVATION_MS } from './browser-guard.ts';
import { THE_USER } from './identity.ts';
import { Openers } from './openers.ts';
import { Pause } from './pause.ts';
import { closeRestoredTabs, FIRST_URL } from './restored.ts';
import type { Grant, Tab } from './tab.ts';
import { TabGroupSync } from './tab-group-sync.ts';
import { TabOwners, type TabRecord } from './tab-owners.ts';
import { TabSessions } from './tab-sessions.ts';

/**
 * How long a closed tab's record is kept. A quitting browser closes its tabs first, and will restore them at its next
 * start.
 */
const QUITTING_MS = 5000;
const UNMARK_TIMEOUT_MS = 1000;

/** What the registry keeps for one connection to a browser. */
export interface BrowserState {
  browser: Browser;
  sessions: TabSessions;
  openers: Openers;
  /** Made on demand, since it loads the extension. */
  groupSync(): TabGroupSync;
  /** Resolves once the tabs are in the groups where they belong. */
  settled(): Promise<void>;
}

/**
 * Opens, closes and hands over tabs, and records their owners. It checks no caller: tools go through `OwnedTabs`, which
 * does.
 */
export class Registry {
  readonly tabOwners: TabOwners;
  readonly pause: Pause;
  readonly #states = new WeakMap<Browser, BrowserState>();
  #startFailure: CometError | undefined;

  constructor(
    home: string,
    readonly browsers: BrowserConnector,
    private readonly secrets: Redactor,
    private readonly usesGroups: () => boolean,
    /** For a tab that an earlier daemon has left under a rule for writes. */
    private readonly formerGrant: (record: Readonly<TabRecord>) => Grant,
  ) {
    this.tabOwners = new TabOwners(home);
    this.pause = new Pause(home);
  }

  /** The state of the connected browser, if there is one. */
  get current(): BrowserState | undefined {
    const browser = this.browsers.current;
    return browser && this.watch(browser);
  }

  /** Starts the browser if need be. */
  async connect(): Promise<BrowserState> {
    return this.current ?? this.watch((await this.browsers.connect()).browser);
  }

  /** Throws if the browser fails to start within that time, or is not up by then and has failed at the last check. */
  async checkBrowser(timeoutMs: number): Promise<void> {
    const starting = this.connect().then(ignore, toCometError);
    const noting = starting.then((failure) => {
      this.#startFailure = failure;
    });
    await new Deadline('the browser', timeoutMs).race(noting);
    if (this.#startFailure) throw this.#startFailure;
  }

  /**
   * Gives the browser's state. The first call matches the stored owners with its tabs, and follows them from then on.
   */
  watch(browser: Browser): BrowserState {
    const known = this.#states.get(browser);
    if (known) return known;
    const { tabOwners } = this;
    for (const { id, browserId } of tabOwners.all) {
      if (browserId === browser.info.id && !browser.targets.has(id)) tabOwners.remove(id);
      else if (browser.targets.has(id)) tabOwners.update(id, { browserId: browser.info.id });
    }
    // Another browser may give the same numbers to the user's groups.
    for (const { name } of tabOwners.owners) {
      if (!tabOwners.tabsOf(name).some(({ id }) => browser.targets.has(id)))
        tabOwners.updateOwner(name, { groupIds: [] });
    }
    let groupSync: TabGroupSync | undefined;
    const openers = new Openers(browser, (id, openerId) => this.#inherit(state, id, openerId));
    const state: BrowserState = {
      browser,
      sessions: new TabSessions(browser, tabOwners, this.secrets, openers, this.formerGrant),
      openers,
      groupSync: () => {
        groupSync ??= new TabGroupSync(browser.groups, tabOwners, (id, owner) => this.handOver(id, owner));
        return groupSync;
      },
      settled: async () => groupSync?.run(async () => {}),
    };
    this.#states.set(browser, state);
    closeRestoredTabs(browser, tabOwners);
    this.#forgetClosedTabs(browser);
    for (const record of tabOwners.all.filter(({ id }) => browser.targets.has(id))) {
      state.sessions.attach(record, true).catch(ignore);
      this.#protect(state);
    }
    return state;
  }

  /** The browser's tabs, each with its owner; none for the user's. */
  tabsIn(browser: Browser): { tab: TargetInfo; owner: string | undefined }[] {
    return browser.tabs().map((tab) => ({ tab, owner: this.tabOwners.get(tab.targetId)?.owner }));
  }

  /** Gives the new tab's id. */
  async open(owner: string): Promise<string> {
    const state = await this.connect();
    return (await this.#adopt(state, { id: await state.browser.openTab(FIRST_URL), owner }, 'gatherSoon')).id;
  }

  /** A lent tab goes back to the user. */
  async close(id: string): Promise<void> {
    if (this.tabOwners.get(id)?.isLent) return this.handOver(id, undefined);
    const close = async (): Promise<void> => this.browsers.current?.closeTab(id);
    await (this.current?.sessions.get(id)?.whileClosing(close) ?? close());
    this.tabOwners.remove(id);
  }

  /** Without an owner, the tab becomes the user's. The change holds from this very moment. */
  async handOver(id: string, owner: string | undefined): Promise<void> {
    const before = this.tabOwners.get(id);
    const state = this.current;
    // The event that a tab has joined a group can arrive after the tab has closed.
    if (!state || before?.owner === owner || (!before && !state.browser.isOpen(id))) return;
    if (before) state.sessions.detach(id, notYours(`tab ${id}`, owner ?? THE_USER, before.owner));
    if (owner === undefined) {
      this.tabOwners.remove(id);
      if (this.usesGroups()) state.groupSync().gather(id);
      await new Deadline("the tab's title to lose its mark", UNMARK_TIMEOUT_MS).race(
        state.sessions.unmark(id).catch(ignore),
      );
      return;
    }
    const adopting = this.#adopt(state, {
      ...before,
      id,
      owner,
      isLent: !before || before.isLent,
      openerId: undefined,
    });
    const { page } = this.tabOwners.owner(owner);
    // Only the user may put a tab in the place of a lost one, where the owner's next click would land.
    if (!page || (page.isGone && !before)) this.makeCurrent(owner, id);
    await new Deadline('the tab to change hands', UNMARK_TIMEOUT_MS).race(adopting.catch(ignore));
  }

  /** Removes an owner that has no tabs left, once its former tabs have been moved out of its groups. */
  async forget(owner: string, { sessions, settled }: BrowserState): Promise<void> {
    await settled();
    this.tabOwners.removeOwner(owner);
    sessions.forgetOwner(owner);
  }

  makeCurrent(owner: string, id: string): void {
    const browserId = this.tabOwners.get(id)?.browserId ?? '';
    this.tabOwners.updateOwner(owner, { page: { id, browserId }, usedLast: 'page' });
  }

  /** Records the owner of a tab that the bridge did not open itself, such as a popup. */
  adopt(tab: Pick<TabRecord, 'id' | 'owner' | 'isLent' | 'openerId'>): void {
    const state = this.current;
    if (state && !this.tabOwners.get(tab.id)) this.#adopt(state, tab).catch(ignore);
  }

  #adopt(
    state: BrowserState,
    tab: Omit<TabRecord, 'browserId' | 'trail'>,
    move: 'gather' | 'gatherSoon' = 'gather',
  ): Promise<Tab> {
    const record = { trail: [], ...tab, browserId: state.browser.info.id };
    this.tabOwners.add(record);
    const attaching = state.sessions.attach(record);
    this.#protect(state);
    if (this.usesGroups()) state.groupSync()[move](record.id);
    return attaching;
  }

  #protect({ browser, groupSync }: BrowserState): void {
    browser.focus.protect((id) => this.tabOwners.get(id) !== undefined);
    if (this.usesGroups()) groupSync();
  }

  /** What the user opens from a lent tab is lent as well. */
  #inherit({ sessions }: BrowserState, id: string, openerId: string): void {
    const opener = this.tabOwners.get(openerId);
    const isLent = opener?.isLent && !sessions.get(openerId)?.isOwnersDoing(ACTIVATION_MS);
    if (opener) this.adopt({ id, owner: opener.owner, openerId, isLent });
  }

  #forgetClosedTabs(browser: Browser): void {
    const { tabOwners } = this;
    browser.connection.browser.on('Target.targetDestroyed', ({ targetId }) => {
      if (!tabOwners.get(targetId)) return;
      const forget = async (): Promise<void> => void (browser.closed.aborted || tabOwners.remove(targetId));
      setTimeout(() => forget().catch((error) => log('The owners of tabs were not saved', error)), QUITTING_MS).unref();
    });
  }
}
