import { DEPLOYMENTS, REPLICA_SETS } from "../../../api/generated/apps-v1.ts";
import type { Scale } from "../../../api/generated/autoscaling-v1.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import type { OwnerReference } from "../../../api/generated/meta-v1.ts";
import { groupResourceOf } from "../../../api/object.ts";
import { controllerOf } from "../../../api/owners.ts";
import { hasReason, ignoring } from "../../../api/status.ts";
import type { ControllerContext } from "../context.ts";
import { DeadReferenceError, resourceReferredTo } from "../references.ts";

/**
 * The sum of the replicas that the pods' owners ask for. A Deployment speaks for all its ReplicaSets.
 * `consulted` gains the uid of each owner on which the answer, or the failure, depends.
 */
export async function readScale(
  context: ControllerContext,
  pods: readonly Pod[],
  consulted: Set<string>,
  signal: AbortSignal,
): Promise<number> {
  const { client, inventory } = context;
  const replicas = new Map<string, number>();

  const topOwnerOf = async (namespace: string, owner: OwnerReference): Promise<OwnerReference> => {
    if (!isKind(owner, REPLICA_SETS.kind)) return owner;
    const set = await ignoring("NotFound", client.get(REPLICA_SETS, { namespace, name: owner.name }, { signal }));
    const above = set?.metadata.uid === owner.uid ? controllerOf(set) : undefined;
    return above !== undefined && isKind(above, DEPLOYMENTS.kind) ? above : owner;
  };

  const scaleOf = async (namespace: string, owner: OwnerReference): Promise<Scale | undefined> => {
    const resource = resourceReferredTo<Scale>(inventory, owner);
    try {
      return await client.get(resource, { namespace, name: owner.name }, { subresource: "scale", signal });
    } catch (error) {
      if (!hasReason(error, "NotFound")) throw error;
      // A 404 that names no object is about the path.
      if (error.details?.name === owner.name) return undefined;
      throw new DeadReferenceError(`${groupResourceOf(resource)} does not implement the scale subresource`);
    }
  };

  for (const pod of pods) {
    const { namespace, name } = pod.metadata;
    const direct = controllerOf(pod);
    if (direct === undefined || consulted.has(direct.uid)) continue;
    consulted.add(direct.uid);
    const owner = await topOwnerOf(namespace, direct);
    consulted.add(owner.uid);
    if (replicas.has(owner.uid)) continue;
    const scale = await scaleOf(namespace, owner);
    if (scale?.metadata.uid !== owner.uid) throw new DeadReferenceError(`found no controllers for pod "${name}"`);
    replicas.set(owner.uid, scale.spec.replicas ?? 0);
  }
  return replicas.values().reduce((a, b) => a + b, 0);
}

function isKind({ apiVersion, kind }: OwnerReference, wanted: string): boolean {
  return kind === wanted && apiVersion.startsWith("apps/");
}
