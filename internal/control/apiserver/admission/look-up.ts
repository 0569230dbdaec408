import { pathSegmentErrors } from "../../../api/names.ts";
import type { Key, KubeObject, Resource } from "../../../api/object.ts";
import { ignoring, notFoundError } from "../../../api/status.ts";
import type { Cluster } from "../cluster.ts";

/** From the cache, or else by a consistent read, since another server may have just made it. Throws `NotFound`. */
export async function lookUp<T extends KubeObject>(cluster: Cluster, resource: Resource<T>, key: Key): Promise<T> {
  // The name may come from an object that is yet to be validated.
  if (key.name === "" || pathSegmentErrors(key.name).length > 0) throw notFoundError(resource, key.name);
  return cluster.cached(resource).get(key) ?? cluster.client.get(resource, key);
}

export function find<T extends KubeObject>(cluster: Cluster, resource: Resource<T>, key: Key): Promise<T | undefined> {
  return ignoring("NotFound", lookUp(cluster, resource, key));
}
