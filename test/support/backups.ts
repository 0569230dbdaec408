import { createCipheriv, hash, randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { systemClock as clock } from "../../internal/clock/clock.ts";
import { prefixRange } from "../../internal/kine/keys.ts";
import { openSqliteStore } from "../../internal/kine/sqlite/open.ts";
import { silentLogger as log } from "../../internal/log/logger.ts";

export const surroundings = { clock, log, signal: new AbortController().signal };

export function openStoreOf(dataDirectory: string) {
  return openSqliteStore({ directory: join(dataDirectory, "server/db"), clock, log }, surroundings.signal);
}

export function put(store, key: string, value: string | Uint8Array, lease?: bigint) {
  return store.transact({ success: [{ kind: "put", key, value: Buffer.from(value), lease }] });
}

/** Each key's value, with its lease's time to live if it has one. */
export async function dump(store): Promise<Record<string, string>> {
  const { entries } = await store.range(prefixRange(""));
  const described = entries.map(async ({ key, value, lease }) => {
    const text = value.length > 200 ? hash("sha256", value) : Buffer.from(value).toString("latin1");
    return [key, lease === 0n ? text : `${text} for ${(await store.leaseTimeToLive(lease)).ttlSeconds}s`];
  });
  return Object.fromEntries(await Promise.all(described));
}

/** The name, content and time of everything below a folder. */
export function fingerprint(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => {
    const facts = statSync(join(folder, name));
    return `${name} ${facts.mtimeMs} ${facts.isFile() ? hash("sha256", readFileSync(join(folder, name))) : ""}`;
  });
}

/** An EncryptionConfiguration as k3s writes it, and what its key makes of a value. */
export function cbcKey(name = "aescbckey") {
  const secret = randomBytes(32);
  const providers = [{ aescbc: { keys: [{ name, secret: secret.toString("base64") }] } }, { identity: {} }];
  const resources = [{ resources: ["secrets"], providers }];
  return {
    configuration: JSON.stringify({
      kind: "EncryptionConfiguration",
      apiVersion: "apiserver.config.k8s.io/v1",
      resources,
    }),
    seal(text: string): Buffer {
      const iv = randomBytes(16);
      const cipher = createCipheriv("aes-256-cbc", secret, iv);
      return Buffer.concat([Buffer.from(`k8s:enc:aescbc:v1:${name}:`), iv, cipher.update(text), cipher.final()]);
    },
  };
}
