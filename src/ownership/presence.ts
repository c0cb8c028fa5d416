import { ignore } from '../base/errors.ts';
import type { Holdings, Registry } from './registry.ts';

/** Saving the time of every call would cost a write each. */
const SAVED_EVERY_MS = 60_000;

/** Knows which owners are still about, and tidies up after the others. */
export class Presence {
  readonly #seenAt = new Map<string, number>();
  readonly #stays = new Set<{ owner: string }>();
  #isTidying = false;

  constructor(
    private readonly registry: Registry,
    private readonly isWorking: (owner: string) => boolean,
  ) {}

  /** The owner counts as present until the returned function is called. */
  stay(owner: string): () => void {
    const stay = { owner };
    this.#stays.add(stay);
    this.#see(owner);
    return () => {
      this.#stays.delete(stay);
      this.#see(owner);
    };
  }

  /** Closes the tabs of owners gone this long, whose names it gives. One that is lent or in front goes to the user. */
  async tidy(afterMs: number): Promise<string[]> {
    const holdings = this.registry.current;
    if (!holdings || this.#isTidying) return [];
    const { ledger } = this.registry;
    for (const { name } of ledger.owners) {
      if (this.isWorking(name) || [...this.#stays].some(({ owner }) => owner === name)) this.#see(name);
    }
    const isGone = (name: string): boolean =>
      Date.now() - Math.max(ledger.owner(name).seenAt, this.#seenAt.get(name) ?? 0) > afterMs;
    const gone = ledger.owners.map(({ name }) => name).filter(isGone);
    this.#isTidying = true;
    try {
      for (const name of gone) {
        for (const { id } of ledger.tabsOf(name)) {
          const isShown = await isInFront(holdings, id);
          if (!isGone(name) || ledger.get(id)?.owner !== name) continue;
          await (isShown ? this.registry.handOver(id, undefined) : this.registry.close(id));
        }
        if (!isGone(name)) continue;
        await this.registry.forget(name, holdings);
        this.#seenAt.delete(name);
      }
    } finally {
      this.#isTidying = false;
    }
    return gone.filter((name) => !this.#seenAt.has(name));
  }

  #see(owner: string): void {
    const { ledger } = this.registry;
    const now = Date.now();
    this.#seenAt.set(owner, now);
    if (now - ledger.owner(owner).seenAt > SAVED_EVERY_MS) ledger.updateOwner(owner, { seenAt: now });
  }
}

async function isInFront({ browser }: Holdings, id: string): Promise<boolean> {
  const strip = await browser.groups.tabs().catch(ignore);
  return strip?.some(({ targetId, active }) => targetId === id && active) ?? false;
}
