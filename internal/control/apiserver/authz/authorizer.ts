import type { FieldRequirement } from "../../../api/field-selector.ts";
import type { PolicyRule } from "../../../api/generated/rbac-v1.ts";
import type { Requirement } from "../../../api/labels.ts";
import type { User } from "../../../api/user.ts";
import type { Cluster } from "../cluster.ts";

/** What a request would do to a resource. Parts that do not apply are empty. */
export interface ResourceAccess {
  verb: string;
  group: string;
  version: string;
  plural: string;
  subresource: string;
  namespace: string;
  name: string;
  fieldSelector?: readonly FieldRequirement[];
  labelSelector?: readonly Requirement[];
}

export interface PathAccess {
  verb: string;
  path: string;
}

export type Access = ResourceAccess | PathAccess;

export interface Decision {
  /** With "none", the next authorizer is asked, and the request is refused if none is left. */
  verdict: "allow" | "deny" | "none";
  reason?: string;
  /** Set if an authorizer could not be asked. */
  error?: string;
}

export interface Authorizer {
  authorize(cluster: Cluster, user: User, access: Access): Decision | Promise<Decision>;
  /** What it lets the user do in a namespace. With `isIncomplete`, there may be more. */
  rulesOf(cluster: Cluster, user: User, namespace: string): Rules;
}

export interface Rules {
  rules: PolicyRule[];
  isIncomplete?: boolean;
  error?: string;
}
