import { groupResourceOf, type KubeObject } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { ignoring } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import type { ServedResource } from "../../../client/transport.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { isClean, type Sweep } from "./conditions.ts";

/** Deletes all that a namespace holds. It asks the server, never a cache, what is there and what is left. */
export async function sweepNamespace(client: Client, namespace: string, signal: AbortSignal): Promise<Sweep> {
  let served: ServedResource[];
  let discoveryFailure: string | undefined;
  try {
    const { resources, staleVersions } = await client.survey(signal);
    [served, discoveryFailure] = [resources, describeStale(staleVersions)];
  } catch (error) {
    return { discoveryFailure: messageOf(error), failures: [], remaining: [] };
  }
  const deletable = served.filter(
    ({ namespaced, verbs }) => namespaced && verbs.includes("list") && verbs.includes("delete"),
  );
  const isPods = (resource: ServedResource): boolean => groupResourceOf(resource) === "pods";
  const sweep: Sweep = { failures: [], remaining: [] };
  // Pods end first, so that none runs on without its network policies, Secrets or roles.
  for (const resources of [deletable.filter(isPods), deletable.filter((resource) => !isPods(resource))]) {
    for (const resource of resources) {
      try {
        // A kind whose definition has gone since the survey has no objects.
        const objects = (await ignoring("NotFound", deleteAll(client, resource, namespace, signal))) ?? [];
        if (objects.length > 0) sweep.remaining.push({ resource, objects });
      } catch (error) {
        signal.throwIfAborted();
        sweep.failures.push(messageOf(error));
      }
    }
    if (!isClean(sweep)) break;
  }
  return { ...sweep, discoveryFailure };
}

// An aggregated API that is down shows no kinds in discovery, yet may hold objects of the namespace.
function describeStale(versions: string[]): string | undefined {
  const each = versions.toSorted().map((version) => `${version}: stale GroupVersion discovery: ${version}`);
  return each.length === 0 ? undefined : `unable to retrieve the complete list of server APIs: ${each.join(", ")}`;
}

/** Returns the objects that linger. */
async function deleteAll(
  client: Client,
  resource: ServedResource,
  namespace: string,
  signal: AbortSignal,
): Promise<KubeObject[]> {
  const selection = { namespace, metadataOnly: true, signal };
  const list = async (): Promise<KubeObject[]> => (await client.list(resource, selection)).items;
  const found = await list();
  const untouched = found.filter((object) => !isTerminating(object));
  if (untouched.length === 0) return found;
  const propagationPolicy = "Background";
  if (resource.verbs.includes("deletecollection")) {
    await client.deleteCollection(resource, { ...selection, propagationPolicy });
  } else {
    for (const { metadata } of untouched) {
      await ignoring("NotFound", client.delete(resource, metadata, { propagationPolicy, signal }));
    }
  }
  return await list();
}
