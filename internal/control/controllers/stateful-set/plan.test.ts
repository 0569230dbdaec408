import { expect, test } from "vitest";
import { planClaimOwners } from "./claims.ts";
import { ordinalOf } from "./identity.ts";
import { planPods, planStatus } from "./plan.ts";

const setOf = (spec = {}, metadata = {}) => ({
  metadata: { name: "web", uid: "set", ...metadata },
  spec: { replicas: 3, updateStrategy: { type: "RollingUpdate", rollingUpdate: { partition: 0 } }, ...spec },
  status: {},
});

/** A word for each ordinal: `old`, `new` or `-` for none, then `?` if unready, `!` if failed, `~` if stopping. */
function observe(text) {
  const pods = text.split(" ").flatMap((word, ordinal) => {
    const labels = { "controller-revision-hash": word.slice(0, 3) };
    const metadata = { name: String(ordinal), labels, deletionTimestamp: word.includes("~") ? "now" : undefined };
    const conditions = [{ type: "Ready", status: /[?!]/.test(word) ? "False" : "True" }];
    return word === "-"
      ? []
      : [[ordinal, { metadata, status: { phase: word.includes("!") ? "Failed" : "Running", conditions } }]];
  });
  const isAvailable = ({ status }) => status.conditions[0].status === "True";
  return { pods: new Map(pods), currentRevision: "old", updateRevision: "new", isAvailable };
}

const PARALLEL = { podManagementPolicy: "Parallel" };
const partition = (at) => ({ updateStrategy: { type: "RollingUpdate", rollingUpdate: { partition: at } } });

test.each([
  ["creates the lowest that is missing", "new - -", {}, "+1new"],
  ["waits for an unready pod", "new? - -", {}, ""],
  ["waits for a stopping pod", "new~ - -", {}, ""],
  ["deletes a failed pod first", "new! - -", {}, "-0"],
  ["scales down from the top", "new new new new new", {}, "-4"],
  ["scales down only when those that stay are healthy", "new new? new new", {}, ""],
  ["keeps an unready pod while one below it is unready too", "new new new new? new?", {}, ""],
  ["deletes a lone unready pod at the top", "new new new new new?", {}, "-4"],
  ["scales down before it updates", "old old old old", {}, "-3"],
  ["updates from the top", "old old new", {}, "-1"],
  ["stops at the partition", "old old new", partition(2), ""],
  ["brings a pod below the partition back as it was", "- old new", partition(2), "+0old"],
  [
    "counts the partition from the first ordinal",
    "- old old",
    { ...partition(1), replicas: 2, ordinals: { start: 1 } },
    "-2",
  ],
  [
    "without a partition, keeps the old template below the rollout",
    "- old new",
    { updateStrategy: { type: "RollingUpdate" } },
    "+0old",
  ],
  [
    "without a partition, gives the new one where the rollout is",
    "old - new",
    { updateStrategy: { type: "RollingUpdate" } },
    "+1new",
  ],
  ["leaves pods be under OnDelete", "old old old", { updateStrategy: { type: "OnDelete" } }, ""],
  ["in parallel, creates and deletes at once", "- new! - new? new", PARALLEL, "+0new +2new -1 -4 -3"],
  ["in parallel, still updates one at a time", "old old new?", PARALLEL, ""],
  ["in parallel, replaces a broken pod that is out of date", "old old old?", PARALLEL, "-2"],
])("%s", (_name, pods, spec, expected) => {
  const plan = planPods(setOf(spec), observe(pods));
  const steps = [
    ...plan.create.map((it) => `+${it.ordinal}${it.revision}`),
    ...plan.delete.map(({ metadata }) => `-${metadata.name}`),
  ];
  expect(steps.join(" ")).toBe(expected);
});

test("creates 500 pods at most, and none for a set that is being deleted", () => {
  const spec = { ...PARALLEL, replicas: 2 ** 31 - 1 };
  expect(planPods(setOf(spec), observe("-")).create).toHaveLength(500);
  expect(planPods(setOf(spec, { deletionTimestamp: "now" }), observe("-")).create).toEqual([]);
});

test.each([
  { pods: "old old~ new", status: { replicas: 3, currentRevision: "old", currentReplicas: 1, updatedReplicas: 1 } },
  { pods: "new? new new", status: { readyReplicas: 2, currentRevision: "old", currentReplicas: undefined } },
  { pods: "new new new", status: { currentRevision: "new", currentReplicas: 3 } },
])("the status of $pods", ({ pods, status }) => {
  expect(planStatus(setOf(), observe(pods))).toMatchObject(status);
});

test("only a name that the set would give has an ordinal", () => {
  const names = ["web-0", "web-12", "web-01", "web-a-1", "web", "webs-1"];
  expect(names.flatMap((name) => ordinalOf(setOf(), { metadata: { name } }) ?? [])).toEqual([0, 12]);
});

const OF_SET = {
  apiVersion: "apps/v1",
  kind: "StatefulSet",
  name: "web",
  uid: "set",
  controller: true,
  blockOwnerDeletion: true,
};
const BOTH = { whenDeleted: "Delete", whenScaled: "Delete" };

test.each([
  { name: "goes with the set", policy: BOTH, ordinal: 0, owners: [], next: ["set"] },
  { name: "is left as it is once right", policy: BOTH, ordinal: 0, owners: [OF_SET], next: undefined },
  { name: "goes with a pod that is scaled away", policy: BOTH, ordinal: 3, owners: [OF_SET], next: ["pod"] },
  {
    name: "stays with the set if only that deletes it",
    policy: { whenDeleted: "Delete" },
    ordinal: 3,
    owners: [],
    next: ["set"],
  },
  { name: "is freed when retained", policy: {}, ordinal: 0, owners: [OF_SET, { uid: "other" }], next: ["other"] },
  {
    name: "is left to another controller",
    policy: BOTH,
    ordinal: 0,
    owners: [{ uid: "other", controller: true }],
    next: undefined,
  },
  {
    name: "is left to an earlier set",
    policy: BOTH,
    ordinal: 0,
    owners: [{ ...OF_SET, uid: "earlier" }],
    next: undefined,
  },
])("a claim $name", ({ policy, ordinal, owners, next }) => {
  const set = setOf({ persistentVolumeClaimRetentionPolicy: policy });
  const plan = planClaimOwners(
    set,
    ordinal,
    { metadata: { name: `web-${ordinal}`, uid: "pod" } },
    { metadata: { ownerReferences: owners } },
  );
  expect(plan.ownerReferences?.map(({ uid }) => uid)).toEqual(next);
});
