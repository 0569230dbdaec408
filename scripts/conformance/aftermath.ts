// What the suite leaves on a cluster of proa's.
import { setTimeout } from "node:timers/promises";
import { OWNER_LABEL } from "../../test/conformance/support/owner.ts";
import { readUsage } from "../bench/usage.ts";
import type { Started } from "./clusters.ts";

// V8 gives memory back only once it has been idle for a while.
const SETTLE_MS = 60_000;
const MOST_GROWTH = 0.1;

/** The servers' PSS in MiB, after the tests' namespaces have gone. */
export async function memoryAtRest({ cluster, servers }: Started): Promise<number> {
  await untilCleared(cluster);
  await setTimeout(SETTLE_MS);
  return readUsage(...servers).clusterMiB;
}

export async function untilCleared(cluster: Started["cluster"]): Promise<void> {
  const api = await cluster.connect();
  await cluster.waitFor("the tests' namespaces to go", async () => {
    const { body } = await api.request("GET", `/api/v1/namespaces?labelSelector=${OWNER_LABEL}`);
    return JSON.parse(body).items.length === 0;
  });
}

/** A complaint if the last round's memory is too far above the first's. */
export function growthIn(roundsMiB: readonly number[]): string[] {
  const [first = 0, last = 0] = [roundsMiB[0], roundsMiB.at(-1)];
  if (last <= first * (1 + MOST_GROWTH)) return [];
  return [`the servers' memory grew from ${first.toFixed(0)} to ${last.toFixed(0)} MiB`];
}

/** Failures that the tests ask for are logged as warnings, so no error is expected. Nor is a line that is not the log's. */
export function errorsIn(log: string): string[] {
  return log.split("\n").filter((line) => /^\S+ ERROR |^\s+at |^\(node:\d+\)/.test(line));
}
