import { readFile } from "node:fs/promises";
import type { Clock } from "../../clock/clock.ts";
import { messageOf } from "../../errors/inspect.ts";
import type { Logger } from "../../log/logger.ts";
import { parseResolvConf } from "./resolv-conf.ts";

export interface Resolver {
  address: string;
  port: number;
}

// As many as the C library uses.
export const MAX_RESOLVERS = 3;
const FRESH_MS = 1000;

/**
 * The file's name servers, read again when a query finds them older than a second. One on loopback, such as
 * systemd-resolved's stub, is as good as any: unlike a pod, the agent is in the host's network.
 */
export function hostResolvers(
  path: string,
  ownAddress: string,
  { clock, log }: { clock: Clock; log: Logger },
): () => Promise<Resolver[]> {
  let hasWarned = false;
  return keptFresh(clock, async () => {
    let reason = "it names no other server";
    const text = await readFile(path, "utf8").catch((error: unknown) => {
      reason = messageOf(error);
      return "";
    });
    // A host that uses the cluster's DNS itself would have queries go round for ever.
    const addresses = parseResolvConf(text).servers.filter((address) => address !== ownAddress);
    if (addresses.length === 0 && !hasWarned) {
      log.warn("names outside the cluster cannot be resolved: add a nameserver line", { path, reason });
    }
    hasWarned = addresses.length === 0;
    return addresses.slice(0, MAX_RESOLVERS).map((address) => ({ address, port: 53 }));
  });
}

/** The file's search domains, in lower case. */
export function hostSearchDomains(path: string, clock: Clock): () => Promise<string[]> {
  const read = async () => parseResolvConf((await readFile(path, "utf8").catch(() => "")).toLowerCase()).searches;
  return keptFresh(clock, read);
}

function keptFresh<T>(clock: Clock, read: () => Promise<T>): () => Promise<T> {
  let last: { atMs: number; value: Promise<T> } | undefined;
  return () => {
    const atMs = clock.monotonicMs();
    if (last === undefined || atMs - last.atMs >= FRESH_MS) last = { atMs, value: read() };
    return last.value;
  };
}
