import type { Family } from "../../net/ip.ts";
import { run } from "../../process/run.ts";

/** A table, or a part of one. Its text goes to nft as it is, so all that comes from users must have been checked. */
export interface Table {
  chains: Map<string, Chain>;
  sets: Map<string, NamedSet>;
}

export interface Chain {
  /** For a base chain, such as `type nat hook output priority -100`. It never changes. */
  hook?: string;
  rules: readonly string[];
}

export interface NamedSet {
  /** Such as `type ipv4_addr`. It never changes. */
  definition: string;
  /** Keys with their values, which are empty unless the set is a map. */
  elements: Map<string, string>;
}

/** Its family and its name, as nft takes them. */
export type TableName = `${"ip" | "ip6" | "inet"} ${string}`;

/** How rules name each family's header, and its addresses' type. */
export const WORDS = {
  4: { ip: "ip", address: "ipv4_addr" },
  6: { ip: "ip6", address: "ipv6_addr" },
} as const satisfies Record<Family, object>;

const TIMEOUT_MS = 120_000;

export function emptyTable(): Table {
  return { chains: new Map(), sets: new Map() };
}

/** The set's elements, after adding it unless it is there. */
export function setIn({ sets }: Table, name: string, definition: string): NamedSet["elements"] {
  const set = sets.get(name) ?? { definition, elements: new Map() };
  sets.set(name, set);
  return set.elements;
}

/** Applies all of the commands or none. */
export async function applyCommands(commands: readonly string[], signal: AbortSignal): Promise<void> {
  if (commands.length === 0) return;
  await run("nft", ["-f", "-"], { stdin: `${commands.join("\n")}\n`, timeoutMs: TIMEOUT_MS, signal });
}

/** Works whatever the kernel holds. Connections keep their translation, which lives in conntrack. */
export function renderReplacement(name: TableName, table: Table): string[] {
  return [...renderRemoval(name), `add table ${name}`, ...renderDifference(name, emptyTable(), table)];
}

// Deleting a table that is not there would fail the whole transaction.
export function renderRemoval(name: TableName): string[] {
  return [`add table ${name}`, `delete table ${name}`];
}

/** Ordered so that each thing exists before it is referred to, and is let go of before it is deleted. */
export function renderDifference(table: TableName, old: Table, next: Table): string[] {
  const commands: string[] = [];
  for (const [name, { definition }] of absentFrom(old.sets, next.sets)) {
    commands.push(`add ${definition.includes(" : ") ? "map" : "set"} ${table} ${name} { ${definition}; }`);
  }
  for (const [name, { hook }] of absentFrom(old.chains, next.chains)) {
    commands.push(`add chain ${table} ${name}${hook === undefined ? "" : ` { ${hook}; }`}`);
  }
  for (const [name, { rules }] of next.chains) {
    const before = old.chains.get(name)?.rules;
    if (before?.join("\n") === rules.join("\n")) continue;
    if (before !== undefined) commands.push(`flush chain ${table} ${name}`);
    for (const rule of rules) commands.push(`add rule ${table} ${name} ${rule}`);
  }
  for (const [name, { elements }] of next.sets) {
    const before = old.sets.get(name)?.elements ?? new Map<string, string>();
    const removed = differing(before, elements).map(([key]) => key);
    const added = differing(elements, before).map(([key, value]) => (value === "" ? key : `${key} : ${value}`));
    if (removed.length > 0) commands.push(`delete element ${table} ${name} { ${removed.join(", ")} }`);
    if (added.length > 0) commands.push(`add element ${table} ${name} { ${added.join(", ")} }`);
  }
  const goneChains = absentFrom(next.chains, old.chains);
  return [
    ...commands,
    ...goneChains.map(([name]) => `flush chain ${table} ${name}`),
    ...goneChains.map(([name]) => `delete chain ${table} ${name}`),
    ...absentFrom(next.sets, old.sets).map(([name]) => `delete set ${table} ${name}`),
  ];
}

function absentFrom<T>(other: ReadonlyMap<string, T>, entries: ReadonlyMap<string, T>): [string, T][] {
  return [...entries].filter(([name]) => !other.has(name));
}

function differing(entries: ReadonlyMap<string, string>, other: ReadonlyMap<string, string>): [string, string][] {
  return [...entries].filter(([key, value]) => other.get(key) !== value);
}
