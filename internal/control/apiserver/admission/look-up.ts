import { pathSegmentErrors } from "../../../api/names.ts";
import { type Key, type KubeObject, keyText, type Resource } from "../../../api/object.ts";
import { ignoring, notFoundError } from "../../../api/status.ts";
import { abortable } from "../../../lifecycle/run.ts";
import type { Cluster, RequestContext } from "../cluster.ts";

/** From the cache, or else by a consistent read, since another server may have just made it. Throws `NotFound`. */
export async function lookUp<T extends KubeObject>(cluster: Cluster, resource: Resource<T>, key: Key): Promise<T> {
  // The name may come from an object that is yet to be validated.
  if (key.name === "" || pathSegmentErrors(key.name).length > 0) throw notFoundError(resource, key.name);
  return cluster.cached(resource).get(key) ?? cluster.client.get(resource, key);
}

export function find<T extends KubeObject>(cluster: Cluster, resource: Resource<T>, key: Key): Promise<T | undefined> {
  return ignoring("NotFound", lookUp(cluster, resource, key));
}

/** Resolves with the object as soon as it exists, or with undefined when the time is up. */
export async function untilCached<T extends KubeObject>(
  { cluster, signal }: RequestContext,
  resource: Resource<T>,
  key: Key,
  timeoutMs: number,
): Promise<T | undefined> {
  const { promise, resolve } = Promise.withResolvers<T | undefined>();
  const cancel = cluster.clock.after(timeoutMs, () => resolve(undefined));
  const unsubscribe = cluster.cached(resource).subscribe(({ current }) => {
    if (current !== undefined && keyText(current.metadata) === keyText(key)) resolve(current);
  });
  try {
    return await abortable(promise, signal);
  } finally {
    cancel();
    unsubscribe();
  }
}
