import { BINDINGS, POD_TEMPLATES, PODS } from "../../../internal/api/generated/core-v1.ts";
import type { Seeds } from "../support/seeds.ts";
import { condition, container, labels, reference, seedsFrom, TIME, template } from "./parts/common.ts";
import { POD_SPECS, VOLUME_SOURCES } from "./parts/pod-specs.ts";

const containers = [container];
const amounts = { cpu: "1" };
const ended = {
  exitCode: 0,
  signal: 9,
  reason: "Completed",
  message: "Done",
  startedAt: TIME,
  finishedAt: TIME,
  containerID: "cri://0",
};
const containerStatus = {
  name: "main",
  state: { running: { startedAt: TIME } },
  lastState: { terminated: ended },
  ready: true,
  restartCount: 1,
  image: "web:1",
  imageID: "web@1",
  containerID: "cri://1",
  started: true,
  allocatedResources: amounts,
  resources: { requests: amounts, limits: amounts },
  volumeMounts: [{ name: "data", mountPath: "/data", readOnly: true, recursiveReadOnly: "Enabled" }],
  user: { linux: { uid: 1, gid: 2, supplementalGroups: [3] } },
  allocatedResourcesStatus: [{ name: "example.com/gpu", resources: [{ resourceID: "1", health: "Healthy" }] }],
  stopSignal: "SIGINT",
};

const running = {
  spec: { containers, nodeName: "one", resourceClaims: [{ name: "gpu", resourceClaimTemplateName: "gpu" }] },
  status: {
    observedGeneration: 1,
    phase: "Running",
    conditions: [{ ...condition, observedGeneration: 1, lastProbeTime: TIME }],
    message: "All is well",
    reason: "Fine",
    nominatedNodeName: "two",
    hostIP: "192.0.2.1",
    hostIPs: [{ ip: "192.0.2.1" }, { ip: "2001:db8::1" }],
    podIP: "10.42.0.2",
    podIPs: [{ ip: "10.42.0.2" }, { ip: "2001:db8::2" }],
    startTime: TIME,
    containerStatuses: [containerStatus],
    qosClass: "BestEffort",
    resize: "InProgress",
    resourceClaimStatuses: [{ name: "gpu", resourceClaimName: "gpu-1" }],
    extendedResourceClaimStatus: { resourceClaimName: "extended", requestMappings: [] },
  },
};

const finished = {
  spec: { containers, initContainers: [{ name: "setup", image: "setup:1" }], restartPolicy: "Never" },
  status: {
    phase: "Failed",
    initContainerStatuses: [{ name: "setup", state: { terminated: { exitCode: 0 } } }],
    containerStatuses: [{ name: "main", state: { terminated: { exitCode: 1 } } }],
    ephemeralContainerStatuses: [{ name: "debug", state: { waiting: { reason: "Pulling", message: "Soon" } } }],
  },
};

// Admission would add a token volume to each, and with it the same cases again.
const podWith = (spec: object) => ({
  metadata: { labels: { ...labels, hash: "1", tenant: "a" } },
  spec: { ...spec, automountServiceAccountToken: false },
});

export const seeds: Seeds[] = [
  {
    resource: PODS,
    objects: {
      minimal: { spec: { containers } },
      running,
      finished,
      ...seedsFrom(POD_SPECS, podWith),
      ...seedsFrom(VOLUME_SOURCES, (source, name) =>
        podWith({ containers, volumes: [{ name: "data", [name]: source }] }),
      ),
    },
  },
  {
    resource: POD_TEMPLATES,
    objects: {
      minimal: { template: { spec: { containers } } },
      // No admission stands between these fields and their rules, as it does in a pod.
      admitted: {
        template: {
          metadata: { ...template.metadata, annotations: { note: "text" } },
          spec: {
            containers,
            priority: 1,
            preemptionPolicy: "Never",
            runtimeClassName: "vm",
            overhead: amounts,
            serviceAccount: "web",
          },
        },
      },
    },
  },
  {
    resource: BINDINGS,
    objects: {
      minimal: { metadata: { name: "unbound" }, target: { name: "one" } },
      full: { metadata: { name: "unplaced", annotations: { note: "text" } }, target: { ...reference, kind: "Node" } },
    },
    prepare: (api) =>
      Promise.all(
        ["unbound", "unplaced"].map((name) => api.post(api.path(PODS), { metadata: { name }, spec: { containers } })),
      ),
  },
];
