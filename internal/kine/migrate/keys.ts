import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  type EncryptionRule,
  parseEncryptionConfiguration,
  readEncryptionConfiguration,
  renderEncryptionConfiguration,
} from "../../encryption/configuration.ts";
import { Encryption } from "../../encryption/encryption.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { type ClusterKeys, ENCRYPTION_FILE, KEY_FILES, readClusterKeys } from "../snapshot/cluster-keys.ts";
import type { Resealing } from "./reseal.ts";
import type { Source } from "./source.ts";

export interface KeysPlan extends Resealing {
  /** All that the target's directory is to have. */
  keys: ClusterKeys;
  /** The names of those that it does not have yet. */
  added: string[];
}

export interface KeysOptions {
  source: Pick<Source, "keys" | "directory">;
  /** The source's EncryptionConfiguration, if it is not among its keys. */
  encryptionFile: string | undefined;
  /** `server/` of the target's data directory. */
  directory: string;
}

/** The target gets the source's keys where it has none. Its own encryption stays, and values are moved under it. */
export async function planKeys({ source, encryptionFile, directory }: KeysOptions): Promise<KeysPlan> {
  const present = await readClusterKeys(directory);
  const differs = (name: string): boolean =>
    name in present && name in source.keys && present[name] !== source.keys[name];
  const conflict = KEY_FILES.find((name) => name.startsWith("tls/") && differs(name));
  if (conflict !== undefined) {
    throw new OperatorError(`${join(directory, conflict)} is another cluster's`, {
      fix: `move ${directory} aside, or choose another data directory`,
    });
  }
  const ownFile = join(directory, ENCRYPTION_FILE);
  const own = existsSync(ownFile) ? await readEncryptionConfiguration(ownFile, "--data-dir") : undefined;
  const theirs = await readSourceRules(source, encryptionFile);
  const rendered = theirs && { [ENCRYPTION_FILE]: renderEncryptionConfiguration(theirs) };
  const keys = { ...source.keys, ...rendered, ...present };
  const [sourceRules, targetRules] = [theirs ?? own, own ?? theirs];
  return {
    keys,
    added: KEY_FILES.filter((name) => name in keys && !(name in present)),
    source: sourceRules && new Encryption(sourceRules),
    target: targetRules && new Encryption(targetRules),
  };
}

async function readSourceRules(
  { keys, directory }: KeysOptions["source"],
  file: string | undefined,
): Promise<EncryptionRule[] | undefined> {
  if (file !== undefined) return await readEncryptionConfiguration(file, "--from-encryption-config");
  const text = keys[ENCRYPTION_FILE];
  if (text === undefined) return undefined;
  if (directory !== undefined) return await readEncryptionConfiguration(join(directory, ENCRYPTION_FILE), "--from");
  // It is from a snapshot, where a server's own file is JSON unless the operator replaced it.
  try {
    return parseEncryptionConfiguration(text);
  } catch (cause) {
    throw new OperatorError(`the snapshot's ${ENCRYPTION_FILE} is not as proa writes it`, {
      fix: "name that file with --from-encryption-config, or restore the snapshot instead",
      cause,
    });
  }
}
