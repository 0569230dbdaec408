import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Pod,
  type Volume,
} from "../../../api/generated/core-v1.ts";
import { keyText } from "../../../api/object.ts";
import { allContainers } from "../../../api/pod.ts";
import { isOwnedByPod } from "../../../api/pod-claims.ts";
import { CLAIM_PROTECTION } from "../../../api/volume-protection.ts";
import type { Client } from "../../../client/client.ts";

export interface Binding {
  claim: PersistentVolumeClaim;
  persistentVolume: PersistentVolume;
}

export function claimNameOf({ metadata }: Pod, volume: Volume): string | undefined {
  return volume.ephemeral ? `${metadata.name}-${volume.name}` : volume.persistentVolumeClaim?.claimName;
}

/** A node may get these objects but not watch them. Throws unless the two are bound to each other. */
export async function readBinding(client: Client, pod: Pod, name: string, signal: AbortSignal): Promise<Binding> {
  const key = { namespace: pod.metadata.namespace, name };
  const claim = await client.get(PERSISTENT_VOLUME_CLAIMS, key, { signal });
  const { deletionTimestamp, finalizers, uid } = claim.metadata;
  const { volumeName } = claim.spec;
  // With its finalizer, a deleted claim stays for as long as this pod does.
  if (deletionTimestamp && !finalizers?.includes(CLAIM_PROTECTION)) {
    throw new Error(`the claim ${keyText(key)} is being deleted`);
  }
  if (claim.status.phase !== "Bound" || !volumeName) throw new Error(`the claim ${keyText(key)} is not bound`);
  const persistentVolume = await client.get(PERSISTENT_VOLUMES, { name: volumeName }, { signal });
  if (persistentVolume.spec.claimRef?.uid !== uid) {
    throw new Error(`the PersistentVolume ${volumeName} is not bound to the claim ${keyText(key)}`);
  }
  return { claim, persistentVolume };
}

/** Why the pod cannot use the claim as this volume. */
export function findMisuse(pod: Pod, volume: Volume, { claim, persistentVolume }: Binding): string | undefined {
  if (volume.ephemeral && !isOwnedByPod(claim, pod)) {
    return `the claim ${keyText(claim.metadata)} was not made for this pod: delete it, or rename the pod or the volume`;
  }
  const { volumeMode = "Filesystem" } = persistentVolume.spec;
  const [right, wrong] =
    volumeMode === "Block"
      ? (["volumeDevices", "volumeMounts"] as const)
      : (["volumeMounts", "volumeDevices"] as const);
  const isMisused = allContainers(pod.spec).some((it) => it[wrong]?.some(({ name }) => name === volume.name));
  return isMisused ? `its volumeMode is ${volumeMode}, so name it in ${right}, not in ${wrong}` : undefined;
}
