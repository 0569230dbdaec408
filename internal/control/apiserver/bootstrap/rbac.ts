import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  type ClusterRole,
  type ClusterRoleBinding,
  ROLE_BINDINGS,
  ROLES,
} from "../../../api/generated/rbac-v1.ts";
import { own, semanticEqual } from "../../../api/json.ts";
import { hasLabels } from "../../../api/labels.ts";
import type { KubeObject, Resource } from "../../../api/object.ts";
import { uncoveredRules } from "../authz/rules.ts";
import { type DefaultSet, parseObjects, unstored } from "./default-set.ts";
import generated from "./generated/objects.json" with { type: "json" };
import { OWN_ROLES } from "./own-roles.ts";

const AUTOUPDATE = "rbac.authorization.kubernetes.io/autoupdate";
const MARKS = { labels: { "kubernetes.io/bootstrapping": "rbac-defaults" }, annotations: { [AUTOUPDATE]: "true" } };

/** The default roles and bindings. A repair only adds, and the annotation `autoupdate: "false"` turns it off. */
export function rbacDefaults(): DefaultSet[] {
  const apiGroup = ROLES.group;
  // The server calls kubelets as this user, for logs and exec.
  const kubeletAccess = unstored<ClusterRoleBinding>({
    metadata: { name: "proa:apiserver-kubelet-api-admin", ...MARKS },
    subjects: [{ kind: "User", apiGroup, name: "system:apiserver" }],
    roleRef: { apiGroup, kind: "ClusterRole", name: "system:kubelet-api-admin" },
  });
  const [wide, local] = [ownRoles("ClusterRole"), ownRoles("Role")];
  return [
    roles(CLUSTER_ROLES, [...parseObjects<ClusterRole>(generated.clusterroles, MARKS), ...wide.roles]),
    roles(ROLES, [...parseObjects<ClusterRole>(generated.roles, MARKS), ...local.roles]),
    bindings(CLUSTER_ROLE_BINDINGS, [
      ...parseObjects<ClusterRoleBinding>(generated.clusterrolebindings, MARKS),
      kubeletAccess,
      ...wide.bindings,
    ]),
    bindings(ROLE_BINDINGS, [...parseObjects<ClusterRoleBinding>(generated.rolebindings, MARKS), ...local.bindings]),
  ];
}

function ownRoles(kind: "ClusterRole" | "Role"): { roles: ClusterRole[]; bindings: ClusterRoleBinding[] } {
  const all = OWN_ROLES.filter(({ metadata }) => (metadata.namespace === undefined) === (kind === "ClusterRole"));
  return {
    roles: all.map(({ metadata, rules }) => unstored<ClusterRole>({ metadata: { ...metadata, ...MARKS }, rules })),
    bindings: all.map(({ metadata, subject }) => {
      const roleRef = { apiGroup: ROLES.group, kind, name: metadata.name };
      return unstored<ClusterRoleBinding>({ metadata: { ...metadata, ...MARKS }, subjects: [subject], roleRef });
    }),
  };
}

function roles(resource: Resource<ClusterRole>, objects: ClusterRole[]): DefaultSet<ClusterRole> {
  return { resource, objects, repair: repairRole };
}

function bindings(
  resource: Resource<ClusterRoleBinding>,
  objects: ClusterRoleBinding[],
): DefaultSet<ClusterRoleBinding> {
  return {
    resource,
    objects,
    repair: (existing, wanted) => repaired(existing, wanted, { subjects: union(existing.subjects, wanted.subjects) }),
    isBeyondRepair: (existing, wanted) => !isProtected(existing) && !semanticEqual(existing.roleRef, wanted.roleRef),
  };
}

function repairRole(existing: ClusterRole, wanted: ClusterRole): ClusterRole | undefined {
  const held = existing.rules ?? [];
  const missing = semanticEqual(held, wanted.rules) ? [] : uncoveredRules(held, wanted.rules ?? []);
  const aggregationRule = wanted.aggregationRule && {
    clusterRoleSelectors: union(
      existing.aggregationRule?.clusterRoleSelectors,
      wanted.aggregationRule.clusterRoleSelectors,
    ),
  };
  return repaired(existing, wanted, { rules: [...held, ...missing], aggregationRule });
}

function repaired<T extends KubeObject>(existing: T, wanted: T, parts: Partial<T>): T | undefined {
  if (isProtected(existing)) return undefined;
  const { metadata } = existing;
  const labels = { ...wanted.metadata.labels, ...metadata.labels };
  const annotations = { ...wanted.metadata.annotations, ...metadata.annotations };
  const isWhole =
    hasLabels(labels, metadata.labels) &&
    hasLabels(annotations, metadata.annotations) &&
    Object.entries(parts).every(([field, value]) => semanticEqual(value, existing[field as keyof T]));
  return isWhole ? undefined : { ...existing, ...parts, metadata: { ...metadata, labels, annotations } };
}

function isProtected({ metadata }: KubeObject): boolean {
  return own(metadata.annotations, AUTOUPDATE) === "false";
}

function union<T>(existing: T[] = [], wanted: T[] = []): T[] {
  return [...existing, ...wanted.filter((item) => !existing.some((other) => semanticEqual(item, other)))];
}
