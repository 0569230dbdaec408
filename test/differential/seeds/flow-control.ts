import { expect } from "vitest";
import { FLOW_SCHEMAS, PRIORITY_LEVEL_CONFIGURATIONS } from "../../../internal/api/generated/flowcontrol-v1.ts";
import type { Seeds } from "../support/seeds.ts";

const priorityLevelConfiguration = { name: "workload-low" };
const lastTransitionTime = "2001-02-03T04:05:06Z";
const condition = { type: "Reviewed", status: "True", lastTransitionTime, reason: "Read", message: "by the team" };
const dangling = { type: "Dangling", status: "False", lastTransitionTime, reason: "Found" };
const found = 'This FlowSchema references the PriorityLevelConfiguration object named "workload-low" and it exists';
const rule = {
  subjects: [
    { kind: "User", user: { name: "alice" } },
    { kind: "Group", group: { name: "developers" } },
    { kind: "ServiceAccount", serviceAccount: { namespace: "ci", name: "*" } },
  ],
  resourceRules: [
    { verbs: ["get", "list"], apiGroups: ["apps"], resources: ["deployments"], namespaces: ["ci"] },
    { verbs: ["*"], apiGroups: ["*"], resources: ["*"], clusterScope: true, namespaces: ["*"] },
  ],
  nonResourceRules: [{ verbs: ["get"], nonResourceURLs: ["/healthz", "/logs/*"] }],
};

export const seeds: Seeds[] = [
  {
    resource: FLOW_SCHEMAS,
    settle: (api, path) =>
      expect.poll(async () => (await api.get(path)).json.status.conditions, { timeout: 20_000 }).toBeDefined(),
    objects: {
      minimal: { spec: { priorityLevelConfiguration } },
      full: {
        spec: {
          priorityLevelConfiguration,
          matchingPrecedence: 700,
          distinguisherMethod: { type: "ByUser" },
          rules: [rule],
        },
        // With the server's own condition as it would set it, so that it leaves the status alone.
        status: { conditions: [condition, { ...dangling, message: found }] },
      },
    },
  },
  {
    resource: PRIORITY_LEVEL_CONFIGURATIONS,
    objects: {
      minimal: { spec: { type: "Limited", limited: { limitResponse: { type: "Reject" } } } },
      full: {
        spec: {
          type: "Limited",
          limited: {
            nominalConcurrencyShares: 10,
            lendablePercent: 20,
            borrowingLimitPercent: 150,
            limitResponse: { type: "Queue", queuing: { queues: 16, handSize: 4, queueLengthLimit: 20 } },
          },
        },
        status: { conditions: [condition] },
      },
    },
  },
];
