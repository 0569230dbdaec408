import { SECRETS, SERVICE_ACCOUNTS, type Secret } from "../../../api/generated/core-v1.ts";
import { type JsonObject, own } from "../../../api/json.ts";
import { INVALID_SINCE_LABEL, LAST_USED_LABEL } from "../../../api/legacy-token.ts";
import { keyText } from "../../../api/object.ts";
import { formatTime } from "../../../api/time.ts";
import { serviceAccountUser, type User } from "../../../api/user.ts";
import type { Cluster } from "../cluster.ts";

/** A token from a Secret never expires. It holds while that Secret holds it and the account lives. */
export function legacyUser(cluster: Cluster, token: string, claims: JsonObject): User | undefined {
  const claim = (name: string): string => String(claims[`kubernetes.io/serviceaccount/${name}`] ?? "");
  const namespace = claim("namespace");
  const secret = cluster.cached(SECRETS).get({ namespace, name: claim("secret.name") });
  const account = cluster.cached(SERVICE_ACCOUNTS).get({ namespace, name: claim("service-account.name") });
  if (secret === undefined || account?.metadata.uid !== claim("service-account.uid")) return undefined;
  if (secret.metadata.deletionTimestamp || account.metadata.deletionTimestamp) return undefined;
  if (own(secret.data, "token") !== Buffer.from(token).toString("base64")) return undefined;
  const user = serviceAccountUser(namespace, account.metadata.name);
  if (claims.sub !== user.username) return undefined;
  recordUse(cluster, secret);
  if (own(secret.metadata.labels, INVALID_SINCE_LABEL)) return undefined;
  return { ...user, uid: account.metadata.uid };
}

const secretsBeingLabelled = (): Set<string> => new Set();

// The date tells an administrator which tokens can go. The request does not wait for it.
function recordUse(cluster: Cluster, { metadata }: Secret): void {
  const today = formatTime(cluster.clock.nowMs()).slice(0, 10);
  const pending = cluster.shared(secretsBeingLabelled);
  if ((own(metadata.labels, LAST_USED_LABEL) ?? "") >= today || pending.has(metadata.uid)) return;
  pending.add(metadata.uid);
  const body = { metadata: { uid: metadata.uid, labels: { [LAST_USED_LABEL]: today } } };
  cluster.client
    .patch(SECRETS, metadata, { type: "merge", body })
    .catch((error: unknown) => cluster.log.warn("cannot record a token's use", { secret: keyText(metadata), error }))
    .finally(() => pending.delete(metadata.uid));
}
