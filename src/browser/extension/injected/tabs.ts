import type { StripTab } from '../api.ts';
import { type ChromeTab, chrome, NONE } from './chrome.ts';

/** Target ids by tab id. Listing attaches to nothing, so the browser shows no warning bar. */
export async function targetIds(): Promise<Map<number | undefined, string>> {
  const targets = await chrome.debugger.getTargets();
  return new Map(targets.filter(({ type }) => type === 'page').map(({ tabId, id }) => [tabId, id]));
}

export async function listTabs(): Promise<StripTab[]> {
  const [tabs, ids] = await Promise.all([chrome.tabs.query({}), targetIds()]);
  return tabs.map((tab) => toStripTab(tab, ids.get(tab.id)));
}

export function toStripTab({ id, windowId, index, groupId, active }: ChromeTab, targetId?: string): StripTab {
  return { tabId: id, targetId, windowId, index, groupId: groupOrNone(groupId), active };
}

export function groupOrNone(groupId: number): number | undefined {
  return groupId === NONE ? undefined : groupId;
}
