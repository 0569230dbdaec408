import { posix } from "node:path";
import { type FieldError, forbidden, notSupported, required } from "../../../api/field-error.ts";
import type { PersistentVolumeSpec, VolumeNodeAffinity } from "../../../api/generated/core-v1.ts";
import { dnsSubdomainErrors } from "../../../api/names.ts";
import { setDiskDefaults } from "../../../api/pod-defaults/volumes.ts";
import { type ResourceList, roundResourceLists } from "../../../api/resource-lists.ts";
import { checkRequired } from "../validation/basics.ts";
import { fields, ifSet, oneOf, when } from "../validation/combinators.ts";
import { checkNodeSelector } from "../validation/node-selector.ts";
import { checkPositiveQuantity } from "../validation/resources.ts";
import { checkAccessModes, checkClassName, VOLUME_MODES } from "./persistent-volume-claim-spec.ts";
import { checkVolumeSource } from "./persistent-volume-sources.ts";

export function setVolumeSpecDefaults(spec: PersistentVolumeSpec): void {
  spec.persistentVolumeReclaimPolicy ||= "Retain";
  spec.volumeMode ??= "Filesystem";
  setDiskDefaults(spec);
  roundResourceLists(spec.capacity);
}

export function checkVolumeSpec(path: string, spec: PersistentVolumeSpec, volumeName: string): FieldError[] {
  const wipesHost =
    spec.persistentVolumeReclaimPolicy === "Recycle" && posix.normalize(spec.hostPath?.path ?? "") === "/";
  return [
    ...checkPlainFields(path, spec),
    ...checkVolumeSource(path, spec, volumeName),
    ...when(wipesHost, forbidden(`${path}.persistentVolumeReclaimPolicy`, "may not be Recycle for a hostPath of '/'")),
    ...when(
      spec.volumeAttributesClassName !== undefined && !spec.csi,
      required(`${path}.csi`, "volumeAttributesClassName needs a CSI volume"),
    ),
  ];
}

const checkPlainFields = fields<PersistentVolumeSpec>({
  accessModes: checkAccessModes,
  capacity: checkCapacity,
  persistentVolumeReclaimPolicy: oneOf("Delete", "Recycle", "Retain"),
  nodeAffinity: fields<VolumeNodeAffinity>({
    required: (path, selector) => (selector ? checkNodeSelector(path, selector) : [required(path)]),
  }),
  storageClassName: checkClassName,
  volumeMode: oneOf(...VOLUME_MODES),
  volumeAttributesClassName: ifSet<string>((path, name) => checkRequired(path, name, dnsSubdomainErrors)),
});

function checkCapacity(path: string, capacity: ResourceList = {}): FieldError[] {
  const names = Object.keys(capacity);
  return [
    ...when(names.length === 0, required(path)),
    ...when(names.length !== 1 || names[0] !== "storage", notSupported(path, names, ["storage"])),
    ...Object.entries(capacity).flatMap(([name, amount]) => checkPositiveQuantity(`${path}[${name}]`, amount)),
  ];
}
