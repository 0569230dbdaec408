import { run } from "../../process/run.ts";

/** One IPv4 table. Its text goes to nft as it is, so all that comes from users must have been checked. */
export interface Table {
  name: string;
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

const TIMEOUT_MS = 120_000;

/** Applies all of the commands or none. */
export async function applyCommands(commands: readonly string[], signal: AbortSignal): Promise<void> {
  if (commands.length === 0) return;
  await run("nft", ["-f", "-"], { stdin: `${commands.join("\n")}\n`, timeoutMs: TIMEOUT_MS, signal });
}

/** Works whatever the kernel holds. Connections keep their translation, which lives in conntrack. */
export function renderReplacement(table: Table): string[] {
  const empty = { name: table.name, chains: new Map(), sets: new Map() };
  return [...renderRemoval(table.name), `add table ip ${table.name}`, ...renderDifference(empty, table)];
}

// Deleting a table that is not there would fail the whole transaction.
export function renderRemoval(name: string): string[] {
  return [`add table ip ${name}`, `delete table ip ${name}`];
}

/** Ordered so that each thing exists before it is referred to, and is let go of before it is deleted. */
export function renderDifference(old: Table, next: Table): string[] {
  const table = `ip ${next.name}`;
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
