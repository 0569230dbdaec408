import { stat } from "node:fs/promises";
import { join } from "node:path";
import type { Clock } from "../../clock/clock.ts";
import { writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import { untilAborted } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { EARLIEST_TRUE_TIME_MS } from "../../pki/leaf.ts";

const FILE = "last-known-time";
const STORE_FILES = ["db/state.db", "db/state.db-wal", "db/raft.log"];

/**
 * While the host's clock has not been set, this one goes on from when the server last ran. Pods' tokens then stay
 * valid, and no object is dated 1970. `directory` is `server/`.
 */
export async function withLastKnownTime(host: Clock, directory: string): Promise<Clock> {
  if (isSet(host.nowMs())) return host;
  const saved = await readTextIfPresent(join(directory, FILE)).catch(() => undefined);
  // After a power cut, the store's last write tells the time, at no cost in writes of its own.
  const written = await Promise.all(STORE_FILES.map((name) => stat(join(directory, name)).catch(() => undefined)));
  const lastMs = Math.max(Date.parse(saved?.trim() ?? "") || 0, ...written.map((file) => file?.mtimeMs ?? 0));
  if (!isSet(lastMs)) return host;
  const offsetMs = lastMs - host.monotonicMs();
  return {
    nowMs: () => (isSet(host.nowMs()) ? host.nowMs() : Math.floor(offsetMs + host.monotonicMs())),
    monotonicMs: () => host.monotonicMs(),
    after: (delayMs, callback) => host.after(delayMs, callback),
  };
}

/** Saves what `clock` shows at the end, and at once too if the store's files are about to be dated 1970. */
export async function keepLastKnownTime(
  { host, clock, directory, log }: { host: Clock; clock: Clock; directory: string; log: Logger },
  signal: AbortSignal,
): Promise<void> {
  const save = async (): Promise<void> => {
    if (!isSet(clock.nowMs())) return;
    const text = `${new Date(clock.nowMs()).toISOString()}\n`;
    await writeFileDurably(join(directory, FILE), text, { mode: 0o600 }).catch((error: unknown) =>
      log.warn("cannot save the time", { error }),
    );
  };
  if (clock !== host) {
    log.warn("this host's clock is not set, so the cluster's time goes on from when it last ran");
    await save();
  }
  await untilAborted(signal);
  await save();
}

function isSet(timeMs: number): boolean {
  return timeMs >= EARLIEST_TRUE_TIME_MS;
}
