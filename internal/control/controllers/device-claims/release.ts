import { DEVICE_PROTECTION } from "../../../api/device-claims.ts";
import { PODS } from "../../../api/generated/core-v1.ts";
import { RESOURCE_CLAIMS } from "../../../api/generated/resource-v1.ts";
import { keyText } from "../../../api/object.ts";
import { ignoring } from "../../../api/status.ts";
import { allSynced } from "../../../client/informer.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import type { Controller } from "../context.ts";
import { patchMetadata } from "../ownership/owner-references.ts";
import { consumingPods, isDone, owningPod, type PodReference, planRelease } from "./plan.ts";

/** Takes pods that have ended off their ResourceClaims, and frees the devices of a claim whose last pod has. */
export const runClaimRelease: Controller = async (context, signal) => {
  const { client, informers } = context;
  const [pods, claims] = [informers.of(PODS), informers.of(RESOURCE_CLAIMS)];
  const claimsOf = claims.index((claim) =>
    [...consumingPods(claim), owningPod(claim)].flatMap((pod) => pod?.uid ?? []),
  );
  const queue = new WorkQueue(context);
  claims.subscribe(({ current }) => current && queue.add(keyText(current.metadata)));
  pods.subscribe(({ current, object }) => {
    if (current !== undefined && !isDone(current)) return;
    for (const { metadata } of claimsOf(object.metadata.uid)) queue.add(keyText(metadata));
  });

  /** A pod that the cache lacks may be new, and its devices must not go to another. */
  async function hasDeparted(namespace: string, { name, uid }: PodReference): Promise<boolean> {
    let pod = pods.get({ namespace, name });
    if (pod?.metadata.uid !== uid) pod = await ignoring("NotFound", client.get(PODS, { namespace, name }, { signal }));
    return pod?.metadata.uid !== uid || isDone(pod);
  }

  await allSynced([pods, claims], signal);
  await queue.run(async (key) => {
    let claim = claims.get(key);
    if (claim === undefined) return;
    const { namespace, uid } = claim.metadata;
    const departed = new Set<string>();
    for (const pod of consumingPods(claim)) if (await hasDeparted(namespace, pod)) departed.add(pod.uid);
    // The claim of a pod that is gone is the garbage collector's to delete.
    const reference = owningPod(claim);
    const owner = reference && pods.get({ namespace, name: reference.name });
    const isOwnerDone = owner !== undefined && owner.metadata.uid === reference?.uid && isDone(owner);
    const { status, dropsFinalizer, deletes } = planRelease(claim, departed, isOwnerDone);
    if (status) claim = await client.update(RESOURCE_CLAIMS, { ...claim, status }, { subresource: "status", signal });
    if (dropsFinalizer) {
      const finalizers = claim.metadata.finalizers?.filter((name) => name !== DEVICE_PROTECTION);
      await patchMetadata(client, RESOURCE_CLAIMS, claim, { finalizers }, signal);
    }
    if (deletes)
      await ignoring("NotFound", client.delete(RESOURCE_CLAIMS, claim.metadata, { preconditions: { uid }, signal }));
  }, signal);
};
