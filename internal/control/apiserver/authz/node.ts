import { NODE_LEASE_NAMESPACE } from "../../../api/node-lease.ts";
import { nodeNameOf, type User } from "../../../api/user.ts";
import type { Cluster } from "../cluster.ts";
import type { Access, Decision, ResourceAccess } from "./authorizer.ts";
import { isRelated } from "./node-relations.ts";

const ALLOWED: Decision = { verdict: "allow" };
const NO_OPINION: Decision = { verdict: "none" };

/** Lets a kubelet read what its own pods need. What it may write is narrowed further by NodeRestriction. */
export function authorizeNode(cluster: Cluster, user: User, access: Access): Decision {
  const node = nodeNameOf(user);
  if (!node || "path" in access) return NO_OPINION;
  const { group, plural, subresource, verb } = access;
  // Joined by spaces, since a review may put a dot or a slash in any part.
  const condition = RIGHTS.get(`${group} ${plural} ${subresource} ${verb}`);
  if (condition === undefined) return NO_OPINION;
  const reason = condition(node, access, cluster);
  return reason === undefined ? ALLOWED : { verdict: "none", reason };
}

/** Says why not, or nothing if the node may go ahead. */
type Condition = (node: string, access: ResourceAccess, cluster: Cluster) => string | undefined;

const always: Condition = () => undefined;

const related: Condition = (node, access, cluster) => {
  if (access.name === "") return "a node must name the object that it wants";
  return isRelated(cluster, node, access) ? undefined : `no relationship found between node '${node}' and this object`;
};

const ownName: Condition = (node, { name }) =>
  name === node ? undefined : `node '${node}' may only reach the object that has its own name`;

const selectsNode: Condition = (node, { fieldSelector = [] }) =>
  fieldSelector.some(({ field, equals, value }) => field === "spec.nodeName" && equals && value === node)
    ? undefined
    : `node '${node}' must select its own with the field selector spec.nodeName`;

const ownPods: Condition = (node, access, cluster) => {
  const unselected = selectsNode(node, access, cluster);
  return unselected === undefined || access.name === "" ? unselected : related(node, access, cluster);
};

const inLeaseNamespace: Condition = (_, { namespace }) =>
  namespace === NODE_LEASE_NAMESPACE ? undefined : `a node's lease is in the namespace ${NODE_LEASE_NAMESPACE}`;

const ownLease: Condition = (...question) => inLeaseNamespace(...question) ?? ownName(...question);

const TABLE: [group: string, resource: string, verbs: string, Condition][] = [
  ["", "configmaps", "get list watch", related],
  ["", "endpoints", "get", always],
  ["", "events", "create update patch", always],
  ["", "nodes", "create update patch", always],
  ["", "nodes", "get list watch", ownName],
  ["", "nodes/status", "update patch", always],
  ["", "persistentvolumeclaims", "get", related],
  ["", "persistentvolumeclaims/status", "update patch", related],
  ["", "persistentvolumes", "get", related],
  ["", "pods", "create delete", always],
  ["", "pods", "get", related],
  ["", "pods", "list watch", ownPods],
  ["", "pods/eviction", "create", always],
  ["", "pods/status", "update patch", always],
  ["", "secrets", "get list watch", related],
  ["", "serviceaccounts", "get", related],
  ["", "serviceaccounts/token", "create", related],
  ["", "services", "get list watch", always],
  ["authentication.k8s.io", "tokenreviews", "create", always],
  ["authorization.k8s.io", "localsubjectaccessreviews", "create", always],
  ["authorization.k8s.io", "subjectaccessreviews", "create", always],
  ["certificates.k8s.io", "certificatesigningrequests", "create get list watch", always],
  ["coordination.k8s.io", "leases", "create", inLeaseNamespace],
  ["coordination.k8s.io", "leases", "get update patch delete", ownLease],
  ["node.k8s.io", "runtimeclasses", "get list watch", always],
  ["resource.k8s.io", "resourceclaims", "get", related],
  ["resource.k8s.io", "resourceslices", "create", always],
  ["resource.k8s.io", "resourceslices", "get update patch delete", related],
  ["resource.k8s.io", "resourceslices", "list watch deletecollection", selectsNode],
  ["storage.k8s.io", "csidrivers", "get list watch", always],
  ["storage.k8s.io", "csinodes", "create", always],
  ["storage.k8s.io", "csinodes", "get update patch delete", ownName],
  ["storage.k8s.io", "volumeattachments", "get", related],
];

const RIGHTS = new Map(
  TABLE.flatMap(([group, resource, verbs, condition]) => {
    const [plural, subresource = ""] = resource.split("/");
    return verbs.split(" ").map((verb) => [`${group} ${plural} ${subresource} ${verb}`, condition] as const);
  }),
);
