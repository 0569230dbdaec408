import { dirname, join } from "node:path";
import { explainWriteError } from "../../errors/explain.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { makeDirectoryDurably, writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import { parseJoinToken } from "../../join/token.ts";
import { openWithPassword, sealWithPassword } from "./seal.ts";

export const ENCRYPTION_FILE = "cred/encryption-config.json";
const AUTHORITIES = ["server-ca", "client-ca", "request-header-ca", "etcd/server-ca", "etcd/peer-ca"];

/** What a cluster needs beside its store, as paths below `server/`. Each key comes before its certificate. */
export const KEY_FILES = [
  ...AUTHORITIES.flatMap((name) => [`tls/${name}.key`, `tls/${name}.crt`]),
  "tls/service.key",
  ENCRYPTION_FILE,
  "token",
  "node-token",
  "agent-token",
];

/** The text of each of `KEY_FILES` that there is. */
export type ClusterKeys = Partial<Record<string, string>>;

const CONTEXT = Buffer.from("proa cluster keys");

/** Reads them from `server/` in a data directory. */
export async function readClusterKeys(directory: string): Promise<ClusterKeys> {
  const keys: ClusterKeys = {};
  for (const name of KEY_FILES) {
    const path = join(directory, name);
    const text = await readTextIfPresent(path).catch((cause: unknown) => {
      const fix = "run proa as the user who owns it, and check that file and its disk";
      throw new OperatorError(`cannot read ${path}: ${messageOf(cause)}`, { fix, cause });
    });
    if (text !== undefined) keys[name] = text;
  }
  return keys;
}

/** Replaces these files, and leaves all others. */
export async function writeClusterKeys(directory: string, keys: ClusterKeys): Promise<void> {
  for (const name of KEY_FILES) {
    const [path, text] = [join(directory, name), keys[name]];
    if (text === undefined) continue;
    try {
      await makeDirectoryDurably(dirname(path), { mode: 0o700 });
      await writeFileDurably(path, text, { mode: name.endsWith(".crt") ? 0o644 : 0o600 });
    } catch (cause) {
      throw explainWriteError(cause, path, "--data-dir");
    }
  }
}

/** The secret part of the server's token. */
export function passwordOf(keys: ClusterKeys): string | undefined {
  const token = keys.token?.trim();
  return token ? parseJoinToken(token, "the server's token file").secret : undefined;
}

/** Takes about a third of a second, off the main thread, and so does opening. */
export function sealClusterKeys(keys: ClusterKeys, password: string): Promise<Buffer> {
  return sealWithPassword(Buffer.from(JSON.stringify(keys)), { password, context: CONTEXT });
}

/** Resolves to undefined if the password is wrong or the bytes have been changed. */
export async function openClusterKeys(sealed: Buffer, password: string): Promise<ClusterKeys | undefined> {
  const plain = await openWithPassword(sealed, { password, context: CONTEXT });
  return plain && toClusterKeys(JSON.parse(plain.toString()));
}

/** Names that this release does not know are dropped, so that none can name a file elsewhere. */
export function toClusterKeys(value: unknown): ClusterKeys {
  const files = Object.entries(value ?? {});
  return Object.fromEntries(files.filter(([name, text]) => KEY_FILES.includes(name) && typeof text === "string"));
}
