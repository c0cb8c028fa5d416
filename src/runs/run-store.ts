import { existsSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { assetPath } from '../base/assets.ts';
import { CometError, ignore } from '../base/errors.ts';
import { Listeners } from '../base/listeners.ts';
import { log } from '../base/log.ts';
import { connectThread } from '../base/thread.ts';
import { Feed } from './feed.ts';
import type { Operations, QueuedTask, StoreEvents } from './operations.ts';
import { type RunSettings, storeFile } from './settings.ts';

/** The daemon's only way to what is on record. */
export interface RunStore extends Operations {
  feed: Feed;
  /** Tells that the store has opened, with the tasks that wait in its queue. */
  opened: Listeners<QueuedTask[]>;
  /** Whether it has been used since the daemon started. */
  isStarted(): boolean;
  exists(): boolean;
}

/** Its thread starts with the first operation, and again with the next one after a crash. */
export function connectStore(home: string, settings: () => RunSettings): RunStore {
  const feed = new Feed();
  const opened = new Listeners<QueuedTask[]>('the run store');
  let isOpen = false;
  opened.on(() => {
    isOpen = true;
  });
  const events: StoreEvents = { changed: (event) => feed.tell(event), opened: (queued) => opened.tell(queued) };
  let worker: Worker | undefined;
  let receive: (message: unknown) => void = ignore;

  const start = (): Worker =>
    new Worker(assetPath('store.cjs'), { workerData: home })
      .on('message', receive)
      .on('error', (error) => log('The run store has crashed', error))
      .on('exit', () => {
        [worker, isOpen] = [undefined, false];
        const lost = new CometError('STORE_UNAVAILABLE', 'The run store has crashed. See daemon.log, and try again.');
        void thread.$rejectPendingCalls(({ reject }) => reject(lost));
      });
  const thread = connectThread<Operations>(events, {
    post(message) {
      worker ??= start();
      worker.postMessage({ message, settings: settings() });
    },
    on(listener) {
      receive = listener;
    },
  });
  // Every call opens the store, and need not wake its thread for that.
  const open = async (): Promise<void> => (isOpen ? undefined : thread.open());
  const own = { feed, opened, open, isStarted: () => worker !== undefined, exists: () => existsSync(storeFile(home)) };
  return Object.setPrototypeOf(own, thread);
}
