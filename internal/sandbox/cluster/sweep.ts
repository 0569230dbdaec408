import { livingOwnerOf, removeLeftovers } from "../leftovers.ts";
import { signalIfPresent } from "../procfs.ts";
import { waitFor } from "../wait.ts";
import { isAlive, lockRecords, readRecords, removeFolderIfEmpty, removeRecord, type SandboxRecord } from "./records.ts";
import { restoreMachine } from "./route-out.ts";

const KEEPER_GRACE_MS = 60_000;

/** Removes all that killed sandboxes have left. */
export async function sweep(): Promise<void> {
  await removeLeftovers();
  using _lock = await lockRecords();
  await sweepRecords();
}

/** Call it with the records locked. */
export async function sweepRecords(): Promise<void> {
  for (const record of readRecords()) if (!isAlive(record)) removeRecord(record);
  if (readRecords().every(({ isOffline }) => isOffline)) await restoreMachine();
  removeFolderIfEmpty();
}

/** Asks the sandbox's keeper to end, and clears up after one that cannot. */
export async function deleteSandbox({ networkId }: SandboxRecord): Promise<void> {
  const end = (signal: NodeJS.Signals): Promise<boolean> => {
    const pid = livingOwnerOf(networkId);
    if (pid !== undefined) signalIfPresent(pid, signal);
    return waitFor("the sandbox to end", () => livingOwnerOf(networkId) === undefined, { timeoutMs: KEEPER_GRACE_MS });
  };
  await end("SIGTERM").catch(() => end("SIGKILL"));
  await sweep();
}
