import type { Clock } from "../../clock/clock.ts";
import { isStoreError, type Store } from "../../kine/store.ts";
import { abortable, retry } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";

/** As upstream's: a paged list, or a read of an exact version, works for at least this long. */
export const COMPACTION_INTERVAL_MS = 5 * 60_000;
/** An interval ends early once this much history has been made in it, or a busy writer would reach the quota. */
export const COMPACTION_INTERVAL_BYTES = 128 * 1024 * 1024;

/** Has the store forget what is older than one interval, so that its file stops growing. A failure is tried again. */
export class Compactor {
  readonly #deps: { store: Store; clock: Clock; log: Logger };
  #bytes = 0;
  #endInterval = (): void => {};
  #dueSinceMs: number | undefined;

  constructor(deps: { store: Store; clock: Clock; log: Logger }) {
    this.#deps = deps;
  }

  /** How long a compaction has been due and not done, or 0. */
  get lagMs(): number {
    return this.#dueSinceMs === undefined ? 0 : this.#deps.clock.monotonicMs() - this.#dueSinceMs;
  }

  /** A value of this size has been replaced or deleted. */
  noteHistory(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes >= COMPACTION_INTERVAL_BYTES) this.#endInterval();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { store, clock, log } = this.#deps;
    let compacted = 0;
    while (!signal.aborted) {
      const revision = await store.currentRevision().catch(() => compacted);
      await this.#waitOneInterval(signal);
      if (revision === compacted) continue;
      const compact = (): Promise<void> =>
        store.compact(revision).catch((error: unknown) => {
          if (!isStoreError(error, "Compacted")) throw error;
        });
      this.#dueSinceMs = clock.monotonicMs();
      await retry(compact, { failure: "cannot compact the store", clock, log, signal });
      this.#dueSinceMs = undefined;
      compacted = revision;
    }
  }

  async #waitOneInterval(signal: AbortSignal): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    [this.#bytes, this.#endInterval] = [0, resolve];
    await abortable(promise, signal).finally(this.#deps.clock.after(COMPACTION_INTERVAL_MS, resolve));
  }
}
