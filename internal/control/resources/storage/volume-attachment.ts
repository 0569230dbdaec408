import { type FieldError, forbidden, required } from "../../../api/field-error.ts";
import type { PersistentVolumeSpec } from "../../../api/generated/core-v1.ts";
import {
  VOLUME_ATTACHMENTS,
  type VolumeAttachment,
  type VolumeAttachmentSource,
  type VolumeAttachmentStatus,
  type VolumeError,
} from "../../../api/generated/storage-v1.ts";
import { clone } from "../../../api/json.ts";
import { dnsSubdomainErrors } from "../../../api/names.ts";
import { setDiskDefaults } from "../../../api/pod-defaults/volumes.ts";
import { roundResourceLists } from "../../../api/resource-lists.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { checkAccessModes } from "../core/persistent-volume-claim-spec.ts";
import { checkVolumeSource } from "../core/persistent-volume-sources.ts";
import { checkCsiDriverName } from "../pod/checks/disks.ts";
import { gate } from "../pod/gated-fields.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkImmutable, checkName, checkNonNegative } from "../validation/basics.ts";
import { atMostBytes, fields, ifSet, optionalName, present, unsetFields, when } from "../validation/combinators.ts";
import { checkNamePrefix } from "../validation/metadata.ts";
import { restoreMetadata } from "../validation/status-metadata.ts";
import { checkMapSize } from "./classes.ts";

const dropErrorCodes = gate((status: VolumeAttachmentStatus) => [status.attachError, status.detachError], "errorCode");

export const volumeAttachmentStrategy: Strategy<VolumeAttachment> = {
  resource: VOLUME_ATTACHMENTS,
  requiresResourceVersion: true,
  setDefaults({ spec: { source } }) {
    if (source.inlineVolumeSpec === undefined) return;
    setDiskDefaults(source.inlineVolumeSpec);
    roundResourceLists(source.inlineVolumeSpec.capacity);
  },
  prepareForCreate(attachment) {
    attachment.status = { attached: false };
  },
  prepareForUpdate(attachment, old) {
    attachment.status = clone(old.status);
  },
  validate: (attachment) => [
    ...checkAttachment(attachment),
    ...checkCsiDriverName("spec.attacher", attachment.spec.attacher),
    ...optionalName(dnsSubdomainErrors)(
      "spec.source.persistentVolumeName",
      attachment.spec.source.persistentVolumeName,
    ),
  ],
  validateUpdate: (attachment, old) => [
    ...checkAttachment(attachment),
    ...checkImmutable("spec", attachment.spec, old.spec),
  ],
  ignoredFields: ["status"],
  deletion: { returnsObject: true },
  columns: [
    nameColumn,
    {
      name: "Attacher",
      format: "name",
      description: "The CSI driver that attaches it.",
      cell: ({ spec }) => spec.attacher,
    },
    { name: "PV", description: "The volume.", cell: ({ spec }) => spec.source.persistentVolumeName ?? "" },
    { name: "Node", description: "The node that it is for.", cell: ({ spec }) => spec.nodeName },
    { name: "Attached", type: "boolean", description: "Whether it is there.", cell: ({ status }) => status.attached },
    ageColumn,
  ],
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(attachment, old) {
        attachment.spec = clone(old.spec);
        restoreMetadata(attachment, old);
        dropErrorCodes(attachment.status, old.status);
      },
      validateUpdate: ({ metadata, status }) => [
        ...checkNamePrefix("metadata", metadata, dnsSubdomainErrors),
        ...checkStatus("status", status),
      ],
      ignoredFields: ["metadata", "spec"],
    },
  },
};

function checkAttachment({ spec }: VolumeAttachment): FieldError[] {
  return [
    ...present("spec.attacher", spec.attacher),
    ...checkSource("spec.source", spec.source),
    ...checkName("spec.nodeName", spec.nodeName, dnsSubdomainErrors),
  ];
}

function checkSource(path: string, { persistentVolumeName, inlineVolumeSpec }: VolumeAttachmentSource): FieldError[] {
  const why = "set exactly one of inlineVolumeSpec and persistentVolumeName";
  if (persistentVolumeName !== undefined) {
    return inlineVolumeSpec ? [forbidden(path, why)] : present(`${path}.persistentVolumeName`, persistentVolumeName);
  }
  return inlineVolumeSpec ? checkInlineVolume(`${path}.inlineVolumeSpec`, inlineVolumeSpec) : [required(path, why)];
}

const only = (allowed: string) =>
  ifSet<string>((path, value) => when(value !== allowed, forbidden(path, `must be ${allowed} in an inline volume`)));

const checkInlineVolume = ifSet<PersistentVolumeSpec>(
  unsetFields(["claimRef", "capacity", "nodeAffinity", "storageClassName"], "an inline volume has none"),
  fields({
    csi: (path, csi) => when(!csi, required(path, "an inline volume must be a CSI volume")),
    accessModes: checkAccessModes,
    persistentVolumeReclaimPolicy: only("Retain"),
    volumeMode: only("Filesystem"),
  }),
  (path, spec) => checkVolumeSource(path, spec, ""),
);

const checkError = fields<VolumeError>({ message: atMostBytes(1024), errorCode: checkNonNegative });

const checkStatus = fields<VolumeAttachmentStatus>({
  attachmentMetadata: checkMapSize,
  attachError: checkError,
  detachError: checkError,
});
