import { familyIn } from "../../net/ip.ts";
import { run } from "../../process/run.ts";
import { type OverlayPlan, TUNNEL_LINK, TUNNEL_TYPE } from "./plan.ts";

/** Marks proa's routes, as their protocol, and its addresses on `lo`, as their metric. */
const MARK = 112;
// After a rollback, an earlier release would try for ever to delete from `main` a route of another table with `MARK`.
const LAST_RESORT_MARK = 113;
const TIMEOUT_MS = 60_000;
/**
 * The kernel routes a connection before nftables gives it an endpoint, so the Services need some route, though no
 * packet takes it. The table `default` is asked only when `main` has none, and `lo` outlasts every uplink.
 */
const LAST_RESORT = `dev lo table default proto ${LAST_RESORT_MARK}`;

/** What the host holds of an earlier plan. */
export interface HostState {
  tunnel?: { local: string; mac: string; addresses: string[] };
  routes: string[];
  serviceRanges: string[];
  loopback: string[];
  neighbours: string[];
}

/** As `ip -json` prints it. */
export interface PeerRoute {
  dst: string;
  gateway: string;
  dev: string;
}

interface LinkFacts {
  ifname: string;
  address: string;
  addr_info: { local: string; scope: string; metric?: number }[];
  linkinfo?: { info_data?: { local?: string; local6?: string } };
}

export async function applyOverlay(plan: OverlayPlan, loopback: string[], signal: AbortSignal): Promise<void> {
  const { ip, bridge } = renderChanges(await readHostState(signal), plan, loopback);
  // One peer that cannot be reached must not hold up the others.
  await batch("ip", ip, signal).finally(() => batch("bridge", bridge, signal));
}

export async function addLoopbackAddresses(addresses: readonly string[], signal: AbortSignal): Promise<void> {
  await batch("ip", addresses.map(renderLoopbackAddress), signal);
}

export async function readPeerRoutes(): Promise<PeerRoute[]> {
  const { stdout } = await run("ip", ["-json", "route", "show", "proto", `${MARK}`], { timeoutMs: TIMEOUT_MS });
  return JSON.parse(stdout);
}

/** The lines for `ip -batch` and for `bridge -batch`. What is already right is replaced by itself, or left. */
export function renderChanges(host: HostState, plan: OverlayPlan, loopback: string[]) {
  const { tunnel, routes, serviceRanges = [] } = plan;
  const absent = (held: readonly string[], wanted: readonly string[]) => held.filter((it) => !wanted.includes(it));
  const onTunnel = `dev ${TUNNEL_LINK}`;
  const kept =
    tunnel && host.tunnel && familyIn(host.tunnel.local) === familyIn(tunnel.local) ? host.tunnel : undefined;
  const gone = (held: readonly string[], field: "range" | "gateway") =>
    absent(
      held,
      routes.map((it) => it[field]),
    );
  const ip = [
    ...absent(host.loopback, loopback).map((address) => `address del ${single(address)} dev lo`),
    ...absent(loopback, host.loopback).map(renderLoopbackAddress),
    ...absent(host.serviceRanges, serviceRanges).map((range) => `route del ${range} ${LAST_RESORT}`),
    ...absent(serviceRanges, host.serviceRanges).map((range) => `route replace ${range} ${LAST_RESORT}`),
    ...gone(host.routes, "range").map((range) => `route del ${range} proto ${MARK}`),
    ...gone(kept ? host.neighbours : [], "gateway").map((address) => `neighbour del ${address} ${onTunnel}`),
    ...(host.tunnel && !kept ? [`link del ${TUNNEL_LINK}`] : []),
  ];
  if (tunnel !== undefined) {
    const { local, mtu, mac, addresses } = tunnel;
    if (kept === undefined) ip.push(`link add ${TUNNEL_LINK} address ${mac} ${TUNNEL_TYPE} local ${local}`);
    if (kept && kept.local !== local) ip.push(`link set ${TUNNEL_LINK} type vxlan local ${local}`);
    // Setting it, even to what it is, makes the kernel forget the link's neighbours.
    if (kept && kept.mac !== mac) ip.push(`link set ${TUNNEL_LINK} address ${mac}`);
    ip.push(
      `link set ${TUNNEL_LINK} mtu ${mtu} up`,
      ...absent(addresses, kept?.addresses ?? []).map((it) => `address add ${single(it)} ${onTunnel}${noDad(it)}`),
      ...absent(kept?.addresses ?? [], addresses).map((it) => `address del ${single(it)} ${onTunnel}`),
    );
  }
  for (const { range, gateway, mac } of routes) {
    if (mac !== undefined) ip.push(`neighbour replace ${gateway} lladdr ${mac} ${onTunnel} nud permanent`);
    ip.push(`route replace ${range} via ${gateway}${mac === undefined ? "" : ` ${onTunnel} onlink`} proto ${MARK}`);
  }
  const bridge = routes.flatMap(({ mac, remote }) => (mac ? `fdb replace ${mac} ${onTunnel} dst ${remote} self` : []));
  return { ip, bridge: [...new Set(bridge)] };
}

async function readHostState(signal: AbortSignal): Promise<HostState> {
  const asked = [
    "address show lo",
    "address show type vxlan",
    `route show table all proto ${MARK}`,
    `route show table all proto ${LAST_RESORT_MARK}`,
    "neighbour show nud permanent",
  ];
  const stdin = asked.map((line) => `${line}\n`).join("");
  const { stdout } = await run("ip", ["-json", "-details", "-batch", "-"], { stdin, signal, timeoutMs: TIMEOUT_MS });
  const [[lo], tunnels, routes, lastResorts, neighbours] = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line)) as [LinkFacts[], LinkFacts[], PeerRoute[], PeerRoute[], PeerRoute[]];
  const link = tunnels.find(({ ifname }) => ifname === TUNNEL_LINK);
  const { local = "", local6 = local } = link?.linkinfo?.info_data ?? {};
  const addresses = link?.addr_info.flatMap(({ local, scope }) => (scope === "link" ? [] : local)) ?? [];
  return {
    tunnel: link && { local: local6, mac: link.address, addresses },
    routes: routes.map(({ dst }) => dst),
    serviceRanges: lastResorts.flatMap(({ dst, dev }) => (dev === "lo" ? dst : [])),
    loopback: lo?.addr_info.flatMap(({ local, metric }) => (metric === MARK ? local : [])) ?? [],
    neighbours: neighbours.flatMap(({ dst, dev }) => (dev === TUNNEL_LINK ? dst : [])),
  };
}

async function batch(program: string, lines: readonly string[], signal: AbortSignal): Promise<void> {
  if (lines.length === 0) return;
  await run(program, ["-force", "-batch", "-"], { stdin: `${lines.join("\n")}\n`, signal, timeoutMs: TIMEOUT_MS });
}

// Neither may be chosen as the source of the host's own connections.
function renderLoopbackAddress(address: string): string {
  const unchosen = familyIn(address) === 4 ? "scope host" : "preferred_lft 0 nodad";
  return `address replace ${single(address)} dev lo metric ${MARK} ${unchosen}`;
}

function single(address: string): string {
  return `${address}/${familyIn(address) === 4 ? 32 : 128}`;
}

function noDad(address: string): string {
  return familyIn(address) === 6 ? " nodad" : "";
}
