import type { FieldRequirement } from "../../../api/field-selector.ts";
import type { User } from "../../../api/user.ts";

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
}

export type Authorizer = (user: User, access: Access) => Decision | Promise<Decision>;
