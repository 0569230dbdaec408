export const TIME = "2020-01-02T03:04:05Z";
export const MICRO_TIME = "2020-01-02T03:04:05.000006Z";

export const labels = { app: "web" };
export const selector = { matchLabels: labels, matchExpressions: [{ key: "tier", operator: "NotIn", values: ["db"] }] };
export const container = { name: "main", image: "web:1" };
export const template = { metadata: { labels }, spec: { containers: [container] } };
export const jobTemplate = { spec: { containers: [container], restartPolicy: "Never" } };

export const condition = {
  type: "Ready",
  status: "True",
  lastTransitionTime: TIME,
  reason: "Fine",
  message: "All is well",
};

export const reference = {
  apiVersion: "v1",
  kind: "Pod",
  namespace: "$NAMESPACE",
  name: "web",
  uid: "1",
  resourceVersion: "a",
  fieldPath: "spec",
};

export const nodeTerm = {
  matchExpressions: [{ key: "zone", operator: "In", values: ["a"] }],
  matchFields: [{ key: "metadata.name", operator: "NotIn", values: ["one"] }],
};

export const claimSpec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
export const snapshot = { apiGroup: "snapshot.storage.k8s.io", kind: "VolumeSnapshot", name: "nightly" };

/** A seed for each entry. */
export function seedsFrom(entries: object, toSeed: (value, name: string) => object) {
  return Object.fromEntries(Object.entries(entries).map(([name, value]) => [name, toSeed(value, name)]));
}
