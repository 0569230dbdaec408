import { forbiddenError, internalError } from "../../../api/status.ts";
import type { User } from "../../../api/user.ts";
import type { AuditRecord } from "../audit/record.ts";
import type { Cluster } from "../cluster.ts";
import type { Access } from "./authorizer.ts";

/** Throws a 403 unless the user may do this. Clients and people know its wording well. */
export async function requireAccess(
  cluster: Pick<Cluster, "authorize">,
  user: User,
  access: Access,
  audit?: AuditRecord,
): Promise<void> {
  const { verdict, reason, error } = await cluster.authorize(user, access);
  const hasFailed = verdict !== "allow" && error !== undefined;
  if (!hasFailed) audit?.annotate("authorization.k8s.io/decision", verdict === "allow" ? "allow" : "forbid");
  audit?.annotate("authorization.k8s.io/reason", hasFailed ? "internal error" : (reason ?? ""));
  if (verdict === "allow") return;
  if (hasFailed) throw internalError("an authorizer cannot be asked: see the server's log");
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
