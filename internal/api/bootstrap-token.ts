import type { Secret } from "./generated/core-v1.ts";
import { own } from "./json.ts";
import { parseRfc3339 } from "./time.ts";

export const BOOTSTRAP_TOKEN_TYPE = "bootstrap.kubernetes.io/token";
export const BOOTSTRAP_SECRET_PREFIX = "bootstrap-token-";
export const BOOTSTRAPPERS_GROUP = "system:bootstrappers";
/** A token in this group lets an agent join. */
export const JOINING_GROUP = "system:bootstrappers:proa:default-node-token";
export const BOOTSTRAP_USAGES = ["authentication", "signing"];
export const BOOTSTRAP_SECRETS = { namespace: "kube-system", fieldSelector: `type=${BOOTSTRAP_TOKEN_TYPE}` };

export interface BootstrapToken {
  id: string;
  secret: string;
  description: string;
  /** Infinity for never. One that cannot be read has long passed. */
  expiresMs: number;
  usages: string[];
  groups: string[];
}

/** Reads `ID.SECRET`. */
export function splitBootstrapToken(text: string): { id: string; secret: string } | undefined {
  const [, id, secret] = /^([a-z0-9]{6})\.([a-z0-9]{16})$/.exec(text) ?? [];
  return id === undefined || secret === undefined ? undefined : { id, secret };
}

export function isBootstrapGroup(group: string): boolean {
  return /^system:bootstrappers:[a-z0-9:-]{0,255}[a-z0-9]$/.test(group);
}

/** Undefined unless the Secret is a token's, under that token's name. */
export function bootstrapTokenIn(stored: Secret): BootstrapToken | undefined {
  const [id, secret] = [textIn(stored, "token-id"), textIn(stored, "token-secret")];
  if (stored.type !== BOOTSTRAP_TOKEN_TYPE || stored.metadata.name !== BOOTSTRAP_SECRET_PREFIX + id || !secret)
    return undefined;
  const groups = textIn(stored, "auth-extra-groups");
  return {
    id,
    secret,
    description: textIn(stored, "description"),
    expiresMs: expiryOf(stored),
    usages: BOOTSTRAP_USAGES.filter((usage) => textIn(stored, `usage-bootstrap-${usage}`) === "true"),
    groups: groups === "" ? [] : groups.split(","),
  };
}

export function expiryOf(stored: Secret): number {
  const text = textIn(stored, "expiration");
  return text === "" ? Number.POSITIVE_INFINITY : (parseRfc3339(text)?.epochSeconds ?? 0) * 1000;
}

function textIn({ data }: Secret, key: string): string {
  return Buffer.from(own(data, key) ?? "", "base64").toString();
}
