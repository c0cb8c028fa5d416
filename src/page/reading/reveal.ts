import type { Protocol } from 'devtools-protocol';
import { ignore } from '../../base/errors.ts';
import type { Session } from '../../cdp/session.ts';
import type { Frame, Frames } from '../frames.ts';
import type { Traffic } from '../traffic.ts';
import { Handle, inMainWorld, lostItsDocument, pagesOwnDocument } from '../world.ts';
import type { PageDocument } from './document.ts';
import { READING } from './reading-script.ts';

// Page code cannot see closed shadow roots, the page's listeners, other sites' style sheets, or which frame an <iframe>
// holds. The browser can.

interface Revealed {
  objectId?: string;
  roots: Set<number>;
  listeners: Set<number>;
  frames: WeakSet<Frame>;
  /** By the number of the scroller. Finding them takes four round trips. */
  scrollTargets: Map<number, string[]>;
  /** How many nodes stayed out of sight after the last search for closed roots. */
  unexplained: number;
}

const CLICK_EVENTS = /^(click|dblclick|mousedown|mouseup|pointerdown|pointerup|contextmenu|drop)$/;
/** Each costs a call. */
const MOST_LISTENERS = 3000;
const MOST_SCROLLERS = 10;
const revealed = new WeakMap<PageDocument, Revealed>();
const enabled = new WeakSet<Session>();

function revealedTo(document: PageDocument): Revealed {
  const state = revealed.get(document) ?? {
    roots: new Set(),
    listeners: new Set(),
    frames: new WeakSet(),
    scrollTargets: new Map(),
    unexplained: 0,
  };
  revealed.set(document, state);
  return state;
}

/**
 * Listing all nodes is slow and counting them is quick, so the browser is asked for the list only when it counts
 * more than page code does. `documents` are all those of the session.
 */
export async function revealClosedRoots(session: Session, documents: PageDocument[]): Promise<void> {
  const [top] = documents;
  if (!top) return;
  const state = revealedTo(top);
  // A page that changes between the two counts gets a second chance.
  for (let tries = 0; tries < 2; tries++) {
    const unseen = await countUnseen(session, documents);
    if (unseen === 0 || unseen === state.unexplained) return;
  }
  await Promise.all(documents.map((document) => revealRootsIn(document).catch(unlessLost)));
  state.unexplained = await countUnseen(session, documents);
}

async function countUnseen(session: Session, documents: PageDocument[]): Promise<number> {
  if (!enabled.has(session)) session.send('DOM.enable', { includeWhitespace: 'all' }).catch(ignore);
  enabled.add(session);
  const [{ searchId, resultCount }, ...counts] = await Promise.all([
    session.send('DOM.performSearch', { query: '' }),
    ...documents.map((document) => document.call('countNodes').catch(unlessLost)),
  ]);
  session.send('DOM.discardSearchResults', { searchId }).catch(ignore);
  return counts.reduce((unseen: number, count) => unseen - (count ?? 0), resultCount);
}

async function revealRootsIn(document: PageDocument): Promise<void> {
  const found: number[] = [];
  const visit = async (node: Protocol.DOM.Node): Promise<void> => {
    const cutOff: number[] = [];
    const walk = (each: Protocol.DOM.Node): void => {
      if (each.shadowRootType === 'user-agent') return;
      if (each.shadowRootType === 'closed') found.push(each.backendNodeId);
      if (each.childNodeCount && !each.children) cutOff.push(each.backendNodeId);
      else each.children?.forEach(walk);
      each.shadowRoots?.forEach(walk);
    };
    walk(node);
    await Promise.all(cutOff.map(async (backendNodeId) => visit(await describe({ backendNodeId }))));
  };
  // The protocol cannot carry a tree that is nested much deeper.
  const describe = async (node: Protocol.DOM.DescribeNodeRequest): Promise<Protocol.DOM.Node> =>
    (await document.world.session.send('DOM.describeNode', { ...node, depth: 50, pierce: true })).node;
  await visit(await describe({ objectId: await objectIdOf(document) }));
  await handOver(document, 'noteShadowRoots', found, revealedTo(document).roots);
}

