import { expect, test } from "vitest";
import { planDeployment } from "./plan.ts";
import { asCurrent, expiredHistory, generationsOf, newReplicaSet } from "./revisions.ts";
import { REVISION } from "./sizes.ts";
import { planStatus } from "./status.ts";
import { newReplicaSetName, templateHash } from "./template.ts";

const templateOf = (image) => ({
  metadata: { labels: { app: "web" } },
  spec: { containers: [{ name: "main", image }] },
});

function deployment(replicas, [maxSurge, maxUnavailable] = [1, 0], spec = {}, status = {}) {
  const strategy = { type: "RollingUpdate", rollingUpdate: { maxSurge, maxUnavailable } };
  return {
    metadata: { name: "web", generation: 1 },
    spec: { replicas, strategy, template: templateOf("new"), ...spec },
    status,
  };
}

/** `sizedFor` is the Deployment's size and its size with the surge, when this was last scaled. */
function set(name, replicas, availableReplicas = replicas, sizedFor = []) {
  const revision = String(["older", "old", "new"].indexOf(name) + 1);
  const annotations = {
    "deployment.kubernetes.io/revision": revision,
    "deployment.kubernetes.io/desired-replicas": sizedFor[0]?.toString(),
    "deployment.kubernetes.io/max-replicas": sizedFor[1]?.toString(),
  };
  return {
    metadata: { name, annotations, creationTimestamp: revision },
    spec: { replicas, template: templateOf(name) },
    status: { replicas, availableReplicas },
  };
}

function numbered(name, revision) {
  const replicaSet = set(name, 0);
  replicaSet.metadata.annotations[REVISION] = revision;
  return replicaSet;
}

test.each([
  ["7", "8"],
  ["4611686018427387905", "4611686018427387906"],
  ["9223372036854775808", "1"],
  ["seven", "1"],
])("after revision %s comes %s", (last, next) => {
  const old = [numbered("old", last)];
  expect(newReplicaSet(deployment(1), old, 1).metadata.annotations[REVISION]).toBe(next);
  expect(asCurrent(deployment(1), numbered("new", "1"), old).metadata.annotations[REVISION]).toBe(next);
});

test("trims history by revisions that a double cannot tell apart", () => {
  const old = [numbered("old", "4611686018427387906"), numbered("older", "4611686018427387905")];
  expect(expiredHistory({ spec: { revisionHistoryLimit: 1 } }, old)).toEqual([old[1]]);
});

const RECREATE = { strategy: { type: "Recreate" } };

test.each([
  ["starts with what the surge allows", deployment(10, ["25%", "25%"]), [set("old", 10)], { created: 3 }],
  [
    "shrinks by what may be unavailable",
    deployment(10, ["25%", "25%"]),
    [set("old", 10), set("new", 3, 0)],
    { old: 8 },
  ],
  ["waits for new pods to be available", deployment(4), [set("old", 4), set("new", 1, 0)], {}],
  ["does not count pods that are about to go", deployment(4), [set("old", 2, 4), set("new", 3, 2)], {}],
  ["removes unavailable pods first", deployment(4), [set("older", 2), set("old", 2, 1), set("new", 1)], { old: 1 }],
  ["moves when both bounds round to nothing", deployment(2, [0, "10%"]), [set("old", 2), set("new", 0)], { old: 1 }],
  [
    "scales up in proportion",
    deployment(15, [3, 2]),
    [set("old", 8, 8, [10, 13]), set("new", 5, 0, [10, 13])],
    { old: 11, new: 7 },
  ],
  [
    "scales down in proportion",
    deployment(4, [3, 2]),
    [set("old", 8, 8, [10, 13]), set("new", 5, 0, [10, 13])],
    { old: 4, new: 3 },
  ],
  ["scales all to nothing", deployment(0), [set("old", 3, 3, [4, 5]), set("new", 2, 0, [4, 5])], { old: 0, new: 0 }],
  ["creates nothing while paused", deployment(3, [], { paused: true }), [set("older", 0), set("old", 0)], { old: 3 }],
  ["Recreate empties the old first", deployment(3, [], RECREATE), [set("old", 3)], { old: 0 }],
  ["Recreate then starts all at once", deployment(3, [], RECREATE), [set("old", 0)], { created: 3 }],
])("%s", (_name, owner, sets, expected) => {
  const { create, update } = planDeployment(owner, generationsOf(owner, sets), false);
  const resized = update.filter(({ from, to }) => from.spec.replicas !== to.spec.replicas);
  const sizes = Object.fromEntries(resized.map(({ to }) => [to.metadata.name, to.spec.replicas]));
  expect({ ...sizes, created: create?.spec.replicas }).toEqual(expected);
});

test("a scaling that changes no size is still noted, so that the rollout goes on", () => {
  const owner = deployment(3);
  const { update } = planDeployment(owner, generationsOf(owner, [set("old", 3, 3, [2, 3])]), false);
  expect(planDeployment(owner, generationsOf(owner, [update[0].to]), false).create).toBeDefined();
});

test("the hash is pinned, and depends on content and collisions alone", () => {
  expect(templateHash(deployment(1))).toBe("bqxsv4lq8f");
  const template = {
    spec: { volumes: [], containers: [{ resources: {}, image: "new", name: "main" }] },
    metadata: { labels: { app: "web" } },
  };
  expect(templateHash(deployment(5, [], { template }))).toBe(templateHash(deployment(1)));
  expect(templateHash(deployment(1, [], {}, { collisionCount: 1 }))).not.toBe(templateHash(deployment(1)));
  expect(newReplicaSetName({ ...deployment(1), metadata: { name: "a".repeat(253) } })).toHaveLength(253);
});

test.each([
  { reason: "ReplicaSetUpdated", ageMs: 4000, expected: ["ReplicaSetUpdated", 7000] },
  { reason: "ReplicaSetUpdated", ageMs: 11_000, expected: ["ProgressDeadlineExceeded", undefined] },
  { reason: "DeploymentPaused", ageMs: 99_000, expected: ["DeploymentResumed", 11_000] },
  { reason: "NewReplicaSetAvailable", ageMs: 99_000, expected: ["NewReplicaSetAvailable", undefined] },
])("a stalled Deployment, $ageMs ms after $reason", ({ reason, ageMs, expected }) => {
  const conditions = [{ type: "Progressing", status: "True", reason, lastUpdateTime: "then" }];
  const owner = deployment(2, [1, 0], { progressDeadlineSeconds: 10 }, { replicas: 2, updatedReplicas: 2, conditions });
  const inputs = { isRollingOut: true, now: "now", ageOf: (time) => (time === "then" ? ageMs : 0) };
  const { status, requeueAfterMs } = planStatus(owner, generationsOf(owner, [set("new", 2, 0)]), inputs);
  expect([status.conditions.find(({ type }) => type === "Progressing").reason, requeueAfterMs]).toEqual(expected);
});
