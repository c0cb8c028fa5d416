import type { Page } from '../page/page.ts';

/** What a chat needs of its owner's tabs. */
export interface Tabs {
  readonly owner: string;
  /** The owner's tab for Perplexity, if it has one that is still open. */
  resume(): Promise<Page | undefined>;
  open(): Promise<Page>;
  /** Makes it the owner's tab for Perplexity, and the one used last. */
  use(page: Page): void;
  close(page: Page): Promise<void>;
  /** The URLs of the tabs that this one opened, oldest first. */
  openedBy(page: Page): string[];
  /** A local file's path as the browser sees it. */
  pathForBrowser(path: string): Promise<string>;
  /** Attaches to the targets whose URL `wanted` accepts, now or later, until the watch ends. */
  watchPanels(wanted: (url: string) => boolean, onPanel: (panel: Page) => void): PanelWatch;
}

export interface PanelWatch {
  /** What `wanted` accepts has changed. */
  refresh(): void;
  end(): void;
}
