import { Deadline } from '../base/deadline.ts';
import { hasCode, ignore } from '../base/errors.ts';
import type { OwnedTabs, TabSummary } from '../ownership/owned-tabs.ts';
import type { Tab } from '../ownership/tab.ts';
import type { SavedDownload } from '../ownership/tab-downloads.ts';
import { type Drawn, settle } from '../page/idle.ts';
import type { Prompt } from '../page/prompts.ts';
import { describeChanges } from '../page/reading/changes.ts';
import { previewOf } from '../page/reading/preview.ts';
import type { Request } from '../page/request.ts';
import { describePending } from './busy-reasons.ts';
import { showsPdf } from './shown-pdf.ts';

/** What a batch has done to its tab, so that the next step needs no new read. */
export interface Effects {
  tabId: string;
  url: string;
  title: string;
  /** The start of the tree of a page that the caller has not seen, or else how the tree has changed. */
  page?: { kind: 'new' | 'changes'; text: string; isCut: boolean };
  dialog?: { type: string; message: string };
  /** What the page, or a popup of it, has asked of the browser. */
  prompts: Prompt[];
  isClosed: boolean;
  fileChooserIsOpen: boolean;
  stillLoading?: string;
  popups: TabSummary[];
  downloads: SavedDownload[];
}

const READ_PATIENCE_MS = 3000;
const DOWNLOAD_LAG_MS = 1000;
const DOWNLOAD_PATIENCE_MS = 3000;
/** A slow page is waited for longer than the requests of one that is already there. */
const NAVIGATION_PATIENCE_MS = 10_000;

/** Watches a tab from the start of a batch. */
export class EffectsCollector {
  readonly #startedAt = performance.now();
  readonly #visited: Tab[];
  #pending: Request[] = [];

  constructor(
    public tab: Tab,
    private readonly tabs: OwnedTabs,
  ) {
    this.#visited = [tab];
  }

  moveTo(tab: Tab): void {
    this.tab = tab;
    this.#visited.push(tab);
  }

  /** A dialog, or a page that closes itself, is the end of it too. */
  async settle(actedAt: number, patienceMs: number, drawn?: Promise<Drawn>): Promise<void> {
    const { tab } = this;
    const over = new AbortController();
    const halted = tab.changes.until(
      () => tab.dialog ?? tab.closed.aborted,
      new Deadline('a dialog or the end of the tab', patienceMs + NAVIGATION_PATIENCE_MS, over.signal),
    );
    const calm = async (): Promise<void> => {
      const { page } = tab;
      this.#pending = await settle(page, { actedAt, drawn }, patienceMs, over.signal);
      if (patienceMs === 0 || !page.isLoading(page.id)) return;
      await page.changes.until(
        () => !page.isLoading(page.id),
        new Deadline('the next page to load', NAVIGATION_PATIENCE_MS - patienceMs, over.signal),
      );
      this.#pending = await settle(page, { actedAt }, patienceMs, over.signal);
    };
    await Promise.race([halted, calm()])
      .catch((error) => (hasCode(error, 'TAB_CLOSED') ? undefined : Promise.reject(error)))
      .finally(() => over.abort());
  }

  /** What the last input has set off, and the site has not answered. */
  get pending(): Request[] {
    return this.#pending.filter(({ state }) => state === 'open');
  }

  /** Those that have begun meanwhile, after a short wait for their end. */
  async downloads(): Promise<SavedDownload[]> {
    const { tab } = this;
    const downloads = (): SavedDownload[] =>
      this.#visited.flatMap((each) => each.downloads.all).filter(({ startedAt }) => startedAt >= this.#startedAt);
    // A link that turns out to be a file is given up as a page a moment before its download is announced.
    if (
      tab.isOpen &&
      tab.page.traffic.recent.some((request) => request.startedAt >= this.#startedAt && isFile(request))
    ) {
      await tab.changes.until(() => downloads().length > 0, new Deadline('a download to begin', DOWNLOAD_LAG_MS));
    }
    // A download link is announced only with its response.
    const asked = tab.isOpen ? tab.page.work.downloadsAskedAt.filter((time) => time >= this.#startedAt) : [];
    if (asked.length > 0) {
      const left = Math.max(...asked) + DOWNLOAD_PATIENCE_MS - performance.now();
      await tab.changes.until(() => downloads().length >= asked.length, new Deadline("a link's download", left));
    }
    await tab.changes.until(
      () => downloads().every(({ state }) => state !== 'running'),
      new Deadline('the downloads to end', DOWNLOAD_PATIENCE_MS),
    );
    return downloads();
  }

  async effects(budget: number): Promise<Effects> {
    const { tab } = this;
    const downloads = await this.downloads();
    const isClosed = !tab.isOpen;
    const seen =
      isClosed || tab.dialog
        ? undefined
        : await new Deadline("the page's changes", READ_PATIENCE_MS).race(
            tab.look(() => this.#look(budget)).catch(ignore),
          );
    const { pending } = this;
    const { dialog } = tab;
    const popups = await this.tabs.popupsSince(this.#visited, this.#startedAt);
    return {
      tabId: tab.id,
      url: tab.shownUrl,
      title: seen?.title ?? '',
      page: seen?.page,
      dialog: dialog && { type: dialog.type, message: dialog.message },
      prompts: await this.prompts(),
      // A tab may outlive the connection to its browser.
      isClosed: isClosed && !hasCode(tab.closed.reason, 'BROWSER_LOST'),
      fileChooserIsOpen: !isClosed && tab.page.fileChooser !== undefined,
      stillLoading: describePending(pending, !isClosed && tab.page.work.isUnanswered),
      popups,
      downloads,
    };
  }

  async prompts(): Promise<Prompt[]> {
    const popups = this.tabs.popupsOf(this.tab).filter(({ attachedAt }) => attachedAt >= this.#startedAt);
    const [own = [], ...inPopups] = await Promise.all([this.tab, ...popups].map(({ prompts }) => prompts.take()));
    return [...own, ...inPopups.flat().map((prompt): Prompt => ({ ...prompt, where: 'popup' }))];
  }

  async #look(budget: number): Promise<Pick<Effects, 'title' | 'page'>> {
    const { tab } = this;
    if (budget > 0 && showsPdf(tab))
      return {
        title: await tab.title(),
        page: { kind: 'new', text: 'A PDF. Read the page to get its text.', isCut: false },
      };
    const before = tab.lastSeen;
    const [title, tree] = await Promise.all([tab.title(), budget > 0 ? tab.read({ format: 'tree' }) : undefined]);
    if (tree === undefined) return { title };
    if (before?.documentId === tab.page.documentId) {
      return { title, page: { kind: 'changes', text: describeChanges(before.tree, tree, budget), isCut: false } };
    }
    return { title, page: { kind: 'new', ...previewOf(tree, budget) } };
  }
}

function isFile({ type, state, status }: Request): boolean {
  return type === 'Document' && state === 'cancelled' && status === 200;
}
