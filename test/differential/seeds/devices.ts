import { NAMESPACES } from "../../../internal/api/generated/core-v1.ts";
import * as dra from "../../../internal/api/generated/resource-v1.ts";
import type { Seeds } from "../support/seeds.ts";

const time = "2001-02-03T04:05:06Z";
const driver = "gpu.example.com";
const selectors = [{ cel: { expression: 'device.driver == "gpu.example.com"' } }];
const opaque = { driver, parameters: { sharing: "time" } };
const nodeSelector = { nodeSelectorTerms: [{ matchExpressions: [{ key: "rack", operator: "In", values: ["a"] }] }] };
const tolerations = [{ key: "worn", operator: "Equal", value: "yes", effect: "NoExecute", tolerationSeconds: 30 }];
const demand = { deviceClassName: "gpu", selectors, tolerations, capacity: { requests: { memory: "1Gi" } } };
const binding = { bindingConditions: ["Attached"], bindingFailureConditions: ["Lost"] };
const counters = { memory: { value: "8Gi" } };
const device = { driver, pool: "node-1/fast", device: "gpu-0" };
const shareID = "00000000-0000-1000-8000-000000000001";
const pool = { name: "node-1/fast", generation: 2, resourceSliceCount: 1 };

const claimSpec = {
  devices: {
    requests: [
      { name: "main", exactly: { ...demand, allocationMode: "ExactCount", count: 2, adminAccess: true } },
      {
        name: "spare",
        firstAvailable: [
          { name: "all", ...demand, allocationMode: "All" },
          { name: "one", deviceClassName: "gpu" },
        ],
      },
    ],
    constraints: [
      { requests: ["main", "spare/one"], matchAttribute: "example.com/numa", distinctAttribute: "example.com/slot" },
    ],
    config: [{ requests: ["spare"], opaque }],
  },
};

const claimStatus = {
  allocation: {
    devices: {
      results: [
        {
          request: "main",
          ...device,
          adminAccess: true,
          tolerations,
          ...binding,
          shareID,
          consumedCapacity: { memory: "1Gi" },
        },
      ],
      config: [{ source: "FromClaim", requests: ["main"], opaque }],
    },
    nodeSelector,
    allocationTimestamp: time,
  },
  reservedFor: [{ apiGroup: "example.com", resource: "jobs", name: "train", uid: "1" }],
  devices: [
    {
      ...device,
      shareID,
      conditions: [{ type: "Ready", status: "True", reason: "Up", message: "", lastTransitionTime: time }],
      data: { temperature: 40 },
      networkData: { interfaceName: "eth1", ips: ["10.9.8.7/24"], hardwareAddress: "02:00:00:00:00:01" },
    },
  ],
};

const fullDevice = {
  name: "gpu-0",
  attributes: {
    cores: { int: 8 },
    shared: { bool: true },
    model: { string: "a" },
    "example.com/driver": { version: "1.2.3" },
  },
  capacity: {
    memory: {
      value: "8Gi",
      requestPolicy: { default: "1Gi", validValues: ["1Gi"], validRange: { min: "1Gi", max: "2Gi", step: "1Gi" } },
    },
  },
  consumesCounters: [{ counterSet: "board", counters }],
  nodeName: "node-1",
  nodeSelector,
  allNodes: true,
  taints: [{ key: "worn", value: "yes", effect: "NoSchedule", timeAdded: time }],
  bindsToNode: true,
  ...binding,
  allowMultipleAllocations: true,
};

function allowAdminAccess(api) {
  const labels = { "resource.kubernetes.io/admin-access": "true" };
  return api.patch(api.path(NAMESPACES, api.namespace), "merge", { metadata: { labels } });
}

export const seeds: Seeds[] = [
  {
    resource: dra.DEVICE_CLASSES,
    objects: {
      minimal: {},
      full: { spec: { selectors, config: [{ opaque }], extendedResourceName: "example.com/gpu" } },
    },
  },
  {
    resource: dra.RESOURCE_CLAIMS,
    prepare: allowAdminAccess,
    objects: { minimal: {}, full: { spec: claimSpec, status: claimStatus } },
  },
  {
    resource: dra.RESOURCE_CLAIM_TEMPLATES,
    prepare: allowAdminAccess,
    sampled: ["spec.spec.devices"],
    objects: {
      minimal: {},
      full: { spec: { metadata: { labels: { app: "train" }, annotations: { note: "text" } }, spec: claimSpec } },
    },
  },
  {
    resource: dra.RESOURCE_SLICES,
    objects: {
      minimal: { spec: { driver, pool, allNodes: true } },
      full: {
        spec: {
          driver,
          pool,
          nodeName: "node-1",
          devices: [fullDevice],
          perDeviceNodeSelection: true,
          sharedCounters: [{ name: "board", counters }],
        },
      },
      selected: { spec: { driver, pool, nodeSelector } },
    },
  },
];
