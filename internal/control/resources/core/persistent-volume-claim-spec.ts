import { type FieldError, forbidden, invalid, required } from "../../../api/field-error.ts";
import type { PersistentVolumeClaimSpec, TypedObjectReference } from "../../../api/generated/core-v1.ts";
import type { ObjectMeta } from "../../../api/generated/meta-v1.ts";
import { dnsLabelErrors, dnsSubdomainErrors } from "../../../api/names.ts";
import { checkName, checkOneOf, checkRequired } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { checkLabelSelector } from "../validation/labels.ts";
import { lateRule } from "../validation/late-rules.ts";
import { checkPositiveQuantity, isFractional } from "../validation/resources.ts";

/** A claim's spec, which pods and StatefulSets embed too. */

export const ACCESS_MODES = {
  ReadWriteOnce: "RWO",
  ReadOnlyMany: "ROX",
  ReadWriteMany: "RWX",
  ReadWriteOncePod: "RWOP",
};
/** What named a storage class before `storageClassName` did. */
export const CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class";
export const VOLUME_MODES = ["Block", "Filesystem"];

/** That a data source's group is a DNS name is a late rule: see `checkAgainstOld`. */
export function checkClaimSpec(path: string, spec: PersistentVolumeClaimSpec): FieldError[] {
  const storage = spec.resources.requests?.storage;
  const storagePath = `${path}.resources[storage]`;
  return [
    ...checkAccessModes(`${path}.accessModes`, spec.accessModes),
    ...checkLabelSelector(`${path}.selector`, spec.selector),
    ...(storage === undefined
      ? [required(storagePath, "set resources.requests.storage")]
      : checkPositiveQuantity(storagePath, storage)),
    ...checkClassName(`${path}.storageClassName`, spec.storageClassName),
    ...checkOneOf(`${path}.volumeMode`, spec.volumeMode, VOLUME_MODES),
    ...checkDataSource(`${path}.dataSource`, spec.dataSource),
    ...checkDataSource(`${path}.dataSourceRef`, spec.dataSourceRef),
    ...checkSourcesAgree(path, spec),
    ...checkClassName(`${path}.volumeAttributesClassName`, spec.volumeAttributesClassName),
  ];
}

export function claimSpecWarnings(path: string, { resources }: PersistentVolumeClaimSpec): string[] {
  return (["requests", "limits"] as const).flatMap((list) => {
    const storage = resources[list]?.storage;
    if (storage === undefined || !isFractional(storage)) return [];
    return [`${path}.resources.${list}[storage]: "${storage}" is not a whole number of bytes`];
  });
}

export function classAnnotationWarnings({ annotations }: ObjectMeta): string[] {
  if (annotations?.[CLASS_ANNOTATION] === undefined) return [];
  return [`metadata.annotations[${CLASS_ANNOTATION}]: deprecated; use spec.storageClassName`];
}

export function checkAccessModes(path: string, modes: readonly string[] = []): FieldError[] {
  const known = Object.keys(ACCESS_MODES);
  const distinct = known.filter((mode) => modes.includes(mode));
  return [
    ...when(modes.length === 0, required(path, "give at least one access mode")),
    ...modes.flatMap((mode) => checkOneOf(path, mode, known)),
    ...when(
      distinct.length > 1 && distinct.includes("ReadWriteOncePod"),
      forbidden(path, "ReadWriteOncePod cannot be combined with another access mode"),
    ),
  ];
}

/** An empty name means no class. */
export function checkClassName(path: string, name: string | undefined): FieldError[] {
  return name ? checkName(path, name, dnsSubdomainErrors) : [];
}

function checkDataSource(path: string, source: TypedObjectReference | undefined): FieldError[] {
  if (source === undefined) return [];
  const { apiGroup, kind, name, namespace } = source;
  return [
    ...checkRequired(`${path}.name`, name),
    ...checkRequired(`${path}.kind`, kind),
    ...(apiGroup
      ? lateRule("data source group", checkName(`${path}.apiGroup`, apiGroup, dnsSubdomainErrors))
      : when(
          kind !== "PersistentVolumeClaim",
          invalid(path, kind, "any kind but PersistentVolumeClaim needs an apiGroup"),
        )),
    ...(namespace ? checkName(`${path}.namespace`, namespace, dnsLabelErrors) : []),
  ];
}

function checkSourcesAgree(path: string, { dataSource, dataSourceRef }: PersistentVolumeClaimSpec): FieldError[] {
  if (dataSource === undefined || dataSourceRef === undefined) return [];
  if (dataSourceRef.namespace) return [invalid(path, "dataSource", "must be unset when dataSourceRef has a namespace")];
  const fields = ["apiGroup", "kind", "name"] as const;
  const agree = fields.every((field) => (dataSource[field] ?? null) === (dataSourceRef[field] ?? null));
  return when(!agree, invalid(path, "dataSource", "must match dataSourceRef"));
}
