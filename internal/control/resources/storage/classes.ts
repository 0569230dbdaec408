import { duplicate, type FieldError, forbidden, invalid, required, tooLong } from "../../../api/field-error.ts";
import type { TopologySelectorTerm } from "../../../api/generated/core-v1.ts";
import {
  STORAGE_CLASSES,
  type StorageClass,
  VOLUME_ATTRIBUTES_CLASSES,
  type VolumeAttributesClass,
} from "../../../api/generated/storage-v1.ts";
import { own, semanticEqual } from "../../../api/json.ts";
import { qualifiedNameErrors } from "../../../api/names.ts";
import { betaProtobufFormat } from "../../apiserver/cache/stored-format.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkEach, checkImmutable, checkName, checkOneOf, checkRequired, uniqueness } from "../validation/basics.ts";
import { present, when } from "../validation/combinators.ts";
import { nodeLabelWarnings } from "../validation/node-selector.ts";

const MAX_PARAMETERS = 512;
const MAX_MAP_BYTES = 256 * 1024;
const DEFAULT_MARKS = [
  "storageclass.kubernetes.io/is-default-class",
  "storageclass.beta.kubernetes.io/is-default-class",
];

export const storageClassStrategy: Strategy<StorageClass> = {
  resource: STORAGE_CLASSES,
  setDefaults(storageClass) {
    storageClass.reclaimPolicy ??= "Delete";
    storageClass.volumeBindingMode ??= "Immediate";
  },
  validate: checkStorageClass,
  validateUpdate: (storageClass, old) => [
    ...checkStorageClass(storageClass),
    ...checkFixed(storageClass, old, ["parameters", "provisioner", "reclaimPolicy"]),
    ...checkImmutable("volumeBindingMode", storageClass.volumeBindingMode, old.volumeBindingMode),
  ],
  warnings: ({ allowedTopologies = [] }) =>
    allowedTopologies.flatMap(({ matchLabelExpressions = [] }, term) =>
      matchLabelExpressions.flatMap(({ key }, index) =>
        nodeLabelWarnings(`allowedTopologies[${term}].matchLabelExpressions[${index}].key`, key),
      ),
    ),
  deletion: { returnsObject: true },
  columns: [
    {
      ...nameColumn,
      cell: ({ metadata: { name, annotations } }) =>
        DEFAULT_MARKS.some((key) => own(annotations, key) === "true") ? `${name} (default)` : name,
    },
    { name: "Provisioner", description: "What makes its volumes.", cell: (it) => it.provisioner },
    { name: "ReclaimPolicy", description: "What becomes of a released volume.", cell: (it) => it.reclaimPolicy },
    { name: "VolumeBindingMode", description: "When a claim gets its volume.", cell: (it) => it.volumeBindingMode },
    {
      name: "AllowVolumeExpansion",
      description: "Whether its volumes may grow.",
      cell: ({ allowVolumeExpansion = false }) => allowVolumeExpansion,
    },
    ageColumn,
  ],
};

export const volumeAttributesClassStrategy: Strategy<VolumeAttributesClass> = {
  resource: VOLUME_ATTRIBUTES_CLASSES,
  storedFormat: betaProtobufFormat(VOLUME_ATTRIBUTES_CLASSES, "v1beta1"),
  validate: checkAttributesClass,
  validateUpdate: (attributesClass, old) => [
    ...checkAttributesClass(attributesClass),
    ...checkFixed(attributesClass, old, ["driverName", "parameters"]),
  ],
  deletion: { returnsObject: true },
  columns: [
    nameColumn,
    { name: "DriverName", description: "The CSI driver that it is for.", cell: (it) => it.driverName },
    ageColumn,
  ],
};

export function checkMapSize(path: string, map: Record<string, string> = {}): FieldError[] {
  const totalBytes = Buffer.byteLength(Object.entries(map).flat().join(""));
  return when(totalBytes > MAX_MAP_BYTES, tooLong(path, MAX_MAP_BYTES));
}

function checkStorageClass(storageClass: StorageClass): FieldError[] {
  return [
    ...checkProvisioner("provisioner", storageClass.provisioner),
    ...checkParameters(storageClass.parameters),
    ...checkOneOf("reclaimPolicy", storageClass.reclaimPolicy || undefined, ["Delete", "Retain"]),
    ...checkOneOf("volumeBindingMode", storageClass.volumeBindingMode, ["Immediate", "WaitForFirstConsumer"]),
    ...checkTopologies(storageClass.allowedTopologies),
  ];
}

function checkAttributesClass({ driverName, parameters }: VolumeAttributesClass): FieldError[] {
  return [
    ...checkProvisioner("driverName", driverName),
    ...checkParameters(parameters),
    ...when(parameters === undefined, required("parameters", "give at least one")),
  ];
}

function checkFixed<T>(object: T, old: T, names: (keyof T & string)[]): FieldError[] {
  const changed = names.filter((name) => !semanticEqual(object[name], old[name]));
  return changed.map((name) => forbidden(name, `updates to ${name} are forbidden.`));
}

function checkProvisioner(path: string, name: string): FieldError[] {
  return checkRequired(path, name, () => qualifiedNameErrors(name.toLowerCase()));
}

function checkParameters(parameters: Record<string, string> = {}): FieldError[] {
  const keys = Object.keys(parameters);
  if (keys.length > MAX_PARAMETERS) {
    return [{ type: "FieldValueTooLong", field: "parameters", detail: `may have at most ${MAX_PARAMETERS} keys` }];
  }
  return [
    ...when(keys.includes(""), invalid("parameters", "", "a key may not be empty")),
    ...checkMapSize("parameters", parameters),
  ];
}

function checkTopologies(terms: TopologySelectorTerm[] | undefined): FieldError[] {
  // Upstream calls an empty term a duplicate too.
  const seen = new Set(["[]"]);
  return checkEach("allowedTopologies", terms, (termPath, { matchLabelExpressions = [] }) => {
    const path = `${termPath}.matchLabelExpressions`;
    const uniqueKey = uniqueness();
    const errors = checkEach(path, matchLabelExpressions, (at, { key, values }) => [
      ...present(`${at}.values`, values),
      ...checkEach(`${at}.values`, values, uniqueness()),
      ...checkName(`${at}.key`, key, qualifiedNameErrors),
      ...uniqueKey(`${at}.key`, key),
    ]);
    // Order does not make two terms different.
    const byKey = new Map(matchLabelExpressions.map(({ key, values }) => [key, [...new Set(values)].sort()]));
    const meaning = JSON.stringify([...byKey].sort());
    if (seen.has(meaning)) errors.push(duplicate(path, matchLabelExpressions));
    seen.add(meaning);
    return errors;
  });
}
