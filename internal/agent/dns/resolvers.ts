import { readFile } from "node:fs/promises";
import { isIP } from "node:net";
import type { Clock } from "../../clock/clock.ts";
import { messageOf } from "../../errors/inspect.ts";
import type { Logger } from "../../log/logger.ts";

export interface Resolver {
  address: string;
  port: number;
}

// As many as the C library uses.
const MAX_RESOLVERS = 3;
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
  let last: { atMs: number; resolvers: Promise<Resolver[]> } | undefined;
  let hasWarned = false;
  const read = async (): Promise<Resolver[]> => {
    let reason = "it names no other server";
    const text = await readFile(path, "utf8").catch((error: unknown) => {
      reason = messageOf(error);
      return "";
    });
    // A host that uses the cluster's DNS itself would have queries go round for ever.
    const addresses = nameServers(text).filter((address) => address !== ownAddress);
    if (addresses.length === 0 && !hasWarned) {
      log.warn("names outside the cluster cannot be resolved: add a nameserver line", { path, reason });
    }
    hasWarned = addresses.length === 0;
    return addresses.slice(0, MAX_RESOLVERS).map((address) => ({ address, port: 53 }));
  };
  return () => {
    const atMs = clock.monotonicMs();
    if (last === undefined || atMs - last.atMs >= FRESH_MS) last = { atMs, resolvers: read() };
    return last.resolvers;
  };
}

function nameServers(text: string): string[] {
  return text.split(/[\r\n]/).flatMap((line) => {
    const [keyword, address = ""] = line.trim().split(/[\s#;]+/);
    return keyword === "nameserver" && isIP(address) !== 0 ? address : [];
  });
}
