import type { Pod, Volume } from "../../api/generated/core-v1.ts";
import type { CSIDriverSpec } from "../../api/generated/storage-v1.ts";
import type { VolumeCapability, VolumeCapabilityAccessModeMode } from "../../grpc/generated/csi.ts";
import type { StorageRequest } from "../volumes/storage/types.ts";
import type { Driver } from "./drivers.ts";
import { type CsiVolume, inlineHandleOf } from "./layout.ts";

export interface SecretKey {
  namespace?: string;
  name?: string;
}

/** What a driver is asked, less what has to be fetched. */
export interface CsiPlan {
  attaches: boolean;
  stages: boolean;
  /** The kubelet, and not the driver, gives the files to the pod's `fsGroup`. */
  changesOwner: boolean;
  volumeCapability: VolumeCapability;
  stageContext: Record<string, string>;
  publishContext: Record<string, string>;
  secrets: { stage?: SecretKey; publish?: SecretKey; expand?: SecretKey };
}

export const CONTEXT_PREFIX = "csi.storage.k8s.io/";

export function csiVolumeOf({ pod, name, isBlock, persistentVolume }: StorageRequest, { csi }: Volume): CsiVolume {
  const source = persistentVolume?.spec.csi;
  return source
    ? { name, isBlock, isInline: false, driver: source.driver, handle: source.volumeHandle }
    : { name, isBlock, isInline: true, driver: csi?.driver ?? "", handle: inlineHandleOf(pod.metadata.uid, name) };
}

/** `settings` is unset for a driver that has no CSIDriver. Throws if the driver is not meant for such a volume. */
export function planCsiVolume(
  request: StorageRequest,
  volume: Volume,
  settings: CSIDriverSpec | undefined,
  { capabilities }: Pick<Driver, "capabilities">,
): CsiPlan {
  const { pod, persistentVolume, isBlock, readOnly } = request;
  const { csi: source, accessModes = [], mountOptions: mountFlags = [] } = persistentVolume?.spec ?? {};
  const { driver, fsType = "", volumeAttributes = {} } = source ?? volume.csi ?? {};
  const lifecycle = source ? "Persistent" : "Ephemeral";
  if (!(settings?.volumeLifecycleModes ?? ["Persistent"]).includes(lifecycle)) {
    throw new Error(`the CSIDriver ${driver} must have ${lifecycle} among its volumeLifecycleModes`);
  }
  const { fsGroup } = pod.spec.securityContext ?? {};
  const setsGroup = capabilities.has("VOLUME_MOUNT_GROUP");
  const volumeMountGroup = setsGroup && fsGroup !== undefined ? String(fsGroup) : "";
  const isOfOneNode = !source || accessModes.some((mode) => mode.startsWith("ReadWriteOnce"));
  const { fsGroupPolicy } = settings ?? {};
  const isOwnable = fsGroupPolicy === "File" || (fsGroupPolicy !== "None" && fsType !== "" && isOfOneNode);
  const inlineSecret = volume.csi?.nodePublishSecretRef;
  return {
    attaches: source !== undefined && settings?.attachRequired !== false,
    stages: source !== undefined && capabilities.has("STAGE_UNSTAGE_VOLUME"),
    changesOwner: isOwnable && !setsGroup && !readOnly && !isBlock,
    volumeCapability: {
      accessMode: { mode: accessModeOf(accessModes[0], capabilities.has("SINGLE_NODE_MULTI_WRITER")) },
      ...(isBlock ? { block: {} } : { mount: { fsType, mountFlags, volumeMountGroup } }),
    },
    stageContext: volumeAttributes,
    publishContext: { ...volumeAttributes, ...(settings?.podInfoOnMount && podInfoOf(pod, !source)) },
    secrets: {
      stage: source?.nodeStageSecretRef,
      publish: inlineSecret ? { ...inlineSecret, namespace: pod.metadata.namespace } : source?.nodePublishSecretRef,
      expand: source?.nodeExpandSecretRef,
    },
  };
}

function accessModeOf(mode: string | undefined, countsWriters: boolean): VolumeCapabilityAccessModeMode {
  if (mode === "ReadOnlyMany") return "MULTI_NODE_READER_ONLY";
  if (mode === "ReadWriteMany") return "MULTI_NODE_MULTI_WRITER";
  if (!countsWriters) return "SINGLE_NODE_WRITER";
  return mode === "ReadWriteOncePod" ? "SINGLE_NODE_SINGLE_WRITER" : "SINGLE_NODE_MULTI_WRITER";
}

function podInfoOf({ metadata, spec }: Pod, isInline: boolean): Record<string, string> {
  return {
    [`${CONTEXT_PREFIX}pod.name`]: metadata.name,
    [`${CONTEXT_PREFIX}pod.namespace`]: metadata.namespace,
    [`${CONTEXT_PREFIX}pod.uid`]: metadata.uid,
    [`${CONTEXT_PREFIX}serviceAccount.name`]: spec.serviceAccountName ?? "",
    [`${CONTEXT_PREFIX}ephemeral`]: String(isInline),
  };
}
