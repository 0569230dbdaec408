import type { PersistentVolume, PersistentVolumeClaim } from "../../../api/generated/core-v1.ts";
import type { Column } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { ACCESS_MODES, CLASS_ANNOTATION } from "./persistent-volume-claim-spec.ts";

type Either = PersistentVolume | PersistentVolumeClaim;

const statusColumn: Column<Either> = {
  name: "Status",
  description: "Its phase.",
  cell: ({ metadata, status }) => (metadata.deletionTimestamp ? "Terminating" : (status.phase ?? "")),
};

const classColumns: Column<Either>[] = [
  {
    name: "StorageClass",
    description: "Its StorageClass.",
    cell: ({ metadata, spec }) => metadata.annotations?.[CLASS_ANNOTATION] ?? spec.storageClassName ?? "",
  },
  {
    name: "VolumeAttributesClass",
    description: "Its VolumeAttributesClass.",
    cell: ({ spec }) => spec.volumeAttributesClassName ?? "<unset>",
  },
];

const modeColumn: Column<Either> = {
  name: "VolumeMode",
  description: "Whether it is a file system or a block device.",
  wide: true,
  cell: ({ spec }) => spec.volumeMode ?? "<unset>",
};

export const volumeColumns: Column<PersistentVolume>[] = [
  nameColumn,
  { name: "Capacity", description: "Its size.", cell: ({ spec }) => spec.capacity?.storage ?? "0" },
  { name: "Access Modes", description: "How it can be mounted.", cell: ({ spec }) => modesText(spec.accessModes) },
  {
    name: "Reclaim Policy",
    description: "What happens to it once its claim is gone.",
    cell: ({ spec }) => spec.persistentVolumeReclaimPolicy,
  },
  statusColumn,
  {
    name: "Claim",
    description: "The claim that it is bound to.",
    cell: ({ spec: { claimRef } }) => (claimRef ? `${claimRef.namespace ?? ""}/${claimRef.name ?? ""}` : ""),
  },
  ...classColumns,
  { name: "Reason", description: "Why it has failed.", cell: ({ status }) => status.reason ?? "" },
  ageColumn,
  modeColumn,
];

export const claimColumns: Column<PersistentVolumeClaim>[] = [
  nameColumn,
  statusColumn,
  { name: "Volume", description: "The volume that it is bound to.", cell: ({ spec }) => spec.volumeName ?? "" },
  {
    name: "Capacity",
    description: "That volume's size.",
    cell: ({ spec, status }) => (spec.volumeName ? (status.capacity?.storage ?? "0") : ""),
  },
  {
    name: "Access Modes",
    description: "How that volume can be mounted.",
    cell: ({ spec, status }) => (spec.volumeName ? modesText(status.accessModes) : ""),
  },
  ...classColumns,
  ageColumn,
  modeColumn,
];

function modesText(modes: readonly string[] = []): string {
  return Object.entries(ACCESS_MODES)
    .flatMap(([mode, short]) => (modes.includes(mode) ? short : []))
    .join(",");
}
