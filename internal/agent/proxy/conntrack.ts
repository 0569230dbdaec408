import { networkInterfaces } from "node:os";
import { deepEqual } from "../../api/json.ts";
import { familyIn } from "../../net/ip.ts";
import { ProgramError, run } from "../../process/run.ts";
import type { ProxiedPort } from "./service-ports.ts";

/** For each UDP entrance (`address:port`, or `:port` for a node port), the `address:port` of those who may answer. */
export type UdpTargets = Map<string, string[]>;

interface Flow {
  destination: string;
  port: string;
  answerer: string;
  answerPort: string;
}

const TIMEOUT_MS = 30_000;
const FLOW = / dst=(\S+) sport=\d+ dport=(\d+) .*?src=(\S+) dst=\S+ sport=(\d+) /g;

/** Follows the Services' UDP endpoints, and looks at the kernel's flows only after these have changed. */
export class UdpFlows {
  readonly #byService = new Map<string, UdpTargets>();
  #cleared: UdpTargets = new Map();
  #isInDoubt = false;

  set(service: string, ports: readonly ProxiedPort[]): void {
    const targets = udpTargets(ports);
    if (deepEqual([...targets], [...(this.#byService.get(service) ?? [])])) return;
    if (targets.size === 0) this.#byService.delete(service);
    else this.#byService.set(service, targets);
    this.#isInDoubt = true;
  }

  doubtAll(): void {
    this.#isInDoubt = true;
  }

  async clearStale(signal: AbortSignal): Promise<void> {
    if (!this.#isInDoubt) return;
    const current: UdpTargets = new Map();
    for (const [entrance, answerers] of this.#byService.values().flatMap((targets) => targets.entries())) {
      current.set(entrance, [...(current.get(entrance) ?? []), ...answerers]);
    }
    await clearStaleFlows(this.#cleared, current, signal);
    this.#cleared = current;
    this.#isInDoubt = false;
  }
}

/** UDP has no goodbye: a client that keeps its port would be sent to a dead endpoint for as long as it keeps trying. */
export async function clearStaleFlows(old: UdpTargets, current: UdpTargets, signal: AbortSignal): Promise<void> {
  const options = { signal, timeoutMs: TIMEOUT_MS };
  const texts = [...old, ...current].flat(2).map((text) => text.replace(/:\d+$/, ""));
  let stdout = "";
  for (const family of new Set(texts.map(familyIn))) {
    stdout += (await run("conntrack", ["-L", "-f", `ipv${family}`, "-p", "udp"], options)).stdout;
  }
  const hostAddresses = Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ address }) => address));
  for (const flow of staleFlows(stdout, { old, current, hostAddresses })) {
    const original = ["--orig-dst", flow.destination, "--orig-port-dst", flow.port];
    const reply = ["--reply-src", flow.answerer, "--reply-port-src", flow.answerPort];
    await run("conntrack", ["-D", "-p", "udp", ...original, ...reply], options).catch((error: unknown) => {
      const hasExpired = error instanceof ProgramError && error.stderr.includes(" 0 flow entries");
      if (!hasExpired) throw error;
    });
  }
}

function udpTargets(ports: readonly ProxiedPort[]): UdpTargets {
  const targets: UdpTargets = new Map();
  for (const { protocol, port, nodePort, clusterIp, externalIps, balancerIps, backends } of ports) {
    if (protocol !== "udp") continue;
    const answerers = backends.map((backend) => `${backend.address}:${backend.port}`);
    const entrances = [clusterIp, ...externalIps, ...balancerIps].map((address) => `${address}:${port}`);
    if (nodePort !== undefined) entrances.push(`:${nodePort}`);
    for (const entrance of entrances) targets.set(entrance, [...(targets.get(entrance) ?? []), ...answerers]);
  }
  return targets;
}

/** Reads conntrack's listing. Flows that differ only in their client come once. */
export function staleFlows(
  listing: string,
  { old, current, hostAddresses }: { old: UdpTargets; current: UdpTargets; hostAddresses: readonly string[] },
): Flow[] {
  const stale = new Map<string, Flow>();
  for (const [, destination = "", port = "", answerer = "", answerPort = ""] of listing.matchAll(FLOW)) {
    const [asked, answering] = [`${destination}:${port}`, `${answerer}:${answerPort}`];
    const entrances = hostAddresses.includes(destination) ? [asked, `:${port}`] : [asked];
    const allowed = entrances.map((entrance) => current.get(entrance)).find((all) => all !== undefined);
    const isStale =
      allowed === undefined
        ? asked !== answering && entrances.some((entrance) => old.has(entrance))
        : !allowed.includes(answering);
    if (isStale) stale.set(`${asked} ${answering}`, { destination, port, answerer, answerPort });
  }
  return [...stale.values()];
}
