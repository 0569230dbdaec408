import { findProgram, run } from "../../process/run.ts";
import { POD_BRIDGE } from "../network-context.ts";
import { applyOverlay } from "../overlay/links.ts";

const IPTABLES = ["iptables", "ip6tables", "iptables-legacy", "ip6tables-legacy"];
const HOST_PORT_RULE = /^-A CNI-HOSTPORT-DNAT .*name: \\"proa\\".* -j (CNI-DN-\w+)$/;

/** Removes the tables, chains, routes and addresses that are a node's by their name or mark. Sandboxes keep theirs. */
export async function removeNetwork(signal: AbortSignal): Promise<void> {
  if (findProgram("nft") !== undefined) {
    const { stdout } = await run("nft", ["list", "tables"], { signal });
    const deletions = stdout.match(/^table \w+ proa-(?:host|services|policy)$/gm)?.map((table) => `delete ${table}\n`);
    if (deletions) await run("nft", ["-f", "-"], { stdin: deletions.join(""), signal });
  }
  for (const program of IPTABLES.filter((name) => findProgram(`${name}-save`) !== undefined)) {
    const { stdout } = await run(`${program}-save`, [], { signal, allowFailure: true });
    const stdin = renderRuleRemoval(stdout);
    if (stdin !== "") await run(`${program}-restore`, ["-w", "--noflush"], { stdin, signal });
  }
  if (findProgram("ip") !== undefined) await applyOverlay({ routes: [], ingressAddresses: [] }, [], signal);
}

export async function removePodNetwork(signal: AbortSignal): Promise<void> {
  const { stdout } = await run("ip", ["-oneline", "link", "show", "type", "bridge"], { signal });
  if (stdout.includes(`: ${POD_BRIDGE}:`)) await run("ip", ["link", "delete", POD_BRIDGE], { signal });
}

/** From what `iptables-save` printed, the input for `iptables-restore --noflush`. Other programs' rules stay. */
export function renderRuleRemoval(saved: string): string {
  const tables = saved.split(/^\*/m).slice(1);
  return tables.map((table) => renderTableRemoval(table.split("\n"))).join("");
}

function renderTableRemoval([table, ...lines]: string[]): string {
  const hostPorts = lines.filter((line) => line.startsWith("-A CNI-HOSTPORT-DNAT "));
  const ourHostPorts = hostPorts.flatMap((line) => HOST_PORT_RULE.exec(line)?.[1] ?? []);
  // Podman uses the same plugin for its ports, and shares these chains.
  const sharesHostPorts = hostPorts.length > ourHostPorts.length;
  const isOurs = (chain: string): boolean =>
    chain === "PROA-FORWARD" || ourHostPorts.includes(chain) || (!sharesHostPorts && chain.startsWith("CNI-HOSTPORT-"));
  const chains = lines.flatMap((line) => /^:(\S+)/.exec(line)?.[1] ?? []).filter(isOurs);
  if (chains.length === 0) return "";
  const jumps = lines.filter((line) => {
    const [, from = "", to = ""] = /^-A (\S+).* -j (\S+)$/.exec(line) ?? [];
    return chains.includes(to) && !chains.includes(from);
  });
  const commands = [
    ...jumps.map((line) => line.replace("-A", "-D")),
    ...chains.map((chain) => `-F ${chain}`),
    ...chains.map((chain) => `-X ${chain}`),
  ];
  return `*${table}\n${commands.join("\n")}\nCOMMIT\n`;
}
