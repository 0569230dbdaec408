import { type FieldError, forbidden, notSupported } from "../../../api/field-error.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  type PersistentVolumeClaim,
  type PersistentVolumeClaimSpec,
} from "../../../api/generated/core-v1.ts";
import { clone } from "../../../api/json.ts";
import { qualifiedNameErrors } from "../../../api/names.ts";
import { setClaimSpecDefaults } from "../../../api/pod-defaults/volumes.ts";
import { compareQuantities } from "../../../api/quantity.ts";
import { roundResourceLists } from "../../../api/resource-lists.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { sameSpec } from "../pod/equality.ts";
import { checkImmutable, checkName, checkOneOf } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { checkNonNegativeQuantity, isNativeResource } from "../validation/resources.ts";
import {
  CLASS_ANNOTATION,
  checkClaimSpec,
  claimSpecWarnings,
  classAnnotationWarnings,
} from "./persistent-volume-claim-spec.ts";
import { claimColumns } from "./persistent-volume-columns.ts";

const RESIZE_STATES = [
  "ControllerResizeInProgress",
  "ControllerResizeInfeasible",
  "NodeResizeInProgress",
  "NodeResizeInfeasible",
  "NodeResizePending",
];

export const persistentVolumeClaimStrategy: Strategy<PersistentVolumeClaim> = {
  resource: PERSISTENT_VOLUME_CLAIMS,
  setDefaults({ spec, status }) {
    setClaimSpecDefaults(spec);
    status.phase ||= "Pending";
    roundResourceLists(status.capacity, status.allocatedResources);
  },
  prepareForCreate(claim) {
    claim.status = {};
    settleDataSources(claim.spec, undefined);
  },
  prepareForUpdate(claim, old) {
    claim.status = clone(old.status);
    settleDataSources(claim.spec, old.spec);
  },
  validate: ({ spec }) => checkClaimSpec("spec", spec),
  validateUpdate: (claim, old) => [
    ...checkSpecAgain(claim.spec, old.spec),
    ...checkFixedFields(claim, old),
    ...checkRequestChanges(claim, old),
  ],
  warnings: ({ metadata, spec }) => [...classAnnotationWarnings(metadata), ...claimSpecWarnings("spec", spec)],
  ignoredFields: ["status"],
  columns: claimColumns,
  deletion: { returnsObject: true },
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(claim, old) {
        claim.spec = clone(old.spec);
      },
      validateUpdate: checkStatus,
      ignoredFields: ["spec"],
    },
  },
};

function settleDataSources(spec: PersistentVolumeClaimSpec, old: PersistentVolumeClaimSpec | undefined): void {
  // A source in another namespace needs the gate CrossNamespaceVolumeDataSource, which is off.
  if (spec.dataSourceRef?.namespace && !old?.dataSourceRef) delete spec.dataSourceRef;
  // The older field has always been dropped, not refused, when it names another kind.
  const hasOnlyOlderField = !spec.dataSourceRef && !old?.dataSource && !old?.dataSourceRef;
  if (hasOnlyOlderField && !namesClaimOrSnapshot(spec)) delete spec.dataSource;
  mirrorDataSources(spec);
}

function namesClaimOrSnapshot({ dataSource }: PersistentVolumeClaimSpec): boolean {
  if (dataSource?.kind === "VolumeSnapshot") return dataSource.apiGroup === "snapshot.storage.k8s.io";
  return dataSource?.kind === "PersistentVolumeClaim" && !dataSource.apiGroup;
}

function mirrorDataSources(spec: PersistentVolumeClaimSpec): void {
  const source = spec.dataSource ?? (spec.dataSourceRef?.namespace ? undefined : spec.dataSourceRef);
  if (source === undefined) return;
  const { apiGroup, kind, name } = source;
  spec.dataSource ??= { apiGroup, kind, name };
  spec.dataSourceRef ??= { apiGroup, kind, name };
}

