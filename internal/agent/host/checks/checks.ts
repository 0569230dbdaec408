import { KUBELET_PORT, PROXY_HEALTH_PORT, VXLAN_PORT } from "../../../api/built-ins.ts";
import { overlapsWithHost } from "../../../config/network-config.ts";
import { readHostLinks } from "../../../net/host-links.ts";
import { formatCidr } from "../../../net/ip.ts";
import { findProgram, run } from "../../../process/run.ts";
import type { AgentConfig } from "../../config.ts";
import { checkNetworkHost } from "../../network.ts";
import { checkRuntimeHost } from "../../runtime/preflight.ts";
import { checkHardening } from "../hardening.ts";
import { checkMountAndSwap } from "../prepare.ts";
import { type Check, failureOf } from "./check.ts";
import { judgeFirewall, readFirewall } from "./firewall.ts";
import { judgeKernel, readKernelFacts } from "./kernel.ts";
import { checkPathMtu } from "./path-mtu.ts";
import { checkPorts, type Port } from "./ports.ts";
import { checkSearchDomains } from "./search-domains.ts";

/** What a host is to run. */
export interface Needs {
  node: AgentConfig | undefined;
  apiPort: number | undefined;
  peerPort: number | undefined;
}

// No proa is older than the release of Kubernetes that it follows.
const EARLIEST_MS = Date.UTC(2025, 11, 1);

/** Finds every gap at once, and changes nothing. */
export async function checkHost(needs: Needs, nowMs: number): Promise<Check[]> {
  const { node } = needs;
  const ports = portsOf(needs);
  const ranges = node ? [...node.clusterCidrs, ...node.serviceCidrs].map(formatCidr) : [];
  const synced = await ask("timedatectl", "show", "--property=NTPSynchronized", "--value");
  return [
    ...(node ? [...judgeKernel(await readKernelFacts(), node), ...(await checkNode(node))] : []),
    ...checkPorts(ports),
    judgeClock(nowMs, synced),
    judgeFirewall(
      await readFirewall(ask),
      ports.filter(({ isForPeers }) => isForPeers),
      ranges,
    ),
  ];
}

export function judgeClock(nowMs: number, synced: string | undefined): Check {
  const [name, time] = ["clock", new Date(nowMs).toISOString()];
  const fix = 'turn on time synchronisation, as with "timedatectl set-ntp true": certificates and tokens depend on it';
  if (nowMs < EARLIEST_MS) return { name, verdict: "fail", found: `${time} is in the past`, fix };
  if (synced === "no") return { name, verdict: "warn", found: `${time}, not synchronised`, fix };
  return { name, verdict: "ok", found: `${time}${synced === "yes" ? ", synchronised" : ""}` };
}

async function checkNode(node: AgentConfig): Promise<Check[]> {
  const attempt = async (name: string, found: string, check: () => unknown): Promise<Check> => {
    try {
      await check();
      return { name, verdict: "ok", found };
    } catch (error) {
      return failureOf(name, error);
    }
  };
  const overlaps = overlapsWithHost(node, readHostLinks()).map(({ flag, range, link, own }): Check => {
    const found = `${flag} ${formatCidr(range)} overlaps ${formatCidr(own)} on ${link}`;
    return { name: "networks", verdict: "warn", found, fix: `give the server a ${flag} that your networks do not use` };
  });
  const isHardened = node.needsSeLinux || node.kubelet.protectsKernel;
  return [
    await attempt("runtime", node.containerRuntimeEndpoint ?? "containerd, runc and the CNI plugins", () =>
      checkRuntimeHost(node),
    ),
    await attempt("network programs", "nft, ip and conntrack", checkNetworkHost),
    await attempt("volumes", "mount and umount", () => checkMountAndSwap(node.kubelet)),
    ...(isHardened ? [await attempt("hardening", "as the settings ask", () => checkHardening(node))] : []),
    ...overlaps,
    ...(node.backend === "vxlan" && !node.offloadsChecksums ? [checkOffloadProgram()] : []),
    ...(await Promise.all([checkSearchDomains(node), checkPathMtu(node)])).flat(),
  ];
}

function checkOffloadProgram(): Check {
  const name = "checksums";
  if (findProgram("ethtool") !== undefined) return { name, verdict: "ok", found: "ethtool can turn their offload off" };
  const found = "without ethtool the network card makes the tunnel's checksums, which some drivers spoil";
  return { name, verdict: "warn", found, fix: "install ethtool; or give --flannel-offload, if this card is sound" };
}

function portsOf({ node, apiPort, peerPort }: Needs): Port[] {
  const ports: (Port | false)[] = [
    !!apiPort && { number: apiPort, protocol: "tcp", use: "the API", isForPeers: true, flag: "--https-listen-port" },
    !!peerPort && { number: peerPort, protocol: "tcp", use: "the store's members", isForPeers: true },
    !!node && { number: KUBELET_PORT, protocol: "tcp", use: "the kubelet" },
    !!node && !node.disabled.proxy && { number: PROXY_HEALTH_PORT, protocol: "tcp", use: "the service proxy" },
    node?.backend === "vxlan" && { number: VXLAN_PORT, protocol: "udp", use: "VXLAN", isForPeers: true },
  ];
  return ports.filter((port) => port !== false);
}

/** Undefined where the program is absent, or fails. */
async function ask(program: string, ...args: string[]): Promise<string | undefined> {
  const answer = await run(program, args, { timeoutMs: 5000, env: { ...process.env, LC_ALL: "C" } }).catch(() => {});
  return answer?.stdout.trim();
}
