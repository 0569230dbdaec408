import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  type PersistentVolumeClaim,
  PODS,
  type Pod,
} from "../../api/generated/core-v1.ts";
import { VOLUME_ATTRIBUTES_CLASSES } from "../../api/generated/storage-v1.ts";
import { type Draft, type KubeObject, keyText, type Resource } from "../../api/object.ts";
import { isTerminating } from "../../api/owners.ts";
import { isOwnedByPod, volumeClaimsOf } from "../../api/pod-claims.ts";
import { ignoring } from "../../api/status.ts";
import { ATTRIBUTES_CLASS_PROTECTION, CLAIM_PROTECTION, VOLUME_PROTECTION } from "../../api/volume-protection.ts";
import type { Client } from "../../client/client.ts";
import { allSynced } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import type { Controller } from "./context.ts";

interface Protection<T> {
  resource: Resource<T>;
  finalizer: string;
  /** The kinds whose changes may set an object free. */
  users: Resource[];
  /** Asks the server: a cache may lack a user that is new. */
  isInUse(object: T, client: Client, signal: AbortSignal): Promise<boolean>;
}

export const runClaimProtection = protect({
  resource: PERSISTENT_VOLUME_CLAIMS,
  finalizer: CLAIM_PROTECTION,
  users: [PODS],
  async isInUse(claim, client, signal) {
    const { items } = await client.list(PODS, { namespace: claim.metadata.namespace, signal });
    return items.some((pod) => usesClaim(pod, claim));
  },
});

export const runVolumeProtection = protect({
  resource: PERSISTENT_VOLUMES,
  finalizer: VOLUME_PROTECTION,
  users: [],
  isInUse: async ({ status }) => status.phase === "Bound",
});

export const runAttributesClassProtection = protect({
  resource: VOLUME_ATTRIBUTES_CLASSES,
  finalizer: ATTRIBUTES_CLASS_PROTECTION,
  users: [PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES],
  async isInUse({ metadata }, client, signal) {
    const volumes = await client.list(PERSISTENT_VOLUMES, { signal });
    const claims = await client.list(PERSISTENT_VOLUME_CLAIMS, { signal });
    return [
      ...[...volumes.items, ...claims.items].map(({ spec }) => spec.volumeAttributesClassName),
      ...claims.items.map(({ status }) => status.currentVolumeAttributesClassName),
      ...claims.items.map(({ status }) => status.modifyVolumeStatus?.targetVolumeAttributesClassName),
    ].includes(metadata.name);
  },
});

/** Lets a deleted object go once nothing uses it. */
function protect<T extends KubeObject>({ resource, finalizer, users, isInUse }: Protection<T>): Controller {
  return async (context, signal) => {
    const { client, informers } = context;
    const objects = informers.of(resource);
    const queue = new WorkQueue(context);
    const held = new Set<string>();
    objects.subscribe(({ object, current }) => {
      const key = keyText(object.metadata);
      if (current && isTerminating(current) && current.metadata.finalizers?.includes(finalizer)) {
        held.add(key);
        queue.add(key);
      } else held.delete(key);
    });
    for (const user of users) {
      informers.of(user).subscribe(({ object: { metadata } }) => {
        for (const key of held) if (!resource.namespaced || key.startsWith(`${metadata.namespace}/`)) queue.add(key);
      });
    }
    await allSynced(
      users.map((user) => informers.of(user)),
      signal,
    );
    await queue.run(async (key) => {
      const object = objects.get(key);
      if (object === undefined || !held.has(key) || (await isInUse(object, client, signal))) return;
      const finalizers = object.metadata.finalizers?.filter((name) => name !== finalizer);
      const freed = { ...object, metadata: { ...object.metadata, finalizers } } as Draft<T>;
      await ignoring("NotFound", client.update(resource, freed, { signal }));
    }, signal);
  };
}

// A pod that has no node yet cannot get one while its claim is being deleted.
function usesClaim(pod: Pod, claim: PersistentVolumeClaim): boolean {
  // A pod that is deleted in the foreground waits for its own claims, so they must not wait for it once it has stopped.
  const holdsOwn = isOwnedByPod(claim, pod) && pod.metadata.deletionGracePeriodSeconds !== 0;
  const uses = volumeClaimsOf(pod).filter(({ name }) => name === claim.metadata.name);
  return Boolean(pod.spec.nodeName) && uses.some(({ isGenerated }) => !isGenerated || holdsOwn);
}