/** A claim from before groups were checked may have any, and must stay writable. */
function checkSpecAgain(spec: PersistentVolumeClaimSpec, old: PersistentVolumeClaimSpec): FieldError[] {
  const hadGroup = typeof (old.dataSource?.apiGroup ?? old.dataSourceRef?.apiGroup) === "string";
  return checkClaimSpec("spec", spec).filter(({ field }) => !(hadGroup && field.endsWith(".apiGroup")));
}

function checkFixedFields({ metadata, spec, status }: PersistentVolumeClaim, old: PersistentVolumeClaim): FieldError[] {
  const [annotated, wasAnnotated] = [metadata, old.metadata].map(({ annotations }) => annotations?.[CLASS_ANNOTATION]);
  // A claim without the field may gain it, if that agrees with the annotation that came before the field.
  const gainsClass =
    old.spec.storageClassName === undefined &&
    spec.storageClassName !== undefined &&
    spec.storageClassName === (wasAnnotated ?? spec.storageClassName);

  const allowed = clone(old.spec);
  mirrorDataSources(allowed);
  allowed.volumeName ??= spec.volumeName;
  if (gainsClass) allowed.storageClassName = spec.storageClassName;
  if (status.phase === "Bound") {
    const storage = spec.resources.requests?.storage;
    if (storage !== undefined) allowed.resources.requests = { ...allowed.resources.requests, storage };
    else if (spec.resources.requests) delete allowed.resources.requests?.storage;
    allowed.volumeAttributesClassName = spec.volumeAttributesClassName;
  }
  const why =
    "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims";
  return [
    ...(gainsClass && annotated === undefined
      ? []
      : checkImmutable(`metadata.annotations.${CLASS_ANNOTATION}`, annotated ?? "", wasAnnotated ?? "")),
    ...when(!sameSpec(spec, allowed), forbidden("spec", why)),
    ...checkImmutable("volumeMode", spec.volumeMode, old.spec.volumeMode),
  ];
}

function checkRequestChanges({ spec }: PersistentVolumeClaim, old: PersistentVolumeClaim): FieldError[] {
  const size = spec.resources.requests?.storage ?? "0";
  // An expansion that failed may be taken back, but no volume shrinks.
  const shrinks =
    compareQuantities(size, old.spec.resources.requests?.storage ?? "0") < 0 &&
    compareQuantities(size, old.status.capacity?.storage ?? "0") <= 0;
  const dropsClass =
    !spec.volumeAttributesClassName && spec.volumeAttributesClassName !== old.spec.volumeAttributesClassName;
  return [
    ...when(shrinks, forbidden("spec.resources.requests.storage", "field can not be less than status.capacity")),
    ...when(
      dropsClass && old.status.currentVolumeAttributesClassName !== undefined,
      forbidden("spec.volumeAttributesClassName", "cannot be removed once it is applied: name another class"),
    ),
  ];
}

function checkStatus({ status }: PersistentVolumeClaim): FieldError[] {
  const { capacity = {}, allocatedResources = {}, allocatedResourceStatuses = {} } = status;
  const [statesPath, allocatedPath] = ["status.allocatedResourceStatuses", "status.allocatedResources"];
  return [
    ...Object.entries(capacity).flatMap(([name, amount]) =>
      checkNonNegativeQuantity(`status.capacity[${name}]`, amount),
    ),
    ...Object.entries(allocatedResourceStatuses).flatMap(([name, state]) => [
      ...checkResourceKey(statesPath, name),
      ...checkOneOf(statesPath, state, RESIZE_STATES),
    ]),
    ...Object.entries(allocatedResources).flatMap(([name, amount]) => {
      const errors = checkResourceKey(allocatedPath, name);
      return errors.length > 0 ? errors : checkNonNegativeQuantity(`${allocatedPath}[${name}]`, amount);
    }),
  ];
}

function checkResourceKey(path: string, name: string): FieldError[] {
  const errors = checkName(path, name, qualifiedNameErrors);
  return errors.length === 0 && isNativeResource(name) && name !== "storage"
    ? [notSupported(path, name, ["storage"])]
    : errors;
}
