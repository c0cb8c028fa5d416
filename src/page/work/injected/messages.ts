import { type Cause, continueFrom, currentCause, follow, markUnrelated } from './cause.ts';
import { afterNextFrame, begin, end, type Job, overdueCalls, startTimer, stopTimer, wrap } from './jobs.ts';

interface Sent {
  job: Job;
  id: unknown;
  cause: Cause;
  timer: number;
}

/** A worker, a port or a socket. */
interface Channel {
  unanswered: Set<Sent>;
  /** An answer has carried its message's id, so what comes without one is no answer. */
  usesIds: boolean;
  /** The kinds of message that got no answer, and are not waited for again. */
  oneWay: Set<string>;
  /** Their kinds by their ids, since an answer that comes late shows that the worker was only slow. */
  overdue: Map<unknown, string>;
  /** It has answered a call by its id, whatever had set that off. */
  answersCalls: boolean;
}

/** How long an answer is waited for. Most of what goes into a socket gets none. */
const PATIENCE_MS = { withIds: 0, worker: 3000, socket: 1000 };
/** A call with an id looks as if it gets an answer, though the worker has given none yet. */
const UNPROVEN_SHARE = 0.25;
/** A longer exchange is a stream. */
const MOST_HOPS = 12;
/** A long rendering is cut into slices of some milliseconds each. */
const MOST_SLICES = 1000;
const ID_NAME = /^_*((request|req|message|msg|call|callback|correlation|rpc)_?)?(id|seq)$/i;

/** A call that is open for longer is a subscription. */
const OPEN_CALL = { longestMs: 30_000, most: 1000 };

/** The latest calls to workers that have had no answer, by their ids, whatever has set them off. */
const openCalls = new Map<unknown, { channel: Channel; sentAt: number }>();
const channels = new WeakMap<EventTarget, Channel>();
const received = new WeakSet<Event>();
/** The cause of the scheduler's next task. */
let scheduled: Cause | undefined;

let hasSent = false;

/** Whether the page talks to a worker or a socket, which can send more at any time. */
export function hasChannel(): boolean {
  return hasSent;
}

export function awaitsWorker(): boolean {
  const since = performance.now() - OPEN_CALL.longestMs;
  return [...openCalls.values()].some(({ channel, sentAt }) => channel.answersCalls && sentAt > since);
}

export function setPatience(ms: number): void {
  PATIENCE_MS.withIds = ms;
}

/** Counts as work a message that an input sets off, until it is answered, and a transaction of IndexedDB. */
export function watchMessages(): void {
  const senders = [
    [Worker, 'postMessage'],
    [MessagePort, 'postMessage'],
    [WebSocket, 'send'],
  ] as const;
  for (const [{ prototype }, name] of senders) {
    wrap<EventTarget>(prototype, name, (call, args, target) => {
      call(args);
      send(target, args[0]);
    });
  }
  wrap(IDBDatabase.prototype, 'transaction', (call, args) => {
    const transaction = call(args) as IDBTransaction;
    const cause = currentCause();
    if (!cause || cause.hops >= MOST_HOPS) return transaction;
    const job = begin({});
    const done = (): void => {
      follow(cause);
      end(job);
    };
    for (const type of ['complete', 'abort']) transaction.addEventListener(type, done);
    startTimer(() => end(job), PATIENCE_MS.worker);
    return transaction;
  });
}

/** The page's own listener may run before ours. */
export function noticeAnswer(): void {
  if (window.event instanceof MessageEvent) receive(window.event);
}

