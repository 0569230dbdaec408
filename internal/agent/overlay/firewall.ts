import { WorkQueue } from "../../client/work-queue.ts";
import { readKernelFile } from "../../files/kernel-files.ts";
import { type Family, formatCidr } from "../../net/ip.ts";
import { findProgram, run } from "../../process/run.ts";
import type { AgentConfig } from "../config.ts";
import { type NetworkContext, POD_BRIDGE } from "../network-context.ts";
import { MASQUERADE_MARK } from "../proxy/service-rules.ts";
import { TUNNEL_LINK } from "./plan.ts";

const CHAIN = "PROA-FORWARD";
const JUMP = `-A FORWARD -j ${CHAIN}`;
// A check starts programs, and the rules matter only where the host would drop what they accept.
const PERIOD_MS = { dropping: 60_000, open: 300_000 };
const TIMEOUT_MS = 30_000;
const PROGRAMS = { 4: "iptables", 6: "ip6tables" };
const LEGACY_TABLES = { 4: "/proc/net/ip_tables_names", 6: "/proc/net/ip6_tables_names" };

/**
 * Docker and many firewalls set iptables' FORWARD policy to DROP, and no rule in another table can overrule that. So
 * the cluster's traffic is accepted there, at the chain's end, where the operator's own rules still come first.
 */
export function keepFirewallOpen(context: NetworkContext, signal: AbortSignal): Promise<void> {
  const { config, clock, log } = context;
  const queue = new WorkQueue({ clock, log, backoff: { initialMs: 1000, maxMs: 300_000 } });
  context.flushes.addEventListener("flush", () => queue.add("firewall"));
  queue.add("firewall");
  return queue.run(async () => {
    let requeueAfterMs = PERIOD_MS.open;
    for (const range of config.clusterCidrs) {
      const rules = planForwardRules(formatCidr(range), config.backend);
      for (const program of programsFor(range.ip.family)) {
        if ((await ensureRules(program, rules, signal)).isDropping) requeueAfterMs = PERIOD_MS.dropping;
      }
    }
    return { requeueAfterMs };
  }, signal);
}

/** As `iptables -S` prints them. */
export function planForwardRules(pods: string, backend: AgentConfig["backend"]): string[] {
  const services = [
    `-m mark --mark ${MASQUERADE_MARK}/${MASQUERADE_MARK}`,
    "-m conntrack --ctstate DNAT -m conntrack --ctstate RELATED,ESTABLISHED",
    `-d ${pods} -m conntrack --ctstate RELATED,ESTABLISHED,DNAT`,
  ];
  const inward = `-d ${pods}${backend === "vxlan" ? ` -i ${TUNNEL_LINK}` : ""} -o ${POD_BRIDGE}`;
  const own = backend === "none" ? [] : [`-s ${pods} -i ${POD_BRIDGE}`, inward];
  return [...own, ...services].map((match) => `-A ${CHAIN} ${match} -j ACCEPT`);
}

async function ensureRules(program: string, rules: readonly string[], signal: AbortSignal) {
  const options = { signal, timeoutMs: TIMEOUT_MS };
  const list = async (chain: string): Promise<string[]> =>
    (await run(program, ["-w", "-S", chain], { ...options, allowFailure: true })).stdout.split("\n");
  const forward = await list("FORWARD");
  const hasJump = forward.includes(JUMP);
  if (!hasJump || rules.join() !== (await list(CHAIN)).filter((line) => line.startsWith("-A")).join()) {
    const lines = ["*filter", `:${CHAIN} - [0:0]`, ...rules, ...(hasJump ? [] : [JUMP]), "COMMIT", ""];
    await run(`${program}-restore`, ["-w", "--noflush"], { ...options, stdin: lines.join("\n") });
  }
  return { isDropping: forward.includes("-P FORWARD DROP") };
}

// The kernel has two kinds of iptables, and obeys both.
function programsFor(family: Family): string[] {
  const usesLegacy = readKernelFile(LEGACY_TABLES[family]).includes("filter");
  const names = [PROGRAMS[family], ...(usesLegacy ? [`${PROGRAMS[family]}-legacy`] : [])];
  return names.filter((name) => findProgram(name) !== undefined);
}
