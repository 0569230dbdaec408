import { existsSync } from "node:fs";
import { join } from "node:path";
import { OperatorError } from "../../errors/operator-error.ts";
import type { Store } from "../store.ts";

/** The marks of a restore or migration that was interrupted. Every start looks for them, so this file stays light. */

/** The folder in `db/` that holds a new database until it is in place. */
export const UNFINISHED = "restore";

/** The key that is in etcd or PostgreSQL while it is being filled. */
export const FILLING_KEY = "/proa/filling";

/** Of `server/` in a data directory. */
export function hasUnfinishedReplacement(directory: string): boolean {
  return existsSync(join(directory, "db", UNFINISHED));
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