function send(target: EventTarget, data: unknown): void {
  const channel = channelOf(target);
  const { unanswered, oneWay, overdue } = channel;
  noticeAnswer();
  if (target instanceof MessagePort && isEmpty(data)) {
    schedule();
    return;
  }
  hasSent = true;
  const [id, isSocket] = [idOf(data), target instanceof WebSocket];
  if (id !== undefined && !isSocket) openCalls.set(id, { channel, sentAt: performance.now() });
  if (openCalls.size > OPEN_CALL.most) openCalls.delete(openCalls.keys().next().value);
  const cause = currentCause();
  if (!cause || cause.hops >= MOST_HOPS) return;
  const kind = kindOf(data);
  if (oneWay.has(kind)) return;
  const giveUp = (): void => {
    oneWay.add(kind);
    if (id !== undefined) overdue.set(id, kind);
    unanswered.delete(sent);
    end(sent.job);
  };
  // By now an answer to another message may have shown that this one gets one too.
  const reconsider = (): void => {
    if (isSocket || id === undefined) giveUp();
    else if (!channel.usesIds) sent.timer = startTimer(giveUp, PATIENCE_MS.withIds * UNPROVEN_SHARE);
    else sent.timer = startTimer(() => overdueCalls.add(id) && giveUp(), PATIENCE_MS.withIds);
  };
  const timer = startTimer(reconsider, PATIENCE_MS[isSocket ? 'socket' : 'worker']);
  const sent: Sent = { job: begin({ isMessage: true }), id, cause, timer };
  unanswered.add(sent);
}

/** Schedulers such as React's post an empty message to themselves, to go on with their work in a later task. */
function schedule(): void {
  const { event } = window;
  const goesOn = event instanceof MessageEvent && isEmpty(event.data);
  const cause = goesOn ? (scheduled ?? currentCause()) : currentCause();
  scheduled = undefined;
  if (!cause || cause.hops >= MOST_HOPS) return;
  const next = { ...cause, hops: cause.hops + (goesOn ? MOST_HOPS / MOST_SLICES : 1) };
  const job = begin({});
  scheduled = next;
  continueFrom(next);
  afterNextFrame(() => end(job));
}

function isEmpty(data: unknown): boolean {
  return !data || typeof data === 'number';
}

function receive(event: MessageEvent): void {
  const channel = event.target && channels.get(event.target);
  if (!channel || received.has(event)) return;
  received.add(event);
  const all = [...channel.unanswered];
  const id = all.length + channel.overdue.size + openCalls.size > 0 ? idOf(event.data) : undefined;
  if (openCalls.get(id)?.channel === channel) channel.answersCalls = openCalls.delete(id);
  const lateKind = channel.overdue.get(id);
  if (lateKind !== undefined) channel.oneWay.delete(lateKind);
  if (channel.overdue.delete(id)) {
    channel.usesIds = true;
    overdueCalls.delete(id);
  }
  const named = id === undefined ? undefined : all.find((sent) => sent.id === id);
  channel.usesIds ||= named !== undefined;
  const answered = named ?? all.find((sent) => sent.id === undefined || (id === undefined && !channel.usesIds));
  if (!answered) {
    markUnrelated(event);
    return;
  }
  channel.unanswered.delete(answered);
  stopTimer(answered.timer);
  follow(answered.cause);
  end(answered.job);
}

function channelOf(target: EventTarget): Channel {
  const known = channels.get(target);
  if (known) return known;
  const channel: Channel = {
    unanswered: new Set(),
    usesIds: false,
    oneWay: new Set(),
    overdue: new Map(),
    answersCalls: false,
  };
  channels.set(target, channel);
  target.addEventListener('message', (event) => receive(event as MessageEvent));
  return channel;
}

/** The id of a call, also where a message wraps that call. */
function idOf(data: unknown): unknown {
  const own = (fields: [string, unknown][]): unknown =>
    fields.find(([name, value]) => ID_NAME.test(name) && typeof value !== 'object')?.[1];
  const fields = fieldsOf(data);
  return own(fields) ?? own(fields.flatMap(([, value]) => fieldsOf(value)));
}

function kindOf(data: unknown): string {
  const names = fieldsOf(data).filter(([name]) => /^(type|name|method|action|cmd|op)$/.test(name));
  return names.map(([, value]) => (typeof value === 'string' ? value : '')).join();
}

function fieldsOf(data: unknown): [string, unknown][] {
  return data && Object.getPrototypeOf(data) === Object.prototype ? Object.entries(data) : [];
}
