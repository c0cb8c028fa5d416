import { existsSync } from 'node:fs';
import { CometError, hasCode, ignore, messageOf } from '../base/errors.ts';
import { log } from '../base/log.ts';
import { type Imported, importBackups } from './import.ts';
import { prune } from './prune.ts';
import { Records } from './records.ts';
import { failInterrupted } from './recovery.ts';
import type { RunSettings } from './settings.ts';
import { Database } from './store/database.ts';
import { openStore, storeFile } from './store/store.ts';

const CHORES_EVERY_MS = 20_000;
const PRUNE_EVERY_MS = 60 * 60_000;

/** Opens a home's records when they are first needed, keeps them in order, and closes them. */
export class Keeper {
  #opening: Promise<Records> | undefined;
  #records: Records | undefined;
  #failure: unknown;
  #chores: NodeJS.Timeout | undefined;
  #prunedAt = 0;
  #isClosed = false;

  constructor(
    private readonly home: string,
    private readonly settings: () => RunSettings,
    private readonly onOpen: (records: Records) => void = ignore,
  ) {}

  /** Undefined until they have been opened. */
  get current(): Records | undefined {
    return this.#records;
  }

  /** For use after `open` has settled. Throws why they could not be opened. */
  get records(): Records {
    if (this.#records) return this.#records;
    throw this.#failure ?? closed();
  }

  get exists(): boolean {
    return existsSync(storeFile(this.home));
  }

  /** After a failure, the next call tries again. */
  open(): Promise<Records> {
    if (this.#isClosed) return Promise.reject(closed());
    this.#opening ??= this.#open().catch((error) => {
      this.#opening = undefined;
      this.#failure = error;
      throw error;
    });
    return this.#opening;
  }

  /** Reads backups into the store. A damaged store is first set aside, and a new one begun from the home's own. */
  async rebuild(source?: string): Promise<Imported & { setAside?: string }> {
    try {
      (await this.open()).store.db.check();
    } catch (error) {
      if (!hasCode(error, 'STORE_DAMAGED')) throw error;
      this.#shut();
      this.#opening = undefined;
      const setAside = Database.setAside(storeFile(this.home));
      const own = await importBackups(await this.open());
      if (!source) return { ...own, setAside };
      const { imported, known, skipped } = await importBackups(await this.open(), source);
      return { imported: own.imported + imported, known, skipped: [...own.skipped, ...skipped], setAside };
    }
    return importBackups(await this.open(), source);
  }

  /** For good. The work in progress is failed with `cause`. */
  close(cause: string): void {
    this.#isClosed = true;
    try {
      this.#records?.runs.catchUp();
      if (this.#records) failInterrupted(this.#records, cause);
    } catch (error) {
      log(`The open runs were left as they are: ${messageOf(error)}`);
    }
    this.#shut();
  }

  async #open(): Promise<Records> {
    const store = await openStore(this.home);
    try {
      const records = new Records(this.home, store, this.settings);
      records.outbox.resume();
      records.backups.catchUp();
      failInterrupted(records);
      records.clock.checkAll();
      this.#records = records;
      this.#failure = undefined;
      this.#chores = setInterval(() => void this.#doChores(records), CHORES_EVERY_MS).unref();
      this.onOpen(records);
      return records;
    } catch (error) {
      this.#shut();
      store.db.close();
      throw error;
    }
  }

  async #doChores(records: Records): Promise<void> {
    try {
      records.runs.catchUp();
      records.clock.checkAll();
      records.queue.advance();
      await records.store.results.index();
      if (Date.now() - this.#prunedAt < PRUNE_EVERY_MS) return;
      this.#prunedAt = Date.now();
      records.store.batches.removeOld();
      await prune(records, this.settings());
    } catch (error) {
      log(`The run store could not be tidied: ${messageOf(error)}`);
    }
  }

  #shut(): void {
    clearInterval(this.#chores);
    this.#records?.clock.stop();
    this.#records?.store.db.close();
    this.#records = undefined;
  }
}

function closed(): CometError {
  return new CometError('STORE_UNAVAILABLE', 'The run store is closed, since the daemon is leaving. Try again.');
}
