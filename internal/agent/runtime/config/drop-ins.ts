import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parse, TomlError } from "smol-toml";
import { deepEqual, isRecord, own } from "../../../api/json.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { OperatorError } from "../../../errors/operator-error.ts";
import { decodeText } from "../../../files/text.ts";
import { listNames } from "../../host/directories.ts";

export type Table = Record<string, unknown>;

export interface DropIn {
  file: string;
  table: Table;
}

export const CRI_PLUGIN = "io.containerd.grpc.v1.cri";
const DROP_INS = "config.toml.d";
const AS_VERSION_2 = `write it in version 2 of the format, which every release reads: CRI is plugins."${CRI_PLUGIN}"`;

/** The operator's additions to containerd's configuration, in the order of their names. */
export async function readDropIns(directory: string): Promise<DropIn[]> {
  const folder = join(directory, DROP_INS);
  const templates = (await listNames(directory)).filter((name) => name.endsWith(".toml.tmpl"));
  const [unread] = [
    ...templates.map((name) => join(directory, name)),
    ...(await filesIn(directory, "config-v3.toml.d")),
  ];
  if (unread !== undefined) {
    throw new OperatorError(`${unread} is not supported`, {
      fix: `put the keys that you changed in a .toml file in ${folder}, and ${AS_VERSION_2}`,
    });
  }
  return await Promise.all((await filesIn(directory, DROP_INS)).map(readDropIn));
}

/**
 * Tables merge key by key, and any other value replaces. containerd's own `imports` would replace a plugin's whole table
 * before 2.1. `fixed` has the keys that a drop-in may repeat but not change.
 */
export function applyDropIn(config: Table, { file, table }: DropIn, fixed: readonly string[][]): Table {
  const merged = merge(config, table);
  const changed = fixed.find((keys) => !deepEqual(valueAt(config, keys), valueAt(merged, keys)));
  if (changed === undefined) return merged;
  throw new OperatorError(`${file} sets ${pathText(changed)}, which is proa's to set`, { fix: "take that key out" });
}

/** The keys that are nowhere in what containerd says it has read. It goes by their last part, as 2.x moves them. */
export function findUnknownKeys({ table }: DropIn, dump: string): string[] {
  const known = new Set(
    leavesOf(parse(dump, { integersAsBigInt: true })).map(({ keys }) => keys.at(-1)?.toLowerCase()),
  );
  return leavesOf(table)
    .filter(({ keys, value }) => !isRecord(value) && !known.has(keys.at(-1)?.toLowerCase()))
    .map(({ keys }) => pathText(keys));
}

export function valueAt(table: Table, keys: readonly string[]): unknown {
  return keys.reduce<unknown>((value, key) => (isRecord(value) ? own(value, key) : undefined), table);
}

export function merge(base: Table, added: Table): Table {
  const merged = Object.entries(added).map(([key, value]) => {
    const old = own(base, key);
    return [key, isRecord(old) && isRecord(value) ? merge(old, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

async function filesIn(directory: string, folder: string): Promise<string[]> {
  const names = (await listNames(join(directory, folder))).filter((name) => /^[^.].*\.toml$/.test(name));
  return names.sort().map((name) => join(directory, folder, name));
}

async function readDropIn(file: string): Promise<DropIn> {
  let table: Table;
  try {
    table = parse(decodeText(await readFile(file)), { integersAsBigInt: true });
  } catch (cause) {
    // The rest of the message quotes lines, which may hold a password.
    const [problem] = messageOf(cause).split("\n");
    const place = cause instanceof TomlError ? `${file}, line ${cause.line}` : file;
    throw new OperatorError(`cannot read ${place}: ${problem}`, { fix: "correct it, or remove the file" });
  }
  const plugins = Object.keys(isRecord(table.plugins) ? table.plugins : {});
  if ((table.version ?? 2n) !== 2n || plugins.some((name) => /^io\.containerd\.cri\.v1\.|^cri$/.test(name))) {
    throw new OperatorError(`${file} is in another version of containerd's format`, { fix: AS_VERSION_2 });
  }
  return { file, table };
}

function leavesOf(table: Table, above: string[] = []): { keys: string[]; value: unknown }[] {
  return Object.entries(table).flatMap(([key, value]) => {
    const below = isRecord(value) ? leavesOf(value, [...above, key]) : [];
    return below.length > 0 ? below : [{ keys: [...above, key], value }];
  });
}

function pathText(keys: readonly string[]): string {
  return keys.map((key) => (/^[\w-]+$/.test(key) ? key : JSON.stringify(key))).join(".");
}
