import { splitBootstrapToken } from "../../../api/bootstrap-token.ts";
import { asAuthenticated, type User } from "../../../api/user.ts";
import type { Cluster } from "../cluster.ts";
import { bootstrapUser } from "./bootstrap-token.ts";
import { authenticateAccountToken } from "./service-account-token.ts";

export interface Identified {
  user: User;
  /** Those of the audiences asked for that the token is good for. */
  audiences: string[];
}

/** Who a token stands for. The audiences default to the server's own. */
export async function authenticateToken(
  cluster: Cluster,
  token: string,
  asked: readonly string[] = [],
): Promise<Identified | undefined> {
  const { tokenFile, oidc, webhook } = cluster.authentication;
  const own = cluster.settings.serviceAccounts.audiences;
  const wanted = asked.length > 0 ? asked : own;
  // A token that names no audience is for this server alone.
  const audiences = wanted.filter((audience) => own.includes(audience));
  const forServer = (user: User | undefined) => (user && audiences.length > 0 ? { user, audiences } : undefined);
  const bootstrap = splitBootstrapToken(token);
  const found =
    forServer(tokenFile?.(token)) ??
    (bootstrap
      ? forServer(bootstrapUser(cluster, bootstrap))
      : await authenticateAccountToken(cluster, token, wanted)) ??
    forServer(await oidc?.(token)) ??
    (await webhook?.(token, { wanted, implied: audiences }));
  return found && { ...found, user: asAuthenticated(found.user) };
}
