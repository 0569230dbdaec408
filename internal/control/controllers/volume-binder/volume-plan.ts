import { BOUND_BY_CONTROLLER, hasSameMode, PROVISIONED_BY } from "../../../api/claim-binding.ts";
import type { PersistentVolume, PersistentVolumeClaim } from "../../../api/generated/core-v1.ts";
import type { Occurrence } from "../../../client/event-recorder.ts";

type Phase = PersistentVolume["status"]["phase"];

export type VolumePlan =
  /** A failure's message goes into the status too. */
  | { kind: "phase"; phase: Phase; failure?: Occurrence }
  | { kind: "rewrite"; volume: PersistentVolume }
  /** The claim's own reconcile finishes the binding, unless their modes differ. */
  | { kind: "halfBound"; hasSameMode: boolean };

/**
 * `claim` is the very one that the volume refers to, by UID. The binder itself deletes neither a volume nor its data:
 * a provisioner does, for a volume that is Released and has the policy Delete.
 */
export function planVolume(volume: PersistentVolume, claim: PersistentVolumeClaim | undefined): VolumePlan {
  const { metadata, spec } = volume;
  if (!spec.claimRef?.uid) return { kind: "phase", phase: "Available" };
  if (claim === undefined) return release(volume);
  if (!claim.spec.volumeName) return { kind: "halfBound", hasSameMode: hasSameMode(volume, claim) };
  if (claim.spec.volumeName === metadata.name) return { kind: "phase", phase: "Bound" };

  // The claim has another volume. One that was made for it is still empty, but one that was picked may hold data.
  const { [BOUND_BY_CONTROLLER]: wasPicked, ...annotations } = metadata.annotations ?? {};
  if (!wasPicked && annotations[PROVISIONED_BY] && spec.persistentVolumeReclaimPolicy === "Delete") {
    return release(volume);
  }
  const claimRef = wasPicked ? undefined : { ...spec.claimRef, uid: undefined };
  return {
    kind: "rewrite",
    volume: { ...volume, metadata: { ...metadata, annotations }, spec: { ...spec, claimRef } },
  };
}

export function isReleased({ status }: PersistentVolume): boolean {
  return status.phase === "Released" || status.phase === "Failed";
}

function release(volume: PersistentVolume): VolumePlan {
  const failure = reclaimFailure(volume);
  if (failure !== undefined) return { kind: "phase", phase: "Failed", failure };
  return { kind: "phase", phase: isReleased(volume) ? volume.status.phase : "Released" };
}

function reclaimFailure({ metadata, spec }: PersistentVolume): Occurrence | undefined {
  const fix = "its data is kept: empty it yourself, then delete the volume or remove its claimRef";
  if (spec.persistentVolumeReclaimPolicy === "Recycle") {
    return {
      type: "Warning",
      reason: "VolumeFailedRecycle",
      message: `the policy Recycle is not supported, so ${fix}`,
    };
  }
  const maker = metadata.annotations?.[PROVISIONED_BY];
  const hasDeleter = maker ? !maker.startsWith("kubernetes.io/") : spec.csi !== undefined;
  if (spec.persistentVolumeReclaimPolicy !== "Delete" || hasDeleter) return undefined;
  return { type: "Warning", reason: "VolumeFailedDelete", message: `no provisioner deletes this volume, so ${fix}` };
}
