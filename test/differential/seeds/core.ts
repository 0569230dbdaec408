import { LEASES } from "../../../internal/api/generated/coordination-v1.ts";
import * as core from "../../../internal/api/generated/core-v1.ts";
import { EVENTS as GROUP_EVENTS } from "../../../internal/api/generated/events-v1.ts";
import type { Seeds } from "../support/seeds.ts";
import { condition, MICRO_TIME, reference, TIME } from "./parts/common.ts";

const happening = {
  eventTime: MICRO_TIME,
  type: "Normal",
  reason: "Started",
  action: "Start",
  reportingInstance: "one",
};
const repeated = { series: { count: 2, lastObservedTime: MICRO_TIME }, related: reference };
const amounts = { cpu: "2", memory: "1Gi", pods: "10" };
const configSource = { configMap: { namespace: "default", name: "kubelet", kubeletConfigKey: "config" } };
const cpu = (amount: string) => ({ cpu: amount });

export const seeds: Seeds[] = [
  {
    resource: core.EVENTS,
    objects: {
      minimal: { involvedObject: { namespace: "$NAMESPACE" } },
      older: {
        involvedObject: reference,
        reason: "Started",
        message: "It started",
        source: { component: "kubelet", host: "one" },
        firstTimestamp: TIME,
        lastTimestamp: TIME,
        count: 2,
        type: "Warning",
      },
      newer: {
        ...happening,
        ...repeated,
        involvedObject: reference,
        message: "It started",
        reportingComponent: "example.com/agent",
      },
    },
  },
  {
    resource: GROUP_EVENTS,
    objects: {
      minimal: {
        metadata: { name: "brief" },
        ...happening,
        regarding: { namespace: "$NAMESPACE" },
        reportingController: "agent",
      },
      full: {
        ...happening,
        ...repeated,
        regarding: reference,
        note: "It started",
        reportingController: "example.com/agent",
        deprecatedSource: {},
      },
    },
  },
  {
    resource: LEASES,
    objects: {
      minimal: {},
      full: {
        spec: {
          holderIdentity: "one",
          leaseDurationSeconds: 15,
          acquireTime: MICRO_TIME,
          renewTime: MICRO_TIME,
          leaseTransitions: 2,
          strategy: "OldestEmulationVersion",
          preferredHolder: "two",
        },
      },
    },
  },
  {
    resource: core.LIMIT_RANGES,
    objects: {
      minimal: {},
      full: {
        spec: {
          limits: [
            {
              type: "Container",
              min: cpu("100m"),
              defaultRequest: cpu("200m"),
              default: cpu("500m"),
              max: cpu("2"),
              maxLimitRequestRatio: cpu("4"),
            },
            { type: "Pod", max: cpu("4") },
            { type: "PersistentVolumeClaim", min: { storage: "1Gi" } },
          ],
        },
      },
    },
  },
  {
    resource: core.RESOURCE_QUOTAS,
    objects: {
      minimal: {},
      full: {
        spec: {
          hard: amounts,
          scopes: ["NotTerminating"],
          scopeSelector: { matchExpressions: [{ scopeName: "PriorityClass", operator: "In", values: ["high"] }] },
        },
        status: { hard: { ...amounts, "limits.cpu": "4" }, used: cpu("1") },
      },
    },
  },
  {
    resource: core.NAMESPACES,
    objects: {
      minimal: {},
      full: { spec: { finalizers: ["example.com/hold"] }, status: { phase: "Active", conditions: [condition] } },
    },
  },
  {
    resource: core.NODES,
    objects: {
      minimal: {},
      full: {
        spec: {
          podCIDR: "10.42.0.0/24",
          podCIDRs: ["10.42.0.0/24", "2001:db8::/64"],
          providerID: "cloud://one",
          unschedulable: true,
          taints: [{ key: "busy", value: "yes", effect: "NoExecute", timeAdded: TIME }],
          configSource,
          externalID: "one",
        },
        status: {
          capacity: amounts,
          allocatable: amounts,
          phase: "Running",
          conditions: [{ ...condition, lastHeartbeatTime: TIME }],
          addresses: [{ type: "InternalIP", address: "192.0.2.1" }],
          daemonEndpoints: { kubeletEndpoint: { Port: 10250 } },
          nodeInfo: {
            machineID: "1",
            systemUUID: "2",
            bootID: "3",
            kernelVersion: "6.1",
            osImage: "Debian",
            containerRuntimeVersion: "containerd://2",
            kubeletVersion: "v1.34.3",
            kubeProxyVersion: "v1.34.3",
            operatingSystem: "linux",
            architecture: "amd64",
            swap: { capacity: 1024 },
          },
          images: [{ names: ["web:1"], sizeBytes: 1024 }],
          volumesInUse: ["disk"],
          volumesAttached: [{ name: "disk", devicePath: "/dev/a" }],
          config: { assigned: configSource, error: "None" },
          runtimeHandlers: [{ name: "runc", features: { recursiveReadOnlyMounts: true, userNamespaces: true } }],
          features: { supplementalGroupsPolicy: true },
        },
      },
    },
  },
  {
    resource: core.SERVICE_ACCOUNTS,
    objects: {
      minimal: {},
      full: { secrets: [reference], imagePullSecrets: [{ name: "registry" }], automountServiceAccountToken: false },
    },
  },
];
