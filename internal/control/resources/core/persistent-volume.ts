import { type FieldError, forbidden, invalid } from "../../../api/field-error.ts";
import {
  PERSISTENT_VOLUMES,
  type PersistentVolume,
  type PersistentVolumeSpec,
  type VolumeNodeAffinity,
} from "../../../api/generated/core-v1.ts";
import { clone, semanticEqual } from "../../../api/json.ts";
import { formatTime } from "../../../api/time.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { spelledInWarnings } from "../pod/warnings.ts";
import { checkImmutable } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { checkAgainstOld } from "../validation/late-rules.ts";
import { FORMER_NODE_LABELS, nodeSelectorTermWarnings } from "../validation/node-selector.ts";
import { classAnnotationWarnings } from "./persistent-volume-claim-spec.ts";
import { volumeColumns } from "./persistent-volume-columns.ts";
import { type SourceName, sourcesOf } from "./persistent-volume-sources.ts";
import { checkVolumeSpec, setVolumeSpecDefaults } from "./persistent-volume-spec.ts";

const MOUNT_OPTIONS_ANNOTATION = "volume.beta.kubernetes.io/mount-options";
const WITHOUT_MOUNT_OPTIONS: SourceName[] = [
  "hostPath",
  "flocker",
  "fc",
  "flexVolume",
  "portworxVolume",
  "scaleIO",
  "local",
  "storageos",
  "csi",
];
const REMOVED_DRIVERS: SourceName[] = ["cephfs", "photonPersistentDisk", "scaleIO", "storageos", "glusterfs", "rbd"];

export const persistentVolumeStrategy: Strategy<PersistentVolume> = {
  resource: PERSISTENT_VOLUMES,
  setDefaults({ spec, status }) {
    setVolumeSpecDefaults(spec);
    status.phase ||= "Pending";
  },
  prepareForCreate(volume, { cluster }) {
    volume.status = { phase: "Pending", lastPhaseTransitionTime: formatTime(cluster.clock.nowMs()) };
  },
  prepareForUpdate(volume, old) {
    volume.status = clone(old.status);
  },
  validate: checkVolume,
  validateUpdate: (volume, old) => [
    ...checkAgainstOld(volume, old, checkVolume),
    ...checkChanges(volume.spec, old.spec),
  ],
  warnings: volumeWarnings,
  ignoredFields: ["status"],
  columns: volumeColumns,
  deletion: { returnsObject: true },
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(volume, old, { cluster }) {
        volume.spec = clone(old.spec);
        const { status } = volume;
        const before = old.status.lastPhaseTransitionTime;
        status.lastPhaseTransitionTime ??= before;
        if (status.phase !== old.status.phase && status.lastPhaseTransitionTime === before) {
          status.lastPhaseTransitionTime = formatTime(cluster.clock.nowMs());
        }
      },
      ignoredFields: ["spec"],
    },
  },
};

function checkVolume({ metadata, spec }: PersistentVolume): FieldError[] {
  const hasOptions = metadata.annotations?.[MOUNT_OPTIONS_ANNOTATION] !== undefined;
  return [
    ...checkVolumeSpec("spec", spec, metadata.name),
    ...when(
      hasOptions && sourcesOf(spec).every((name) => WITHOUT_MOUNT_OPTIONS.includes(name)),
      forbidden(
        `metadata.annotations.${MOUNT_OPTIONS_ANNOTATION}`,
        "this volume type ignores it: use spec.mountOptions",
      ),
    ),
  ];
}

function checkChanges(spec: PersistentVolumeSpec, old: PersistentVolumeSpec): FieldError[] {
  // A CSI volume may gain the secret that expanding it takes.
  const allowed = {
    ...old,
    csi: old.csi && { controllerExpandSecretRef: spec.csi?.controllerExpandSecretRef, ...old.csi },
  };
  const sourceChanged = [...sourcesOf(spec), ...sourcesOf(old)].some(
    (name) => !semanticEqual(spec[name], allowed[name]),
  );
  return [
    ...when(
      sourceChanged,
      forbidden("spec.persistentvolumesource", "spec.persistentvolumesource is immutable after creation"),
    ),
    ...checkImmutable("volumeMode", spec.volumeMode, old.volumeMode),
    ...when(
      old.nodeAffinity && !onlyRenamesLabels(spec.nodeAffinity, old.nodeAffinity),
      invalid(
        "nodeAffinity",
        spec.nodeAffinity ?? null,
        "field is immutable, but for moving to a node label's newer key",
      ),
    ),
    ...when(
      old.volumeAttributesClassName !== undefined && spec.volumeAttributesClassName === undefined,
      forbidden("spec.volumeAttributesClassName", "cannot be removed: name another class"),
    ),
  ];
}

/** As upstream, a key may also be emptied: that is refused as a bad key instead. */
function onlyRenamesLabels(affinity: VolumeNodeAffinity | undefined, old: VolumeNodeAffinity): boolean {
  const requirementsOf = (it: VolumeNodeAffinity | undefined) =>
    (it?.required?.nodeSelectorTerms ?? []).flatMap(({ matchExpressions = [], matchFields = [] }) => [
      ...matchExpressions,
      ...matchFields,
    ]);
  const renamed = clone(old);
  const wanted = requirementsOf(affinity);
  for (const [index, requirement] of requirementsOf(renamed).entries()) {
    const successor = (requirement.key.includes("beta.") && FORMER_NODE_LABELS.get(requirement.key)) || "";
    if (wanted[index]?.key === successor) requirement.key = successor;
  }
  return semanticEqual(affinity, renamed);
}

function volumeWarnings({ metadata, spec }: PersistentVolume): string[] {
  const terms = spec.nodeAffinity?.required?.nodeSelectorTerms ?? [];
  return [
    ...classAnnotationWarnings(metadata),
    ...(metadata.annotations?.[MOUNT_OPTIONS_ANNOTATION] === undefined
      ? []
      : [`metadata.annotations[${MOUNT_OPTIONS_ANNOTATION}]: deprecated; use spec.mountOptions`]),
    ...(spec.persistentVolumeReclaimPolicy === "Recycle"
      ? ["spec.persistentVolumeReclaimPolicy: Recycle is deprecated; provision volumes through a StorageClass"]
      : []),
    ...terms.flatMap((term, index) =>
      nodeSelectorTermWarnings(`spec.nodeAffinity.required.nodeSelectorTerms[${index}]`, term),
    ),
    ...REMOVED_DRIVERS.filter((name) => spec[name]).map(
      (name) => `spec.${spelledInWarnings(name)}: no node can mount this type; use a CSI driver`,
    ),
  ];
}
