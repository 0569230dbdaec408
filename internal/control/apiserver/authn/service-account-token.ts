import { NODES, PODS, SECRETS, SERVICE_ACCOUNTS } from "../../../api/generated/core-v1.ts";
import { deepFreeze, type JsonObject } from "../../../api/json.ts";
import { LEGACY_ISSUER } from "../../../api/legacy-token.ts";
import type { KubeObject, Resource } from "../../../api/object.ts";
import { timeMs } from "../../../api/time.ts";
import { serviceAccountUser, type User } from "../../../api/user.ts";
import type { Cluster } from "../cluster.ts";
import { tokenKeyOf } from "./service-account-token-key.ts";
import { legacyUser } from "./service-account-token-legacy.ts";

export interface Reference {
  name: string;
  uid?: string;
}

export interface BoundClaims {
  aud: string[];
  exp: number;
  iat: number;
  iss: string;
  jti?: string;
  "kubernetes.io": {
    namespace: string;
    node?: Reference;
    pod?: Reference;
    secret?: Reference;
    serviceaccount: Reference;
    /** On a token whose life was extended: when it would have expired. */
    warnafter?: number;
  };
  nbf: number;
  sub: string;
}

/** Allows for servers whose clocks differ, and lets a pod use its token for a moment past its deletion time. */
const LEEWAY_MS = 60_000;
const MAX_VERIFIED_TOKENS = 1024;

export async function authenticateAccountToken(
  cluster: Cluster,
  token: string,
  audiences: readonly string[],
): Promise<{ user: User; audiences: string[] } | undefined> {
  const claims = await verifiedClaims(cluster, token);
  if (claims === undefined) return undefined;
  const named = claims.aud ?? cluster.settings.serviceAccounts.audiences;
  const offered: unknown[] = Array.isArray(named) ? named : [named];
  const shared = audiences.filter((audience) => offered.includes(audience));
  if (shared.length === 0) return undefined;
  const user = claims.iss === LEGACY_ISSUER ? legacyUser(cluster, token, claims) : boundUser(cluster, claims);
  return user && { user, audiences: shared };
}

const verifiedTokens = (): Map<string, JsonObject> => new Map();

// Only the signature's check is remembered. Expiry and the bound objects are looked at on every request.
async function verifiedClaims(cluster: Cluster, token: string): Promise<JsonObject | undefined> {
  const verified = cluster.shared(verifiedTokens);
  const claims = verified.get(token) ?? (await cluster.shared(tokenKeyOf).verify(token));
  if (claims === undefined) return undefined;
  verified.delete(token);
  verified.set(token, claims);
  if (verified.size > MAX_VERIFIED_TOKENS) verified.delete(verified.keys().next().value ?? "");
  return claims;
}

function boundUser(cluster: Cluster, claims: Partial<BoundClaims>): User | undefined {
  const { iss = "", exp = Infinity, nbf = 0, iat = 0, jti, "kubernetes.io": bound } = claims;
  if (!cluster.settings.serviceAccounts.issuers.includes(iss) || bound?.serviceaccount === undefined) return undefined;
  const nowMs = cluster.clock.nowMs();
  if (nowMs - LEEWAY_MS > exp * 1000 || nowMs + LEEWAY_MS < Math.max(nbf, iat) * 1000) return undefined;
  const { namespace, serviceaccount, pod, secret, node } = bound;
  const lives = <T extends KubeObject>(resource: Resource<T>, reference: Reference | undefined): boolean => {
    if (reference === undefined) return true;
    const key = { namespace: resource.namespaced ? namespace : undefined, name: reference.name };
    const { uid, deletionTimestamp } = cluster.cached(resource).get(key)?.metadata ?? {};
    return uid !== undefined && uid === reference.uid && (timeMs(deletionTimestamp) ?? Infinity) >= nowMs - LEEWAY_MS;
  };
  // A pod's token names the node for the record only, and outlives it.
  const isHeld = lives(SECRETS, secret) && (pod === undefined ? lives(NODES, node) : lives(PODS, pod));
  if (!isHeld || !lives(SERVICE_ACCOUNTS, serviceaccount)) return undefined;
  const user = usersOfClaims.get(claims) ?? userOf(bound, jti);
  usersOfClaims.set(claims, user);
  return user;
}

const usersOfClaims = new WeakMap<object, User>();

function userOf({ namespace, serviceaccount, pod, node }: BoundClaims["kubernetes.io"], jti: string | undefined): User {
  const facts = {
    "credential-id": jti && `JTI=${jti}`,
    "node-name": node?.name,
    "node-uid": node?.uid,
    "pod-name": pod?.name,
    "pod-uid": pod?.uid,
  };
  const extra: Record<string, string[]> = {};
  for (const [name, value] of Object.entries(facts)) if (value) extra[`authentication.kubernetes.io/${name}`] = [value];
  return deepFreeze({ ...serviceAccountUser(namespace, serviceaccount.name), uid: serviceaccount.uid, extra });
}
