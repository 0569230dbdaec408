import { forbiddenError } from "../../../api/status.ts";
import type { User } from "../../../api/user.ts";
import type { Cluster } from "../cluster.ts";
import type { Access } from "./authorizer.ts";

/** Throws a 403 unless the user may do this. Clients and people know its wording well. */
export async function requireAccess(cluster: Pick<Cluster, "authorize">, user: User, access: Access): Promise<void> {
  const { verdict, reason } = await cluster.authorize(user, access);
  if (verdict === "allow") return;
  const why = `User ${JSON.stringify(user.username)} cannot ${access.verb} ${describe(access)}${reason ? `: ${reason}` : ""}`;
  throw "path" in access
    ? forbiddenError({ group: "", plural: "" }, "", why)
    : forbiddenError(access, access.name, why);
}

function describe(access: Access): string {
  if ("path" in access) return `path ${JSON.stringify(access.path)}`;
  const { group, plural, subresource, namespace } = access;
  const where = namespace === "" ? "at the cluster scope" : `in the namespace ${JSON.stringify(namespace)}`;
  return `resource ${JSON.stringify(subresource ? `${plural}/${subresource}` : plural)} in API group ${JSON.stringify(group)} ${where}`;
}