export async function revealListeners(document: PageDocument): Promise<void> {
  try {
    const { listeners } = await document.world.session.send('DOMDebugger.getEventListeners', {
      objectId: await objectIdOf(document),
      depth: -1,
      pierce: true,
    });
    const nodes = listeners.flatMap(({ type, backendNodeId }) => (CLICK_EVENTS.test(type) && backendNodeId) || []);
    await handOver(document, 'noteListeners', nodes.slice(0, MOST_LISTENERS), revealedTo(document).listeners);
  } catch (error) {
    unlessLost(error);
  }
}

/** Whether the page listens to the scrolling of an element that page code has asked about. */
export async function hearsScrolling(document: PageDocument, scroller: number): Promise<boolean> {
  const { session } = document.world;
  const { scrollTargets } = revealedTo(document);
  const objectIds = scrollTargets.get(scroller) ?? (await scrollTargetsOf(document, scroller));
  const answers = await Promise.all(
    objectIds.map((objectId) => session.send('DOMDebugger.getEventListeners', { objectId })),
  );
  scrollTargets.set(scroller, objectIds);
  for (const [number, old] of [...scrollTargets].slice(0, -MOST_SCROLLERS)) {
    scrollTargets.delete(number);
    for (const objectId of old) new Handle(session, objectId).release();
  }
  // Frameworks capture every kind of event at their root.
  return answers.some(({ listeners }) => listeners.some(({ type, useCapture }) => type === 'scroll' && !useCapture));
}

/** The objects, among the page's own, that hear of an element's scrolling. */
async function scrollTargetsOf({ world }: PageDocument, scroller: number): Promise<string[]> {
  const handle = await world.handle(READING, 'askedScroller', scroller);
  const objectId = handle && (await inMainWorld(handle).finally(() => handle.release()));
  if (!objectId) return [];
  const ofPage = ['window', 'document'].map(async (target) => {
    const functionDeclaration = `function () { return this === document.scrollingElement ? ${target} : 0 }`;
    return (
      (await world.session.send('Runtime.callFunctionOn', { objectId, functionDeclaration })).result.objectId ?? []
    );
  });
  return [objectId, ...(await Promise.all(ofPage)).flat()];
}

export async function revealFrames(document: PageDocument, frames: Frames): Promise<void> {
  const known = revealedTo(document).frames;
  const reveal = async (frame: Frame): Promise<void> => {
    const iframe = await frames.ownerOf(frame);
    if (iframe) await document.tell('noteFrame', iframe, frame.id).finally(() => iframe.release());
    known.add(frame);
  };
  const children = frames.all.filter((frame) => frame.parent === document.frame && !known.has(frame));
  await Promise.allSettled(children.map(reveal));
}

/** From the responses that the tab has had. The browser's other ways to a sheet's text may fetch the page again. */
export async function revealSheets(document: PageDocument, { recent }: Traffic): Promise<void> {
  const reveal = async (url: string): Promise<void> => {
    const [request, other] = recent.filter(
      (each) => each.url === url && each.sent.loaderId === document.frame.documentId,
    );
    // Two responses from one address may differ, and nothing tells which sheet has which.
    const body = request?.state === 'finished' && !other ? await request.responseBody() : undefined;
    if (body?.length) await document.call('copySheet', url, body.toString());
  };
  await document
    .call('takeUnreadSheets')
    .then((urls) => Promise.all(urls.map(reveal)))
    .catch(unlessLost);
}

/** Passes the nodes that page code does not know yet. Some may be gone, or belong to a frame inside. */
async function handOver(
  document: PageDocument,
  name: 'noteShadowRoots' | 'noteListeners',
  nodes: number[],
  known: Set<number>,
): Promise<void> {
  const fresh = [...new Set(nodes)].filter((node) => !known.has(node));
  const handles = await document.world.adoptAll(fresh);
  if (handles.length > 0) await document.tell(name, ...handles);
  for (const handle of handles) handle.release();
  known.clear();
  for (const node of nodes) known.add(node);
}

/** The page's own object, since asking for the listeners from an isolated world makes Chromium 156 crash the tab a few pages later. */
async function objectIdOf(document: PageDocument): Promise<string> {
  const state = revealedTo(document);
  state.objectId ??= await pagesOwnDocument(document.world);
  return state.objectId ?? '';
}

/** A frame that navigates meanwhile is no reason to fail the others. */
function unlessLost(error: unknown): undefined {
  if (!lostItsDocument(error)) throw error;
  return undefined;
}
