import { splitBootstrapToken } from "../../../api/bootstrap-token.ts";
import type { User } from "../../../api/user.ts";
import type { Cluster } from "../cluster.ts";
import { bootstrapUser } from "./bootstrap-token.ts";
import { authenticateAccountToken } from "./service-account-token.ts";

/** Who a token stands for, and which of the audiences it is for. These default to the server's own. */
export async function authenticateToken(
  cluster: Cluster,
  token: string,
  audiences: readonly string[] = [],
): Promise<{ user: User; audiences: string[] } | undefined> {
  const bootstrap = splitBootstrapToken(token);
  if (bootstrap === undefined) return await authenticateAccountToken(cluster, token, audiences);
  const own = cluster.settings.serviceAccountIssuer;
  const user = audiences.length === 0 || audiences.includes(own) ? bootstrapUser(cluster, bootstrap) : undefined;
  return user && { user, audiences: [own] };
}
