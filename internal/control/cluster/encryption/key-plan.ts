import { randomBytes } from "node:crypto";
import type { Cipher, EncryptionKey, EncryptionRule, Provider } from "../../../encryption/configuration.ts";
import { isKey } from "../../../encryption/encryption.ts";

/** How the cluster's own EncryptionConfiguration changes. Each returns the same rules if there is nothing to do. */

type Rules = readonly EncryptionRule[];

const IDENTITY: Provider = { type: "identity" };

export function newKey(type: Cipher): EncryptionKey {
  return { type, name: `key-${randomBytes(4).toString("hex")}`, secret: randomBytes(32) };
}

export function writerOf(rules: Rules): Provider {
  return rules[0]?.providers[0] ?? IDENTITY;
}

/** What `--secrets-encryption` and its provider ask for. */
export function planWanted(rules: Rules, { isOn, cipher }: { isOn: boolean; cipher: Cipher | undefined }): Rules {
  const { type } = writerOf(rules);
  if (!isOn) return type === "identity" ? rules : withWriter(rules, IDENTITY);
  return type === "identity" || type !== (cipher ?? type) ? withWriter(rules, newKey(cipher ?? "aescbc")) : rules;
}

/** All the earlier keys go on reading. */
export function withWriter(rules: Rules, writer: Provider): Rules {
  const all = rules.length > 0 ? rules : [{ resources: ["secrets"], providers: [] }];
  return all.map((rule) => ({ ...rule, providers: closed([writer, ...rule.providers.filter(isKey)]) }));
}

/** For when nothing is stored under them any more. */
export function withoutOldKeys(rules: Rules): Rules {
  if (!rules.some(({ providers }) => providers.slice(1).some(isKey))) return rules;
  return rules.map((rule) => ({ ...rule, providers: closed(rule.providers.slice(0, 1)) }));
}

/** Adds the keys of `others` that are missing, for reading. */
export function withKeysOf(rules: Rules, others: Rules): Rules {
  const keysIn = (all: Rules) => all.flatMap(({ providers }) => providers.filter(isKey));
  const missing = keysIn(others).filter(({ secret }) => !keysIn(rules).some((key) => key.secret.equals(secret)));
  if (missing.length === 0) return rules;
  return rules.length === 0 ? others : rules.map((rule) => ({ ...rule, providers: [...rule.providers, ...missing] }));
}

// With it, upstream can read a store whose plaintext is yet to be rewritten.
function closed(providers: Provider[]): Provider[] {
  return providers.every(isKey) ? [...providers, IDENTITY] : providers;
}
