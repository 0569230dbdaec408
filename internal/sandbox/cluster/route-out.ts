import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OperatorError } from "../../errors/operator-error.ts";
import { findProgram, run } from "../../process/run.ts";
import { readIfPresent } from "../procfs.ts";
import type { Switch } from "../switch.ts";
import { RECORDS_FOLDER } from "./records.ts";

// TEST-NET-2, which no real network uses. Each sandbox's link to the machine takes four addresses of it.
const LINK_SUBNET = "198.51.100";
const MAX_LINKS = 64;
const LINK = "proa-sb";
const TABLE = "ip proa-sandbox";
const FORWARDING = "/proc/sys/net/ipv4/ip_forward";
/** There while the machine may have our rules. It holds what `FORWARDING` was before. */
const MARK = join(RECORDS_FOLDER, ".forwarding");

const NO_TABLE = `add table ${TABLE}\ndelete table ${TABLE}\n`;
const MACHINE_RULES = `${NO_TABLE}table ${TABLE} {
  chain leave { type nat hook postrouting priority 100; ip saddr ${LINK_SUBNET}.0/24 masquerade; }
  chain enter { type filter hook forward priority 0; oifname "${LINK}*" ct state new drop; }
}\n`;
const SWITCH_RULES = `table ${TABLE} {
  chain leave { type nat hook postrouting priority 100; oifname "uplink" masquerade; }
}\n`;
// Docker sets iptables' FORWARD policy to DROP, and no rule in another table can overrule that.
const IPTABLES_RULES = [
  `FORWARD -i ${LINK}+ -j ACCEPT`,
  `FORWARD -o ${LINK}+ -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT`,
];

/** Links a switch to the machine, which masquerades for it. Call it with the records locked. */
export async function openRouteOut({ namespaces }: Switch): Promise<void> {
  if (findProgram("nft") === undefined) {
    throw new OperatorError("a sandbox needs nft", { fix: "install the package nftables" });
  }
  const taken = await listLinks("veth");
  const slot = Array.from({ length: MAX_LINKS }, (_, at) => at).find((at) => !taken.includes(`${LINK}${at}`));
  if (slot === undefined) {
    throw new OperatorError(`${MAX_LINKS} sandboxes already have a route out`, { fix: "delete one, or add --offline" });
  }
  const [link, machine, own] = [`${LINK}${slot}`, `${LINK_SUBNET}.${slot * 4 + 1}`, `${LINK_SUBNET}.${slot * 4 + 2}`];
  await prepareMachine();
  const lines = [
    `link add ${link} up type veth peer uplink netns ${namespaces.pid}`,
    `address add ${machine}/30 dev ${link}`,
  ];
  await run("ip", ["-batch", "-"], { stdin: `${lines.join("\n")}\n` });
  await namespaces.ip("link set uplink up", `address add ${own}/30 dev uplink`, `route add default via ${machine}`);
  await namespaces.run(["nft", "-f", "-"], { stdin: SWITCH_RULES });
  await namespaces.run(["tee", FORWARDING], { stdin: "1" });
}

/** The link would go with the switch too, but only a while later. */
export async function closeRouteOut({ namespaces }: Switch): Promise<void> {
  await namespaces.run(["ip", "link", "delete", "uplink"], { allowFailure: true });
}

/** Undoes what sandboxes with a route out share. Call it with the records locked, once the last has gone. */
export async function restoreMachine(): Promise<void> {
  const before = readIfPresent(MARK);
  if (before === undefined) return;
  const present = await listForwardRules();
  for (const rule of IPTABLES_RULES) if (present.includes(`-A ${rule}`)) await iptables("-D", ...rule.split(" "));
  // A kernel that refuses this has refused the table too.
  await run("nft", ["-f", "-"], { stdin: NO_TABLE, allowFailure: true });
  const { forwarding, bridges = [] }: { forwarding?: string; bridges?: string[] } = JSON.parse(before || "{}");
  // Whoever has made a bridge since, such as Docker, found forwarding on and counts on it.
  const hasNewBridge = (await listLinks("bridge")).some((name) => !bridges.includes(name));
  if (forwarding === "0" && !hasNewBridge) writeFileSync(FORWARDING, "0");
  rmSync(MARK);
}

async function prepareMachine(): Promise<void> {
  const forwarding = readFileSync(FORWARDING, "utf8").trim();
  if (!existsSync(MARK)) writeFileSync(MARK, JSON.stringify({ forwarding, bridges: await listLinks("bridge") }));
  await run("nft", ["-f", "-"], { stdin: MACHINE_RULES });
  const present = await listForwardRules();
  if (present.some((line) => line !== "-P FORWARD ACCEPT")) {
    for (const rule of IPTABLES_RULES) if (!present.includes(`-A ${rule}`)) await iptables("-I", ...rule.split(" "));
  }
  if (forwarding === "0") writeFileSync(FORWARDING, "1");
}

async function listForwardRules(): Promise<string[]> {
  if (findProgram("iptables") === undefined) return [];
  const { stdout } = await run("iptables", ["-w", "-S", "FORWARD"], { allowFailure: true });
  return stdout.split("\n").filter(Boolean);
}

async function iptables(...args: string[]): Promise<void> {
  await run("iptables", ["-w", ...args]);
}

async function listLinks(type: string): Promise<string[]> {
  const links: { ifname?: string }[] = JSON.parse((await run("ip", ["-json", "link", "show", "type", type])).stdout);
  return links.flatMap(({ ifname }) => ifname ?? []);
}
