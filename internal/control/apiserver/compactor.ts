import { type Clock, sleep } from "../../clock/clock.ts";
import { isStoreError, type Store } from "../../kine/store.ts";
import type { Logger } from "../../log/logger.ts";

/** As upstream's: a paged list, or a read of an exact version, works for at least this long. */
export const COMPACTION_INTERVAL_MS = 5 * 60_000;

/** Has the store forget what is older than one interval, so that its file stops growing. A failure is tried again. */
export async function runCompactor(
  { store, clock, log }: { store: Store; clock: Clock; log: Logger },
  signal: AbortSignal,
): Promise<void> {
  let compacted = 0;
  while (!signal.aborted) {
    const revision = await store.currentRevision().catch(() => compacted);
    await sleep(clock, COMPACTION_INTERVAL_MS, signal);
    if (revision === compacted) continue;
    try {
      await store.compact(revision);
      compacted = revision;
    } catch (error) {
      if (isStoreError(error, "Compacted")) compacted = revision;
      else log.warn("cannot compact the store", { error });
    }
  }
}
