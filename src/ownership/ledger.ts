import { join } from 'node:path';
import { z } from 'zod';
import { StateFile } from '../base/state-file.ts';

const tabRecord = z.object({
  id: z.string(),
  browserId: z.string(),
  owner: z.string(),
  /** Set on the owner's current tab for Perplexity. */
  role: z.literal('chat').optional(),
  /** The end of its history, by which it is known again after a restart of the browser. */
  trail: z.array(z.string()),
});
const tabsFile = z.object({ tabs: z.array(tabRecord) });
export type TabRecord = z.infer<typeof tabRecord>;

/** Who holds which tab. Every change is on disk at once, so that it survives the daemon. */
export class Ledger {
  readonly #file: StateFile<z.infer<typeof tabsFile>>;
  #loaded: Map<string, TabRecord> | undefined;

  constructor(home: string) {
    this.#file = new StateFile(join(home, 'tabs.json'), 1, tabsFile);
  }

  get all(): Readonly<TabRecord>[] {
    return [...this.#records.values()];
  }

  get(id: string): Readonly<TabRecord> | undefined {
    return this.#records.get(id);
  }

  add(record: TabRecord): void {
    this.#records.set(record.id, record);
    this.#save();
  }

  update(id: string, change: Partial<TabRecord>): void {
    const record = this.#records.get(id);
    if (record) this.add({ ...record, ...change });
  }

  remove(id: string): void {
    if (this.#records.delete(id)) this.#save();
  }

  get #records(): Map<string, TabRecord> {
    this.#loaded ??= new Map(this.#file.read()?.tabs.map((record) => [record.id, record]));
    return this.#loaded;
  }

  #save(): void {
    this.#file.write({ tabs: this.all });
  }
}
