import { existsSync } from "node:fs";
import { join } from "node:path";
import { OperatorError } from "../../errors/operator-error.ts";
import type { Logger } from "../../log/logger.ts";
import type { Store } from "../store.ts";

/** The marks of a restore or migration that was interrupted. Every start looks for them, so this file stays light. */

/** The key that is in etcd or PostgreSQL while it is being filled. */
export const FILLING_KEY = "/proa/filling";

/** For `server/` in a data directory, before its database is opened. */
export async function finishInterruptedRestore(directory: string, log: Logger): Promise<void> {
  if (!hasUnfinishedReplacement(directory)) return;
  const [{ lockServer }, { finishReplacing }] = await Promise.all([
    import("./sqlite-files.ts"),
    import("./replace.ts"),
  ]);
  using _lock = await lockServer(directory);
  await finishReplacing(directory);
  log.warn("finished a restore that had been interrupted");
}

export function hasUnfinishedReplacement(directory: string): boolean {
  return existsSync(join(directory, "db/restore"));
}

export async function isPartlyFilled(store: Store): Promise<boolean> {
  return (await store.range({ key: FILLING_KEY })).entries.length > 0;
}

/** With half of its objects, a cluster would delete the pods and volumes that seem to have no owner. */
export async function refusePartlyFilled(store: Store): Promise<void> {
  if (!(await isPartlyFilled(store))) return;
  throw new OperatorError("a restore or migration into this datastore has not finished", {
    fix: "wait for it; if it was interrupted, run the same command again",
  });
}
