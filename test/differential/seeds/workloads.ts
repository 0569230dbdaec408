import * as apps from "../../../internal/api/generated/apps-v1.ts";
import { CRON_JOBS, JOBS } from "../../../internal/api/generated/batch-v1.ts";
import { REPLICATION_CONTROLLERS } from "../../../internal/api/generated/core-v1.ts";
import type { Seeds } from "../support/seeds.ts";
import { claimSpec, condition, jobTemplate, labels, reference, selector, TIME, template } from "./parts/common.ts";

const sampled = ["spec.template.spec", "spec.template.metadata"];
const minimal = { spec: { selector: { matchLabels: labels }, template } };
const common = { selector, template, minReadySeconds: 5 };
const counts = { observedGeneration: 1, replicas: 3, readyReplicas: 2, availableReplicas: 1, conditions: [condition] };
const rollingUpdate = (values: object) => ({ type: "RollingUpdate", rollingUpdate: values });
const minimalWith = (spec: object) => ({ spec: { ...minimal.spec, ...spec } });

const indexed = {
  template: jobTemplate,
  completionMode: "Indexed",
  completions: 5,
  parallelism: 2,
  backoffLimitPerIndex: 1,
  maxFailedIndexes: 2,
  successPolicy: { rules: [{ succeededIndexes: "0-2", succeededCount: 2 }] },
  podFailurePolicy: {
    rules: [
      { action: "FailIndex", onExitCodes: { containerName: "main", operator: "In", values: [2, 42] } },
      { action: "Ignore", onPodConditions: [{ type: "DisruptionTarget", status: "True" }] },
    ],
  },
};
const queued = {
  template: jobTemplate,
  suspend: true,
  activeDeadlineSeconds: 100,
  backoffLimit: 2,
  ttlSecondsAfterFinished: 100,
  podReplacementPolicy: "Failed",
  managedBy: "example.com/queue",
};

export const seeds: Seeds[] = [
  {
    resource: apps.DEPLOYMENTS,
    sampled,
    objects: {
      minimal,
      full: {
        spec: {
          ...common,
          replicas: 3,
          strategy: rollingUpdate({ maxUnavailable: 0, maxSurge: "10%" }),
          revisionHistoryLimit: 2,
          paused: true,
          progressDeadlineSeconds: 60,
        },
        status: {
          ...counts,
          updatedReplicas: 2,
          unavailableReplicas: 2,
          terminatingReplicas: 1,
          collisionCount: 1,
          conditions: [{ ...condition, lastUpdateTime: TIME }],
        },
      },
      recreated: minimalWith({ strategy: { type: "Recreate" } }),
    },
  },
  {
    resource: apps.REPLICA_SETS,
    sampled,
    objects: {
      minimal,
      full: {
        spec: { ...common, replicas: 3 },
        status: { ...counts, fullyLabeledReplicas: 3, terminatingReplicas: 1 },
      },
    },
  },
  {
    resource: REPLICATION_CONTROLLERS,
    sampled,
    objects: {
      minimal: { spec: { template } },
      full: { spec: { ...common, selector: labels, replicas: 3 }, status: { ...counts, fullyLabeledReplicas: 3 } },
    },
  },
  {
    resource: apps.DAEMON_SETS,
    sampled,
    objects: {
      minimal,
      full: {
        spec: {
          ...common,
          updateStrategy: rollingUpdate({ maxUnavailable: 0, maxSurge: "10%" }),
          revisionHistoryLimit: 2,
        },
        status: {
          observedGeneration: 1,
          desiredNumberScheduled: 7,
          currentNumberScheduled: 6,
          updatedNumberScheduled: 5,
          numberReady: 4,
          numberAvailable: 3,
          numberUnavailable: 2,
          numberMisscheduled: 1,
          collisionCount: 1,
          conditions: [condition],
        },
      },
      manual: minimalWith({ updateStrategy: { type: "OnDelete" } }),
    },
  },
  {
    resource: apps.STATEFUL_SETS,
    // Upstream turns the claims into volumes in a random order.
    mask({ body }) {
      body.causes &&= body.causes.map((cause) => cause.replace(/volumes\[\d+\]/, "volumes[]")).sort();
    },
    sampled: [...sampled, "spec.volumeClaimTemplates[].metadata"],
    objects: {
      minimal,
      full: {
        spec: {
          ...common,
          replicas: 3,
          volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claimSpec, status: { phase: "Bound" } }],
          serviceName: "web",
          podManagementPolicy: "Parallel",
          updateStrategy: rollingUpdate({ partition: 1, maxUnavailable: 2 }),
          revisionHistoryLimit: 2,
          persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete", whenScaled: "Retain" },
          ordinals: { start: 1 },
        },
        status: {
          ...counts,
          currentReplicas: 1,
          updatedReplicas: 2,
          currentRevision: "a",
          updateRevision: "b",
          collisionCount: 1,
        },
      },
      manual: minimalWith({ updateStrategy: { type: "OnDelete" } }),
    },
  },
  {
    resource: apps.CONTROLLER_REVISIONS,
    objects: {
      minimal: { data: {} },
      full: {
        metadata: {
          ownerReferences: [{ apiVersion: "apps/v1", kind: "DaemonSet", name: "web", uid: "1", controller: true }],
        },
        data: { spec: { a: 1 } },
        revision: 2,
      },
    },
  },
  {
    resource: JOBS,
    sampled,
    objects: {
      minimal: { spec: { template: jobTemplate } },
      queued: { spec: queued, status: { conditions: [{ ...condition, type: "Suspended", lastProbeTime: TIME }] } },
      indexed: {
        spec: indexed,
        status: {
          startTime: TIME,
          active: 2,
          ready: 1,
          terminating: 1,
          succeeded: 2,
          failed: 1,
          completedIndexes: "0,2",
          failedIndexes: "1",
          uncountedTerminatedPods: { succeeded: ["a"], failed: ["b"] },
        },
      },
      complete: {
        spec: { manualSelector: true, selector, template: { ...jobTemplate, metadata: { labels } } },
        status: {
          startTime: TIME,
          completionTime: "2020-01-02T04:00:00Z",
          succeeded: 1,
          conditions: ["SuccessCriteriaMet", "Complete"].map((type) => ({ ...condition, type })),
        },
      },
      failed: {
        spec: { template: jobTemplate },
        status: { startTime: TIME, conditions: ["FailureTarget", "Failed"].map((type) => ({ type, status: "True" })) },
      },
    },
  },
  {
    resource: CRON_JOBS,
    sampled: ["spec.jobTemplate.metadata", "spec.jobTemplate.spec.template"],
    objects: {
      minimal: { spec: { schedule: "@daily", jobTemplate: { spec: { template: jobTemplate } } } },
      full: {
        spec: {
          schedule: "*/5 1-3 * jan mon",
          timeZone: "Etc/UTC",
          startingDeadlineSeconds: 100,
          concurrencyPolicy: "Forbid",
          suspend: true,
          jobTemplate: { metadata: { labels }, spec: { ...queued, ...indexed } },
          successfulJobsHistoryLimit: 1,
          failedJobsHistoryLimit: 2,
        },
        status: { active: [reference], lastScheduleTime: TIME, lastSuccessfulTime: TIME },
      },
    },
  },
];
