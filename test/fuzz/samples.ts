export const POD = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "web", labels: { app: "web" }, finalizers: ["a/b"], creationTimestamp: "2025-01-02T03:04:05Z" },
  spec: {
    activeDeadlineSeconds: 30,
    containers: [
      {
        name: "main",
        image: "proa.test/busybox:1",
        args: ["sleep", "1"],
        env: [{ name: "A", value: "b" }],
        ports: [{ containerPort: 80, protocol: "TCP" }],
        resources: { limits: { cpu: "100m" } },
        readinessProbe: { httpGet: { port: "http" } },
      },
    ],
    volumes: [{ name: "scratch", emptyDir: {} }],
  },
};

export const JSON_PATCH = [
  { op: "add", path: "/metadata/labels", value: { "a/b": "c" } },
  { op: "test", path: "/metadata/labels/a~1b", value: "c" },
  { op: "copy", from: "/metadata/labels", path: "/metadata/annotations" },
  { op: "add", path: "/metadata/finalizers", value: ["a/b"] },
  { op: "add", path: "/metadata/finalizers/-", value: "a/c" },
  { op: "move", from: "/metadata/finalizers/0", path: "/metadata/finalizers/1" },
  { op: "replace", path: "/metadata/labels", value: {} },
  { op: "remove", path: "/metadata/finalizers/0" },
];

export const STRATEGIC_PATCH = {
  metadata: { labels: { $patch: "replace", a: "b" }, "$deleteFromPrimitiveList/finalizers": ["a/b"] },
  spec: {
    "$setElementOrder/containers": [{ name: "main" }],
    containers: [{ name: "main", env: [{ name: "A", $patch: "delete" }], ports: [{ containerPort: 81 }] }],
    volumes: [{ name: "scratch", $retainKeys: ["name", "hostPath"], hostPath: { path: "/a" } }],
  },
};

export const FIELDS = {
  "f:metadata": { "f:finalizers": { ".": {}, 'v:"a/b"': {} } },
  "f:spec": { "f:containers": { 'k:{"name":"main"}': { ".": {}, "f:args": { "i:0": {} } } } },
};

export const SELECTORS = ["app=web,tier!=db", "example.com/a in (b, c),!d,e notin (f),g>1"];
export const ACCEPTS = [
  "application/json;as=Table;v=v1;g=meta.k8s.io, application/yaml;q=0.9, */*",
  "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json",
];
