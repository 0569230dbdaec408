import { DNS_SETTINGS, NODE_NETWORKS_GROUP } from "../../../api/built-ins.ts";
import { type PolicyRule, ROLES } from "../../../api/generated/rbac-v1.ts";

/** The rights of the parts that upstream does not have. Each role has a binding of its own name. */
export interface OwnRole {
  metadata: { name: string; namespace?: string };
  subject: { kind: "User" | "Group"; apiGroup: string; name: string };
  rules: PolicyRule[];
}

const NETWORKS = { kind: "Group", apiGroup: ROLES.group, name: NODE_NETWORKS_GROUP } as const;
const CLOUD = { kind: "User", apiGroup: ROLES.group, name: "system:cloud-controller-manager" } as const;
const EVENTS = rule("create patch", "", "events");

export const OWN_ROLES: OwnRole[] = [
  {
    metadata: { name: "proa:node-network" },
    subject: NETWORKS,
    rules: [
      rule("list watch", "", "namespaces nodes pods services"),
      rule("list watch", "discovery.k8s.io", "endpointslices"),
      rule("list watch", "networking.k8s.io", "networkpolicies servicecidrs"),
      EVENTS,
    ],
  },
  {
    metadata: { name: "proa:node-network", namespace: DNS_SETTINGS.namespace },
    subject: NETWORKS,
    rules: [{ ...rule("list watch", "", "configmaps"), resourceNames: [DNS_SETTINGS.name] }],
  },
  {
    metadata: { name: "proa:cloud-controller-manager" },
    subject: CLOUD,
    rules: [
      rule("list watch", "", "nodes pods services"),
      rule("patch", "", "nodes nodes/status services/status"),
      rule("list watch", "discovery.k8s.io", "endpointslices"),
      rule("create", "authentication.k8s.io", "tokenreviews"),
      rule("create", "authorization.k8s.io", "subjectaccessreviews"),
      EVENTS,
    ],
  },
  {
    metadata: { name: "proa:cloud-controller-manager", namespace: "kube-system" },
    subject: CLOUD,
    rules: [
      rule("create", "coordination.k8s.io", "leases"),
      { ...rule("get update", "coordination.k8s.io", "leases"), resourceNames: ["cloud-controller-manager"] },
    ],
  },
];

function rule(verbs: string, group: string, resources: string): PolicyRule {
  return { verbs: verbs.split(" "), apiGroups: [group], resources: resources.split(" ") };
}
