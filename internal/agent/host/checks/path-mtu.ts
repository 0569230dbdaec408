import { createSocket } from "node:dgram";
import { once } from "node:events";
import { hasCode } from "../../../errors/inspect.ts";
import { readMtu } from "../../../net/host-links.ts";
import { familyIn } from "../../../net/ip.ts";
import { findProgram } from "../../../process/run.ts";
import type { AgentConfig } from "../../config.ts";
import { type PeerRoute, readPeerRoutes } from "../../overlay/links.ts";
import { TUNNEL_LINK, VXLAN_OVERHEAD } from "../../overlay/plan.ts";
import type { Check } from "./check.ts";

/** traceroute's, which hosts leave closed. Its refusal shows that a packet arrived, with no help from the peer. */
const CLOSED_PORT = 33_434;
const HEADER_BYTES = 28;
const PATIENCE_MS = 1000;
const MAX_PEERS = 64;
const COMMON_MTUS = [1500, 1492, 1480, 1460, 1450, 1440, 1420, 1400, 1380, 1360, 1340, 1300, 1280, 1200, 1000, 576];

/** Sends each other node a packet as large as a pod's, by the pods' way. There is no check before a node has peers. */
export async function checkPathMtu(node: AgentConfig): Promise<Check[]> {
  if (findProgram("ip") === undefined) return [];
  const peers = (await readPeerRoutes()).filter(({ gateway }) => familyIn(gateway) === 4).slice(0, MAX_PEERS);
  if (peers.length === 0) return [];
  const faults = (await Promise.all(peers.map((peer) => checkPeer(peer, node)))).flat();
  if (faults.length > 0) return faults;
  return [{ name: "path", verdict: "ok", found: `the largest packets reach ${peers.length} other node(s)` }];
}

async function checkPeer({ dst, gateway, dev }: PeerRoute, { ips, pathMtu }: AgentConfig): Promise<Check[]> {
  const isTunnel = dev === TUNNEL_LINK;
  const overhead = isTunnel ? VXLAN_OVERHEAD[familyIn(ips[0] ?? "")] : 0;
  const full = isTunnel ? readMtu(dev) + overhead : Math.min(readMtu(dev), pathMtu ?? Number.POSITIVE_INFINITY);
  const passes = (bytes: number): Promise<boolean> => arrives(gateway, bytes - overhead);
  if (await passes(full)) return [];
  // Largest first, since a host refuses only a few packets in a row.
  const sizes = [full, ...COMMON_MTUS.filter((bytes) => bytes < full)];
  const largest = sizes[(await Promise.all(sizes.map(passes))).indexOf(true)];
  if (largest === full) return [];
  const [name, peer] = ["path", `the node that has the pods ${dst}`];
  if (largest === undefined) {
    const fix = `see that it is up, and that firewalls let in ${isTunnel ? "8472/udp and the pods' range" : "this node"}`;
    return [{ name, verdict: "warn", found: `no answer from ${peer}`, fix }];
  }
  const found = `packets of ${full} bytes vanish on the way to ${peer}, though those of ${largest} arrive`;
  return [{ name, verdict: "fail", found, fix: `give both nodes --flannel-mtu ${largest}` }];
}

async function arrives(address: string, bytes: number): Promise<boolean> {
  await using socket = createSocket("udp4");
  socket.connect(CLOSED_PORT, address, (error?: Error) => error ?? socket.send(Buffer.alloc(bytes - HEADER_BYTES)));
  return await once(socket, "message", { signal: AbortSignal.timeout(PATIENCE_MS) }).then(
    () => true,
    (error: unknown) => hasCode(error, "ECONNREFUSED"),
  );
}
