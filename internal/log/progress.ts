import type { Clock } from "../clock/clock.ts";
import type { LogFields, Logger } from "./logger.ts";

const FIRST_DELAY_MS = 3000;
const MAX_DELAY_MS = 30_000;

/** Says nothing of quick work. Of long work it says, ever more rarely, that it goes on, with the fields as they are then. */
export async function withProgress<T>(
  { clock, log }: { clock: Clock; log: Logger },
  doing: string,
  work: () => Promise<T>,
  fields: LogFields = {},
): Promise<T> {
  const startMs = clock.monotonicMs();
  let cancel: () => void;
  const tellAfter = (delayMs: number): (() => void) =>
    clock.after(delayMs, () => {
      log.info(`still ${doing}`, { ...fields, seconds: Math.round((clock.monotonicMs() - startMs) / 1000) });
      cancel = tellAfter(Math.min(delayMs * 2, MAX_DELAY_MS));
    });
  cancel = tellAfter(FIRST_DELAY_MS);
  try {
    return await work();
  } finally {
    cancel();
  }
}
