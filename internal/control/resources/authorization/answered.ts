import { apiVersionOf, type Draft, type Resource } from "../../../api/object.ts";

/** A review with its answer filled in, as the registry sends it back. */
export function answered<T>(resource: Resource<T>, review: NoInfer<Draft<T>>): unknown {
  return { ...review, kind: resource.kind, apiVersion: apiVersionOf(resource) };
}
