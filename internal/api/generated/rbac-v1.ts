// Written by `npm run generate`.
import type * as object from "../object.ts";
import type * as metaV1 from "./meta-v1.ts";

export const CLUSTER_ROLE_BINDINGS: object.Resource<ClusterRoleBinding> = { group: "rbac.authorization.k8s.io", version: "v1", plural: "clusterrolebindings", kind: "ClusterRoleBinding", namespaced: false };
export const CLUSTER_ROLES: object.Resource<ClusterRole> = { group: "rbac.authorization.k8s.io", version: "v1", plural: "clusterroles", kind: "ClusterRole", namespaced: false };
export const ROLE_BINDINGS: object.Resource<RoleBinding> = { group: "rbac.authorization.k8s.io", version: "v1", plural: "rolebindings", kind: "RoleBinding", namespaced: true };
export const ROLES: object.Resource<Role> = { group: "rbac.authorization.k8s.io", version: "v1", plural: "roles", kind: "Role", namespaced: true };

export interface AggregationRule {
  clusterRoleSelectors?: metaV1.LabelSelector[];
}

export interface ClusterRole {
  apiVersion?: string;
  kind?: string;
  metadata: object.StoredMeta;
  rules?: PolicyRule[] | null;
  aggregationRule?: AggregationRule;
}

export interface ClusterRoleBinding {
  apiVersion?: string;
  kind?: string;
  metadata: object.StoredMeta;
  subjects?: Subject[];
  roleRef: RoleRef;
}

export interface ClusterRoleBindingList {
  apiVersion?: string;
  kind?: string;
  metadata: metaV1.ListMeta;
  items?: ClusterRoleBinding[] | null;
}

export interface ClusterRoleList {
  apiVersion?: string;
  kind?: string;
  metadata: metaV1.ListMeta;
  items?: ClusterRole[] | null;
}

export interface PolicyRule {
  verbs?: string[] | null;
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
  nonResourceURLs?: string[];
}

export interface Role {
  apiVersion?: string;
  kind?: string;
  metadata: object.NamespacedMeta;
  rules?: PolicyRule[] | null;
}

export interface RoleBinding {
  apiVersion?: string;
  kind?: string;
  metadata: object.NamespacedMeta;
  subjects?: Subject[];
  roleRef: RoleRef;
}

export interface RoleBindingList {
  apiVersion?: string;
  kind?: string;
  metadata: metaV1.ListMeta;
  items?: RoleBinding[] | null;
}

export interface RoleList {
  apiVersion?: string;
  kind?: string;
  metadata: metaV1.ListMeta;
  items?: Role[] | null;
}

export interface RoleRef {
  apiGroup: string;
  kind: string;
  name: string;
}

export interface Subject {
  kind: string;
  apiGroup?: string;
  name: string;
  namespace?: string;
}
