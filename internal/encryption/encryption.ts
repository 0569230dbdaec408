import { type CipherGCMTypes, createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { groupResourceOf } from "../api/object.ts";
import { resourceAtKey } from "../api/storage-keys.ts";
import { OperatorError } from "../errors/operator-error.ts";
import type { EncryptionKey, EncryptionRule, Provider } from "./configuration.ts";

const MARK = Buffer.from("k8s:enc:");
const IV_BYTES = { aescbc: 16, aesgcm: 12 };
const TAG_BYTES = 16;

export interface Opened {
  value: Uint8Array;
  /** Whether it would be written otherwise now: with another key, or with none. */
  isStale: boolean;
}

/** A stored value that none of the keys opens. */
export class UnreadableError extends OperatorError {}

export function isSealed(stored: Uint8Array): boolean {
  return startsWith(stored, MARK);
}

/** Encrypts the store's values in upstream's envelope: `k8s:enc:CIPHER:v1:KEY-NAME:`, the IV, and the ciphertext. */
export class Encryption {
  readonly #rules: readonly EncryptionRule[];
  readonly #allKeys: EncryptionKey[];
  #outsideRegistry: readonly Provider[] = [];

  /** For the values that are no resource. */
  static withOneKey(key: EncryptionKey): Encryption {
    const encryption = new Encryption([]);
    encryption.#outsideRegistry = [key];
    return encryption;
  }

  /** The keys of `former` only read. */
  constructor(rules: readonly EncryptionRule[], former: readonly EncryptionRule[] = []) {
    this.#rules = rules;
    this.#allKeys = [...rules, ...former].flatMap(({ providers }) => providers.filter(isKey));
  }

  seal(storeKey: string, value: Uint8Array): Uint8Array {
    const [key] = this.#providersAt(storeKey);
    if (key === undefined || !isKey(key)) return value;
    const iv = randomBytes(IV_BYTES[key.type]);
    const cipher = createCipheriv(algorithmOf(key), key.secret, iv);
    if (key.type === "aesgcm") cipher.setAAD(Buffer.from(storeKey, "latin1"));
    const parts = [prefixOf(key), iv, cipher.update(value), cipher.final()];
    return Buffer.concat(key.type === "aesgcm" ? [...parts, cipher.getAuthTag()] : parts);
  }

  /** Plaintext always opens, so that turning encryption on loses nothing. */
  open(storeKey: string, stored: Uint8Array): Opened {
    const providers = this.#providersAt(storeKey);
    const [writer] = providers;
    if (!isSealed(stored)) return { value: stored, isStale: writer !== undefined && isKey(writer) };
    // Two rules may use one name for different keys, so the key's own rule goes first.
    const named = [...providers.filter(isKey), ...this.#allKeys].filter((key) => startsWith(stored, prefixOf(key)));
    for (const key of named) {
      const value = decrypt(key, storeKey, stored.subarray(prefixOf(key).length));
      if (value !== undefined) return { value, isStale: key !== writer };
    }
    const [, , cipher, , name] = Buffer.from(stored.subarray(0, 256)).toString().split(":");
    const why = named.length === 0 ? "which is not configured" : "and the configured key of that name does not open it";
    throw new UnreadableError(`${storeKey} is encrypted with the ${cipher} key ${JSON.stringify(name)}, ${why}`, {
      fix: "put that key back into the EncryptionConfiguration, from a backup if need be; nothing has been changed",
    });
  }

  #providersAt(storeKey: string): readonly Provider[] {
    const resource = resourceAtKey(storeKey);
    if (resource === undefined) return this.#outsideRegistry;
    const names = [groupResourceOf(resource), `${resource.plural}.${resource.group}`, `*.${resource.group}`, "*.*"];
    return this.#rules.find(({ resources }) => resources.some((name) => names.includes(name)))?.providers ?? [];
  }
}

export function isKey(provider: Provider): provider is EncryptionKey {
  return provider.type !== "identity";
}

function decrypt(key: EncryptionKey, storeKey: string, sealed: Uint8Array): Buffer | undefined {
  const [iv, rest] = [sealed.subarray(0, IV_BYTES[key.type]), sealed.subarray(IV_BYTES[key.type])];
  try {
    const isGcm = key.type === "aesgcm";
    const decipher = createDecipheriv(algorithmOf(key), key.secret, iv, isGcm ? { authTagLength: TAG_BYTES } : {});
    if (isGcm) decipher.setAAD(Buffer.from(storeKey, "latin1")).setAuthTag(rest.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(isGcm ? rest.subarray(0, -TAG_BYTES) : rest), decipher.final()]);
  } catch {
    return undefined;
  }
}

// Typed as GCM, whose ciphers have all of CBC's methods.
function algorithmOf({ type, secret }: EncryptionKey): CipherGCMTypes {
  return `aes-${secret.length * 8}-${type.slice("aes".length)}` as CipherGCMTypes;
}

function prefixOf({ type, name }: EncryptionKey): Buffer {
  return Buffer.from(`${MARK}${type}:v1:${name}:`);
}

function startsWith(bytes: Uint8Array, prefix: Buffer): boolean {
  return prefix.equals(bytes.subarray(0, prefix.length));
}
