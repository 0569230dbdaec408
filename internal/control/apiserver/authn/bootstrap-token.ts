import {
  BOOTSTRAP_SECRET_PREFIX,
  BOOTSTRAP_SECRETS,
  BOOTSTRAPPERS_GROUP,
  bootstrapTokenIn,
  isBootstrapGroup,
} from "../../../api/bootstrap-token.ts";
import { SECRETS } from "../../../api/generated/core-v1.ts";
import { authenticatedUser, type User } from "../../../api/user.ts";
import { isSameSecret } from "../../../join/token.ts";
import type { Cluster } from "../cluster.ts";

export function bootstrapUser(cluster: Cluster, { id, secret }: { id: string; secret: string }): User | undefined {
  const stored = cluster
    .cached(SECRETS)
    .get({ namespace: BOOTSTRAP_SECRETS.namespace, name: BOOTSTRAP_SECRET_PREFIX + id });
  const token = stored && !stored.metadata.deletionTimestamp ? bootstrapTokenIn(stored) : undefined;
  if (token === undefined || !isSameSecret(token.secret, secret) || cluster.clock.nowMs() > token.expiresMs)
    return undefined;
  if (!token.usages.includes("authentication") || !token.groups.every(isBootstrapGroup)) return undefined;
  return authenticatedUser(`system:bootstrap:${id}`, ...[...new Set([BOOTSTRAPPERS_GROUP, ...token.groups])].sort());
}
