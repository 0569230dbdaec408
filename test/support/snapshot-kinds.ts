import { CONTENTS, SNAPSHOT_CLASSES, SNAPSHOTS } from "../../internal/control/local-path/snapshots/kinds.ts";
import { hasCorpus, readCorpusDefinitions } from "./corpus.ts";

export { CONTENTS, SNAPSHOT_CLASSES, SNAPSHOTS };

/** The standard snapshot CRDs where the corpus is at hand, and otherwise ones that take anything. */
export function snapshotDefinitions() {
  if (hasCorpus)
    return readCorpusDefinitions("external-snapshotter").filter(({ spec }) => spec.group === SNAPSHOTS.group);
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return [SNAPSHOT_CLASSES, CONTENTS, SNAPSHOTS].map(({ group, kind, plural, version, namespaced }) => ({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}`, annotations: { "api-approved.kubernetes.io": "unapproved, a stand-in" } },
    spec: {
      group,
      names: { kind, plural },
      scope: namespaced ? "Namespaced" : "Cluster",
      versions: [{ name: version, served: true, storage: true, schema, subresources: { status: {} } }],
    },
  }));
}

export function snapshotOf(name, source, spec = {}) {
  return {
    apiVersion: "snapshot.storage.k8s.io/v1",
    kind: "VolumeSnapshot",
    metadata: { namespace: "default", name },
    spec: { source: typeof source === "string" ? { persistentVolumeClaimName: source } : source, ...spec },
  };
}

export const fromSnapshot = (name) => ({ dataSource: { apiGroup: SNAPSHOTS.group, kind: SNAPSHOTS.kind, name } });
export const fromClaim = (name) => ({ dataSource: { kind: "PersistentVolumeClaim", name } });
