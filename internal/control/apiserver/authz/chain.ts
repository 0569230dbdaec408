import { MASTERS_GROUP } from "../../../api/user.ts";
import type { Cluster } from "../cluster.ts";
import type { Authorizer, Decision } from "./authorizer.ts";
import { authorizeNode } from "./node.ts";
import { rbacOf } from "./rbac.ts";

const ALLOWED: Decision = { verdict: "allow" };

/** Asks in turn: membership of `system:masters`, the Node authorizer, RBAC. It never waits. */
export function createAuthorizer(cluster: Cluster): Authorizer {
  return (user, access) => {
    if (user.groups.includes(MASTERS_GROUP)) return ALLOWED;
    const byNode = authorizeNode(cluster, user, access);
    if (byNode.verdict !== "none") return byNode;
    const byRbac = cluster.shared(rbacOf).authorize(user, access);
    if (byRbac.verdict !== "none" || byNode.reason === undefined) return byRbac;
    return { verdict: "none", reason: [byNode.reason, byRbac.reason].filter(Boolean).join("\n") };
  };
}
