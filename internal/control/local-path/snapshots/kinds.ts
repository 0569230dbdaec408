import type { ObjectReference } from "../../../api/generated/core-v1.ts";
import { toBigInt } from "../../../api/json.ts";
import { isSnapshotName, isVolumeName } from "../../../api/local-path.ts";
import { type KubeObject, keyText, type Resource } from "../../../api/object.ts";
import { formatUnits } from "../../../api/quantity.ts";
import { SNAPSHOT_GROUP } from "../names.ts";
import type { Place } from "../volume.ts";

/** The fields of the standard snapshot kinds that local-path reads. */

interface Failure {
  message?: string;
  time?: string;
}

export interface Snapshot extends KubeObject {
  spec: {
    source: { persistentVolumeClaimName?: string; volumeSnapshotContentName?: string };
    volumeSnapshotClassName?: string;
  };
  status?: { boundVolumeSnapshotContentName?: string; creationTime?: string; readyToUse?: boolean; error?: Failure };
}

export interface Content extends KubeObject {
  spec: {
    driver: string;
    deletionPolicy: "Delete" | "Retain";
    source: { volumeHandle?: string; snapshotHandle?: string };
    sourceVolumeMode?: string;
    volumeSnapshotClassName?: string;
    volumeSnapshotRef: ObjectReference;
  };
  /** `creationTime` is in nanoseconds. */
  status?: { creationTime?: number; restoreSize?: number; readyToUse?: boolean; error?: Failure };
}

export interface SnapshotClass extends KubeObject {
  driver: string;
  deletionPolicy: "Delete" | "Retain";
  parameters?: Record<string, string>;
}

export const SNAPSHOTS = kindOf<Snapshot>("VolumeSnapshot", "volumesnapshots", { namespaced: true });
export const CONTENTS = kindOf<Content>("VolumeSnapshotContent", "volumesnapshotcontents");
export const SNAPSHOT_CLASSES = kindOf<SnapshotClass>("VolumeSnapshotClass", "volumesnapshotclasses");

export const CONTENT_FINALIZER = "snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection";

function kindOf<T>(kind: string, plural: string, { namespaced = false } = {}): Resource<T> {
  return { group: SNAPSHOT_GROUP, version: "v1", kind, plural, namespaced };
}

/** The name that the standard snapshot controller looks for too, so that one which is installed agrees with us. */
export function contentNameOf({ metadata, spec }: Snapshot): string {
  return spec.source.volumeSnapshotContentName ?? `snapcontent-${metadata.uid}`;
}

export function snapshotKeyOf({ spec: { volumeSnapshotRef } }: Content): string {
  return keyText({ namespace: volumeSnapshotRef.namespace, name: volumeSnapshotRef.name ?? "" });
}

/** A snapshot can name any content. It has a right only to one that names it in turn. */
export function isContentOf(content: Content, { metadata }: Snapshot): boolean {
  return snapshotKeyOf(content) === keyText(metadata) && content.spec.volumeSnapshotRef.uid === metadata.uid;
}

export function restoreSizeOf({ status }: Content): string | undefined {
  return status?.restoreSize === undefined ? undefined : formatUnits(toBigInt(status.restoreSize), "binary");
}

export function handleOf({ nodeName, name }: Place): string {
  return `${nodeName}/${name}`;
}

/** Read from fields that cannot change. It is never a volume's, whatever the content says. */
export function snapshotPlaceOf(content: Content): Place | undefined {
  const volume = sourcePlaceOf(content);
  if (volume !== undefined) return { nodeName: volume.nodeName, name: `snapshot-${content.metadata.uid}` };
  return parseHandle(content.spec.source.snapshotHandle, isSnapshotName);
}

export function sourcePlaceOf({ spec }: Content): Place | undefined {
  return parseHandle(spec.source.volumeHandle, isVolumeName);
}

function parseHandle(handle: string | undefined, isName: (name: string) => boolean): Place | undefined {
  const [, nodeName, name = ""] = /^([^/]+)\/(.+)$/.exec(handle ?? "") ?? [];
  return nodeName !== undefined && isName(name) ? { nodeName, name } : undefined;
}
