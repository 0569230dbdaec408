import type { DeleteOptions } from "../../../api/generated/meta-v1.ts";
import type { KubeObject, Resource } from "../../../api/object.ts";
import type { RequestContext } from "../cluster.ts";
import type { Scope } from "../registry/scope.ts";
import type { ConnectRequest } from "../registry/strategy.ts";

export interface AdmissionRequest<T = KubeObject> extends RequestContext {
  readonly operation: "CREATE" | "UPDATE" | "DELETE" | "CONNECT";
  readonly resource: Resource<unknown>;
  /** Empty for the object itself. */
  readonly subresource: string;
  readonly namespace: string;
  /** Empty while mutating an object whose name is yet to be generated. */
  readonly name: string;
  /** On CREATE and UPDATE. A subresource such as `scale` or `binding` has its own kind here. */
  readonly object: T | undefined;
  /** On UPDATE and DELETE. Frozen. */
  readonly old: T | undefined;
  readonly deleteOptions?: DeleteOptions;
  readonly connection?: ConnectRequest;
  /** The request as the registry knows it, from which a review of it is worked out when one is needed. */
  readonly scope: Scope;
}

/** Refuses a request by throwing a `StatusError`. A request that meets a conflict is admitted again. */
export interface AdmissionPlugin {
  /** Upstream's name for it, as the plugin lists use it. */
  readonly name: string;
  /** Whether objects in the cluster say what it does. */
  readonly isConfigured?: boolean;
  /** Runs after defaults, and changes `request.object` in place. It must bear being run again on its own result. */
  mutate?(request: AdmissionRequest, rerunEarlier: () => Promise<void>): void | Promise<void>;
  /** Runs after validation, just before the write. */
  validate?(request: AdmissionRequest): void | Promise<void>;
}

/** Notes something for the request's audit event. The first value under a key stands. */
export function annotate({ scope }: AdmissionRequest<unknown>, key: string, value: string): void {
  scope.request.audit?.annotate(key, value);
}

/** Whether the request is for this resource itself, or for one of the subresources named, with "" for itself. */
export function isFor<T>(
  request: AdmissionRequest<unknown>,
  { group, plural }: Resource<T>,
  subresources: readonly string[] = [""],
): request is AdmissionRequest<T> {
  const { resource, subresource } = request;
  return resource.group === group && resource.plural === plural && subresources.includes(subresource);
}

/** The object, if the request creates one of this resource. */
export function createdObject<T>(request: AdmissionRequest<unknown>, resource: Resource<T>): T | undefined {
  return request.operation === "CREATE" && isFor(request, resource) ? request.object : undefined;
}

/** The object, if the request creates or updates one of this resource. */
export function writtenObject<T>(
  request: AdmissionRequest<unknown>,
  resource: Resource<T>,
  subresources?: readonly string[],
): T | undefined {
  return isFor(request, resource, subresources) ? request.object : undefined;
}
