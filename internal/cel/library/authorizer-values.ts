import { boxedType } from "../types.ts";
import { Boxed } from "../values/values.ts";

export interface ResourceQuestion {
  group: string;
  resource: string;
  subresource?: string;
  namespace?: string;
  name?: string;
  /** As the expression wrote them. */
  fieldSelector?: string;
  labelSelector?: string;
}

/** What an expression asks. It is about the request's own user, unless it names a service account. */
export type AccessQuestion = { verb: string; serviceAccount?: { namespace: string; name: string } } & (
  | { path: string }
  | ResourceQuestion
);

export interface AccessDecision {
  allowed: boolean;
  reason?: string;
  error?: string;
}

export type Decide = (question: AccessQuestion) => AccessDecision;

/** A question in the making. */
export interface Asking<Subject = unknown> {
  decide: Decide;
  serviceAccount?: AccessQuestion["serviceAccount"];
  subject: Subject;
}

export const AUTHORIZER = boxedType<Asking>("kubernetes.authorization.Authorizer");
export const RESOURCE_CHECK = boxedType<Asking<ResourceQuestion>>("kubernetes.authorization.ResourceCheck");

/** The value of `authorizer`. */
export function authorizerValue(decide: Decide): Boxed<Asking> {
  return new Boxed(AUTHORIZER.name, { decide, subject: undefined });
}

/** The value of `authorizer.requestResource`. */
export function resourceCheckValue(decide: Decide, subject: ResourceQuestion): Boxed<Asking<ResourceQuestion>> {
  return new Boxed(RESOURCE_CHECK.name, { decide, subject });
}
