import { DNS_SERVICE, DNS_SETTINGS, NODE_NETWORKS_GROUP } from "../../../api/built-ins.ts";
import { type PolicyRule, ROLES } from "../../../api/generated/rbac-v1.ts";
import { LOCAL_PATH_ROLE } from "../../local-path/role.ts";
import { GATEWAY_GROUP } from "../../routing/names.ts";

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
  LOCAL_PATH_ROLE,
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
  partRole("join", undefined, rule("get list watch", "", "nodes")),
  partRole("join", "kube-system", rule("get create delete", "", "secrets")),
  partRole("runtimes", undefined, rule("list watch", "", "nodes"), rule("create", "node.k8s.io", "runtimeclasses")),
  partRole("etcd-snapshot", undefined, EVENTS),
  partRole("etcd-snapshot", "kube-system", rule("get", "", "configmaps secrets")),
  partRole("dns", undefined, rule("list watch", "", "nodes")),
  partRole("dns", DNS_SERVICE.namespace, rule("create", "", "endpoints"), {
    ...rule("list watch update patch delete", "", "endpoints services"),
    resourceNames: [DNS_SERVICE.name],
  }),
  partRole(
    "ingress-controller",
    undefined,
    rule("get list watch", "", "configmaps namespaces nodes secrets services"),
    rule("list watch", "", "endpoints"),
    rule("list watch", ROLES.group, "rolebindings"),
    rule("get list watch", "apiextensions.k8s.io", "customresourcedefinitions"),
    rule("get list watch", "networking.k8s.io", "ingressclasses ingresses"),
    rule("create delete", "networking.k8s.io", "ingressclasses"),
    rule("patch", "networking.k8s.io", "ingresses/status"),
    rule("list watch", GATEWAY_GROUP, "*"),
    rule("create", GATEWAY_GROUP, "gatewayclasses"),
    rule("patch", GATEWAY_GROUP, "*/status"),
    EVENTS,
  ),
];

/** For the server's part that acts as `system:NAME`. */
function partRole(name: string, namespace: string | undefined, ...rules: PolicyRule[]): OwnRole {
  const subject = { kind: "User", apiGroup: ROLES.group, name: `system:${name}` } as const;
  return { metadata: { name: `proa:${name}`, ...(namespace && { namespace }) }, subject, rules };
}

function rule(verbs: string, group: string, resources: string): PolicyRule {
  return { verbs: verbs.split(" "), apiGroups: [group], resources: resources.split(" ") };
}
