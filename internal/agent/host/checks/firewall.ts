import type { Check } from "./check.ts";
import type { Port } from "./ports.ts";

export interface Firewall {
  kind: "firewalld" | "ufw" | "iptables" | "nftables";
  /** As its program lists them. */
  rules: string;
}

type Ask = (program: string, ...args: string[]) => Promise<string | undefined>;

/** The one that drops incoming packets unless a rule lets them in. */
export async function readFirewall(ask: Ask): Promise<Firewall | undefined> {
  if ((await ask("firewall-cmd", "--state")) === "running") {
    const lists = [
      await ask("firewall-cmd", "--list-ports"),
      await ask("firewall-cmd", "--zone=trusted", "--list-sources"),
    ];
    return { kind: "firewalld", rules: lists.join("\n") };
  }
  const ufw = await ask("ufw", "status");
  if (ufw?.startsWith("Status: active")) return { kind: "ufw", rules: linesWith(ufw, / ALLOW /) };
  const input = (await ask("iptables", "-w", "-S", "INPUT")) ?? "";
  if (/^-P INPUT DROP|^-A INPUT -j (?:DROP|REJECT)/m.test(input))
    return { kind: "iptables", rules: linesWith(input, /ACCEPT/) };
  if (!/hook input .*policy drop/.test((await ask("nft", "list", "chains")) ?? "")) return undefined;
  return { kind: "nftables", rules: linesWith((await ask("nft", "--terse", "list", "ruleset")) ?? "", /accept/) };
}

/** Only a warning: a rule may let them in by another name, such as a link's or a range of ports. */
export function judgeFirewall(
  firewall: Firewall | undefined,
  ports: readonly Port[],
  ranges: readonly string[],
): Check {
  const name = "firewall";
  if (firewall === undefined) return { name, verdict: "ok", found: "found none that drops incoming packets" };
  const words = new Set(firewall.rules.split(/[\s,]+/));
  const closed = ports.filter(({ number, protocol }) => !words.has(`${number}/${protocol}`) && !words.has(`${number}`));
  const strangers = ranges.filter((range) => !words.has(range));
  const missing = [...closed.map(({ number, protocol }) => `${number}/${protocol}`), ...strangers];
  if (missing.length === 0) return { name, verdict: "ok", found: `${firewall.kind} lets the cluster's traffic in` };
  const { port, range, last } = COMMANDS[firewall.kind];
  const fix = [...closed.map(port), ...strangers.map(range), ...(last ? [last] : [])].join("; ");
  return { name, verdict: "warn", found: `${firewall.kind} has no rule for ${missing.join(", ")}`, fix };
}

const COMMANDS: Record<Firewall["kind"], { port(it: Port): string; range(it: string): string; last?: string }> = {
  firewalld: {
    port: ({ number, protocol }) => `firewall-cmd --permanent --add-port=${number}/${protocol}`,
    range: (range) => `firewall-cmd --permanent --zone=trusted --add-source=${range}`,
    last: "firewall-cmd --reload",
  },
  ufw: {
    port: ({ number, protocol }) => `ufw allow ${number}/${protocol}`,
    range: (range) => `ufw allow from ${range}`,
  },
  iptables: {
    port: ({ number, protocol }) => `iptables -I INPUT -p ${protocol} --dport ${number} -j ACCEPT`,
    range: (range) => `${range.includes(":") ? "ip6tables" : "iptables"} -I INPUT -s ${range} -j ACCEPT`,
  },
  nftables: {
    port: ({ number, protocol }) => `${protocol} dport ${number} accept`,
    range: (range) => `${range.includes(":") ? "ip6" : "ip"} saddr ${range} accept`,
    last: "put these in the input chain of /etc/nftables.conf",
  },
};

function linesWith(text: string, pattern: RegExp): string {
  return text
    .split("\n")
    .filter((line) => pattern.test(line))
    .join("\n");
}
