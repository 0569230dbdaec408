import { createHash } from "node:crypto";
import type { Node, PersistentVolume } from "../../../api/generated/core-v1.ts";

const PREFIX = "kubernetes.io/csi/";

/** What a node's status calls a CSI volume. Two PersistentVolumes with one handle are one volume. */
export function volumeIdOf({ spec: { csi } }: PersistentVolume): string | undefined {
  return csi && `${PREFIX}${csi.driver}^${csi.volumeHandle}`;
}

export function driverOf(volumeId: string): string {
  return volumeId.slice(PREFIX.length, volumeId.indexOf("^"));
}

/** A kubelet finds the VolumeAttachment by working out the same name. */
export function attachmentName(volumeId: string, nodeName: string): string {
  const handle = volumeId.slice(volumeId.indexOf("^") + 1);
  return `csi-${createHash("sha256")
    .update(`${handle}${driverOf(volumeId)}${nodeName}`)
    .digest("hex")}`;
}

export function isAttachmentName(name: string): boolean {
  return /^csi-[\da-f]{64}$/.test(name);
}

/** The CSI volumes that the node's kubelet has been told are attached. */
export function reportedVolumeIds({ status }: Node): string[] {
  return (status.volumesAttached ?? []).map(({ name }) => name).filter((name) => name.startsWith(PREFIX));
}
