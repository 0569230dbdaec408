import {
  CLUSTER_ROLES,
  type ClusterRole,
  type ClusterRoleBinding,
  type PolicyRule,
  ROLES,
} from "../../../api/generated/rbac-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import type { KubeObject, Resource } from "../../../api/object.ts";
import { badRequestError, forbiddenError, notFoundError, StatusError } from "../../../api/status.ts";
import { mayAlso } from "../../apiserver/authz/access.ts";
import { rbacOf } from "../../apiserver/authz/rbac.ts";
import { uncoveredRules } from "../../apiserver/authz/rules.ts";
import type { RequestContext } from "../../apiserver/cluster.ts";

const MAX_RULES_SHOWN = 20;
const EVERYTHING: PolicyRule[] = [
  { verbs: ["*"], apiGroups: ["*"], resources: ["*"] },
  { verbs: ["*"], nonResourceURLs: ["*"] },
];

export interface Write<T> {
  resource: Resource<unknown>;
  object: T;
  old?: T;
}

/** No one may write a role with rights that they lack, unless they may `escalate` it. */
export async function refuseEscalatingRole(write: Write<ClusterRole>, context: RequestContext): Promise<void> {
  const { resource, object, old } = write;
  const question = { ...resource, verb: "escalate", namespace: object.metadata.namespace, name: context.name };
  if ((await mayAlso(context.cluster, context.user, question)) || changesOnlyOwnership(write)) return;
  // A selector can gather any role's rules.
  const aggregates = [object, old].some((role) => role?.aggregationRule?.clusterRoleSelectors?.length);
  requireHeld(write, [...(object.rules ?? []), ...(aggregates ? EVERYTHING : [])], context);
}

/** No one may bind a role with rights that they lack, unless they may `bind` it. */
export async function refuseEscalatingBinding(
  write: Write<ClusterRoleBinding>,
  context: RequestContext,
): Promise<void> {
  const { cluster, user } = context;
  const { roleRef, metadata } = write.object;
  const { namespace = "" } = metadata;
  const roles = roleRef.kind === "Role" ? ROLES : CLUSTER_ROLES;
  const question = { verb: "bind", group: roleRef.apiGroup, plural: roles.plural, namespace, name: roleRef.name };
  if ((await mayAlso(cluster, user, question)) || changesOnlyOwnership(write)) return;
  if (roleRef.kind === "Role" && namespace === "") throw badRequestError("a ClusterRoleBinding cannot grant a Role");
  const rules = cluster.shared(rbacOf).rulesOfRole(roleRef, namespace);
  if (rules === undefined) {
    // Upstream's details give the binding's resource with the role's name.
    const { details } = notFoundError(write.resource, roleRef.name);
    throw new StatusError(404, "NotFound", notFoundError(roles, roleRef.name).message, details);
  }
  requireHeld(write, rules, context);
}

function requireHeld(write: Write<KubeObject>, wanted: readonly PolicyRule[], { cluster, user }: RequestContext): void {
  const { name, namespace = "" } = write.object.metadata;
  const missing = uncoveredRules(cluster.shared(rbacOf).rulesOfUser(user, namespace).rules, wanted);
  if (missing.length === 0) return;
  const who = `user ${JSON.stringify(user.username)} (groups=${JSON.stringify(user.groups)})`;
  const lines = missing.slice(0, MAX_RULES_SHOWN).map((rule) => JSON.stringify(rule));
  const why = `${who} is attempting to grant RBAC permissions not currently held:\n${lines.join("\n")}`;
  throw forbiddenError(write.resource, name, why);
}

// The garbage collector edits owners and finalizers of roles whose rights it lacks.
function changesOnlyOwnership({ object, old }: Write<KubeObject>): boolean {
  const rest = ({ kind: _kind, apiVersion: _apiVersion, metadata, ...content }: KubeObject) => ({
    ...content,
    generateName: metadata.generateName,
    labels: metadata.labels,
    annotations: metadata.annotations,
  });
  return old !== undefined && semanticEqual(rest(object), rest(old));
}
