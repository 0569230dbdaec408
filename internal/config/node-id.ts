import { randomBytes } from "node:crypto";
import { dirname, join } from "node:path";
import { messageOf } from "../errors/inspect.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { makeDirectoryDurably, writeFileDurably } from "../files/durable.ts";
import { readTextIfPresent } from "../files/read.ts";
import { Flags, type Values } from "./flags.ts";
import { defaultDataDirectory, type HostFacts } from "./node-config.ts";
import { readPath } from "./values.ts";

/** Turns `--with-node-id` into a `--node-name` that ends in this host's ID, which is made on first use. */
export async function withNodeId(values: Values, readHost: () => Promise<HostFacts>): Promise<Values> {
  const flags = new Flags(values);
  if (!flags.isOn("with-node-id")) return values;
  const host = await readHost();
  // Beside the node's password, so that a node whose data is wiped keeps its name.
  const folder = host.isRoot ? "/etc/proa" : (flags.one("data-dir", readPath) ?? defaultDataDirectory(host));
  const id = await ensureId(join(folder, "node/id"));
  return { ...values, "node-name": [`${(flags.texts("node-name").at(-1) ?? host.hostname).trim()}-${id}`] };
}

async function ensureId(path: string): Promise<string> {
  try {
    const stored = (await readTextIfPresent(path))?.trim();
    if (stored) return stored;
    const id = randomBytes(4).toString("hex");
    await makeDirectoryDurably(dirname(dirname(path)), { mode: 0o755 });
    await makeDirectoryDurably(dirname(path), { mode: 0o700 });
    await writeFileDurably(path, `${id}\n`, { mode: 0o600 });
    return id;
  } catch (cause) {
    throw new OperatorError(`cannot keep this host's ID in ${path}: ${messageOf(cause)}`, {
      fix: "let proa write there, or give a unique --node-name in place of --with-node-id",
      cause,
    });
  }
}
