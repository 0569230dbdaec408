import { posix } from "node:path";
import { PROVISIONED_BY } from "../../api/claim-binding.ts";
import {
  type Node,
  PERSISTENT_VOLUME_CLAIMS,
  type PersistentVolume,
  type PersistentVolumeClaim,
} from "../../api/generated/core-v1.ts";
import type { StorageClass } from "../../api/generated/storage-v1.ts";
import { isVolumeName } from "../../api/local-path.ts";
import type { Draft } from "../../api/object.ts";
import { referenceTo } from "../../client/event-recorder.ts";
import { NODE_ANNOTATION, PROVISIONER, RECLAIM_FINALIZER } from "./names.ts";

/** A volume or a snapshot, as its node knows it. */
export interface Place {
  nodeName: string;
  name: string;
}

const HOSTNAME_LABEL = "kubernetes.io/hostname";

export function volumeNameOf({ metadata }: PersistentVolumeClaim): string {
  return `pvc-${metadata.uid}`;
}

/** Undefined unless the volume looks like one of ours. Anyone may have written it, so its node has the last word. */
export function placeOf({ metadata, spec }: PersistentVolume): (Place & { path: string }) | undefined {
  const { name, annotations = {} } = metadata;
  const nodeName = annotations[NODE_ANNOTATION];
  const path = spec.local?.path ?? "";
  const isOurs = annotations[PROVISIONED_BY] === PROVISIONER && isVolumeName(name);
  return isOurs && nodeName && posix.basename(path).startsWith(`${name}_`) ? { nodeName, name, path } : undefined;
}

/** Why local-path cannot give this claim what it asks for. */
export function objectionTo({ spec }: PersistentVolumeClaim, storageClass: StorageClass): string | undefined {
  const { nodePath = "/", ...others } = storageClass.parameters ?? {};
  const [unknown] = Object.keys(others);
  const shared = spec.accessModes?.find((mode) => !mode.startsWith("ReadWriteOnce"));
  if (unknown !== undefined) return `the class's parameter ${unknown} is not supported: only nodePath is`;
  if (!posix.isAbsolute(nodePath)) return "the class's nodePath must be an absolute path";
  if (shared !== undefined) return `a directory on one node cannot be ${shared}: ask for ReadWriteOnce`;
  if (spec.volumeMode === "Block") return "a directory cannot be a block device: ask for volumeMode Filesystem";
  if (spec.selector !== undefined) return "a selector only picks among volumes that exist: leave it out";
  if (spec.volumeAttributesClassName) return "a directory has no attributes: leave out volumeAttributesClassName";
  return undefined;
}

export function renderVolume(
  claim: PersistentVolumeClaim,
  storageClass: StorageClass,
  { metadata: node }: Node,
  path: string,
): Draft<PersistentVolume> {
  const { reclaimPolicy = "Delete", mountOptions } = storageClass;
  const hostname = node.labels?.[HOSTNAME_LABEL];
  // Many tools read only the label. But a node can give itself another's label, and never its name.
  const term = {
    matchExpressions: hostname ? [{ key: HOSTNAME_LABEL, operator: "In" as const, values: [hostname] }] : undefined,
    matchFields: [{ key: "metadata.name", operator: "In" as const, values: [node.name] }],
  };
  return {
    metadata: {
      name: volumeNameOf(claim),
      annotations: { [PROVISIONED_BY]: PROVISIONER, [NODE_ANNOTATION]: node.name },
      finalizers: reclaimPolicy === "Delete" ? [RECLAIM_FINALIZER] : undefined,
    },
    spec: {
      capacity: { storage: requestOf(claim) },
      accessModes: claim.spec.accessModes,
      volumeMode: "Filesystem",
      storageClassName: storageClass.metadata.name,
      persistentVolumeReclaimPolicy: reclaimPolicy,
      mountOptions,
      claimRef: referenceTo(PERSISTENT_VOLUME_CLAIMS, claim),
      local: { path },
      nodeAffinity: { required: { nodeSelectorTerms: [term] } },
    },
  };
}

export function requestOf({ spec }: PersistentVolumeClaim): string {
  return spec.resources?.requests?.storage ?? "0";
}

export function capacityOf({ spec }: PersistentVolume): string {
  return spec.capacity?.storage ?? "0";
}

/** Whether each names the other. */
export function areBound(claim: PersistentVolumeClaim, volume: PersistentVolume): boolean {
  return claim.spec.volumeName === volume.metadata.name && volume.spec.claimRef?.uid === claim.metadata.uid;
}
