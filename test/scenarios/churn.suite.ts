import { expect } from "vitest";
import {
  CONTROLLER_REVISIONS,
  DAEMON_SETS,
  DEPLOYMENTS,
  REPLICA_SETS,
  STATEFUL_SETS,
} from "../../internal/api/generated/apps-v1.ts";
import { CRON_JOBS, JOBS } from "../../internal/api/generated/batch-v1.ts";
import { PERSISTENT_VOLUME_CLAIMS, PODS } from "../../internal/api/generated/core-v1.ts";
import { isTerminating } from "../../internal/api/owners.ts";
import { ignoring } from "../../internal/api/status.ts";
import { Informer } from "../../internal/client/informer.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { silentLogger } from "../../internal/log/logger.ts";
import { startPart } from "../support/running.ts";
import { jobOf, podOf } from "../support/scenario.ts";
import { FAILING_IMAGE, FLAKY_IMAGE, SIMULATED_NODES, SUCCEEDING_IMAGE } from "../support/simulated-nodes.ts";
import { createOverdue } from "./cron-job.suite.ts";
import { CLAIM_TEMPLATES } from "./stateful-set.suite.ts";

// With characters that Go escapes, since upstream compares revisions byte for byte.
const labelled = (app) => ({ metadata: { labels: { app }, annotations: { script: "a > b && c" } } });
const NODES = SIMULATED_NODES.length;
const rolled = (count) => ({ replicas: count, updatedReplicas: count, availableReplicas: count });
const ending = (type) => expect.arrayContaining([expect.objectContaining({ type, status: "True" })]);

/** `pods` is how many each needs in all, for one template. */
const SETS = [
  { resource: DEPLOYMENTS, name: "deployment", spec: { replicas: 3 }, pods: 3, status: rolled(3) },
  {
    resource: STATEFUL_SETS,
    name: "ordered",
    spec: {
      replicas: 3,
      volumeClaimTemplates: CLAIM_TEMPLATES,
      persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" },
    },
    pods: 3,
    status: rolled(3),
  },
  {
    resource: STATEFUL_SETS,
    name: "parallel",
    spec: { replicas: 2, podManagementPolicy: "Parallel" },
    pods: 2,
    status: rolled(2),
  },
  ...[0, 1].map((maxSurge) => ({
    resource: DAEMON_SETS,
    name: `daemon-surge-${maxSurge}`,
    spec: { updateStrategy: { rollingUpdate: { maxSurge, maxUnavailable: 1 - maxSurge } } },
    pods: NODES,
    status: { updatedNumberScheduled: NODES, numberAvailable: NODES },
  })),
];

const JOB_SHAPES = [
  {
    name: "plain",
    image: SUCCEEDING_IMAGE,
    spec: { completions: 5, parallelism: 3, activeDeadlineSeconds: 86_400 },
    pods: 5,
    status: { succeeded: 5, conditions: ending("Complete") },
  },
  {
    name: "indexed",
    image: FLAKY_IMAGE,
    spec: { completionMode: "Indexed", completions: 3, parallelism: 2, backoffLimitPerIndex: 1 },
    pods: 6,
    status: { succeeded: 3, failed: 3, completedIndexes: "0-2", conditions: ending("Complete") },
  },
  {
    name: "failing",
    image: FAILING_IMAGE,
    spec: { backoffLimit: 2 },
    pods: 3,
    status: { failed: 3, conditions: ending("Failed") },
  },
];

/** Creates each kind of workload, and waits until all are at rest. The CronJob's one Job keeps running. */
export async function startEachKind(s) {
  for (const { resource, name, spec } of SETS) {
    await s.create(resource, name, {
      spec: { ...spec, selector: { matchLabels: { app: name } }, template: podOf("one", labelled(name)) },
    });
  }
  for (const { name, image, spec } of JOB_SHAPES) await s.create(JOBS, name, jobOf(image, spec, labelled(name)));
  await createOverdue(s, "cron", { jobTemplate: jobOf("one", {}, labelled("cron")) });
  for (const { resource, name, status } of SETS) await s.until(resource, name, { status });
  for (const { name, status } of JOB_SHAPES) await s.until(JOBS, name, { status });
  const { status } = await s.until(CRON_JOBS, "cron", { status: { active: [{}] } });
  await s.until(JOBS, status.active[0].name, { status: { ready: 1 } });
}

/** Starts, updates and deletes each kind, and checks that exactly the pods were made that this takes. */
export async function expectExactChurn(s, random: () => number) {
  const pods = new Informer({ client: s.client, clock: systemClock, log: silentLogger }, PODS, {
    namespace: s.namespace,
  });
  const everMade = {};
  const twins = [];
  pods.subscribe(({ old, object: { metadata } }) => {
    if (old === undefined) everMade[metadata.labels.app] = (everMade[metadata.labels.app] ?? 0) + 1;
    const placeOf = ({ labels }) => `${labels.app} ${labels["apps.kubernetes.io/pod-index"]}`;
    const inItsPlace = pods.list().filter((other) => placeOf(other.metadata) === placeOf(metadata));
    if (metadata.ownerReferences?.[0].kind === "StatefulSet" && inItsPlace.length > 1) twins.push(metadata.name);
  });
  await using _ = startPart((signal) => pods.run(signal));
  const needed = (templates) =>
    Object.fromEntries([
      ...SETS.map((it) => [it.name, it.pods * templates]),
      ...JOB_SHAPES.map((it) => [it.name, it.pods]),
      ["cron", 1],
    ]);

  await startEachKind(s);
  await expect.poll(() => everMade).toEqual(needed(1));
  for (const { resource, name } of SETS)
    await s.patch(resource, name, { spec: { template: podOf("two", labelled(name)) } });
  for (const { resource, name, status } of SETS)
    await s.until(resource, name, { status: { ...status, observedGeneration: 2 } });
  await expect.poll(() => everMade).toEqual(needed(2));
  expect([(await s.list(REPLICA_SETS)).length, (await s.list(CONTROLLER_REVISIONS)).length]).toEqual([2, 8]);

  await s.patch(JOBS, "plain", { spec: { ttlSecondsAfterFinished: 0 } });
  const owners = [
    ...SETS,
    { resource: JOBS, name: "indexed" },
    { resource: JOBS, name: "failing" },
    { resource: CRON_JOBS, name: "cron" },
  ];
  for (const { resource, name } of owners) await s.delete(resource, name, random() < 0.5 ? "Foreground" : "Background");
  const kinds = [PODS, JOBS, CRON_JOBS, REPLICA_SETS, DEPLOYMENTS, DAEMON_SETS, CONTROLLER_REVISIONS];
  const left = async () =>
    (await Promise.all(kinds.map((resource) => s.list(resource))))
      .flat()
      .map(({ metadata }) => ({ ...metadata, managedFields: [] }));
  await expect.poll(left).toEqual([]);
  // Standing in for the volume controllers, which let a deleted claim go once no pod uses it.
  await expect.poll(async () => (await s.list(PERSISTENT_VOLUME_CLAIMS)).every(isTerminating)).toBe(true);
  for (const { metadata } of await s.list(PERSISTENT_VOLUME_CLAIMS)) {
    await ignoring("NotFound", s.patch(PERSISTENT_VOLUME_CLAIMS, metadata.name, { metadata: { finalizers: null } }));
  }
  await s.untilCount(STATEFUL_SETS, 0);
  await expect.poll(() => pods.list()).toEqual([]);
  expect({ everMade, twins }).toEqual({ everMade: needed(2), twins: [] });
}
