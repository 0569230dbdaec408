import { expect, test } from "vitest";
import { formatTime } from "../../../api/time.ts";
import { extendStreak } from "./backoff.ts";
import { timeToLiveMs } from "./expiry.ts";
import { COMPLETION_INDEX, TRACKING_FINALIZER } from "./facts.ts";
import { planJob } from "./plan.ts";
import { metSuccessRule, readIndexes, ruleOnFailure } from "./policies.ts";

const NOW_MS = Date.parse("2030-01-01T12:00:00Z");
const ago = (seconds) => formatTime(NOW_MS - seconds * 1000);
const ageOf = (time) => NOW_MS - Date.parse(time);
const jobOf = (spec = {}, status = {}) => ({
  metadata: { name: "work" },
  spec: { completions: 1, parallelism: 1, backoffLimit: 6, template: { spec: { containers: [] } }, ...spec },
  status: { startTime: ago(100), ...status },
});
const INDEXED = { completionMode: "Indexed", completions: 3, parallelism: 3 };

function pod(
  uid,
  phase,
  { tracked = true, stopping = false, endedAgo = 3600, index = 0, failures = 0, exitCode = 1 } = {},
) {
  const annotations = {
    [COMPLETION_INDEX]: String(index),
    "batch.kubernetes.io/job-index-failure-count": String(failures),
  };
  const state = { terminated: phase === "Running" ? undefined : { exitCode, finishedAt: ago(endedAgo) } };
  const finalizers = tracked ? [TRACKING_FINALIZER] : [];
  return {
    metadata: {
      uid,
      name: uid,
      annotations,
      finalizers,
      creationTimestamp: ago(7200),
      deletionTimestamp: stopping ? ago(endedAgo) : undefined,
    },
    spec: {},
    status: { phase, containerStatuses: [{ name: "main", restartCount: 0, state }] },
  };
}

function plan(job, pods, before = undefined) {
  const {
    release,
    delete: deleted,
    ...rest
  } = planJob(job, pods, { nowMs: NOW_MS, ageOf, streak: extendStreak(before, job, pods) });
  const uids = (list) => list.map(({ metadata }) => metadata.uid);
  return {
    ...rest,
    release: uids(release),
    delete: uids(deleted),
    conditions: rest.status.conditions?.map(({ type }) => type) ?? [],
  };
}

const listed = (succeeded) => ({ uncountedTerminatedPods: { succeeded } });

test.each([
  {
    name: "lists a pod that has ended",
    status: {},
    pods: [pod("a", "Succeeded")],
    next: listed(["a"]),
    release: ["a"],
  },
  { name: "lists it once", status: listed(["a"]), pods: [pod("a", "Succeeded")], next: listed(["a"]), release: ["a"] },
  {
    name: "counts it once it is released",
    status: listed(["a"]),
    pods: [pod("a", "Succeeded", { tracked: false })],
    next: { succeeded: 1, ...listed([]) },
    release: [],
  },
  { name: "counts it if it is gone", status: listed(["a"]), pods: [], next: { succeeded: 1 }, release: [] },
  {
    name: "counts it no second time",
    status: { succeeded: 1 },
    pods: [pod("a", "Succeeded", { tracked: false })],
    next: { succeeded: 1, ...listed([]) },
    release: [],
  },
])("$name, and starts one pod for the completion that is left", ({ status, pods, next, release }) => {
  expect(plan(jobOf({ completions: 2, parallelism: 2 }, status), pods)).toMatchObject({
    status: next,
    release,
    create: [{}],
  });
});

test("a deleted pod that was listed as failed stays so when it then succeeds", () => {
  const job = jobOf({}, { uncountedTerminatedPods: { failed: ["a"] } });
  const { status, conditions } = plan(job, [pod("a", "Succeeded", { stopping: true })]);
  expect([status.uncountedTerminatedPods, conditions]).toEqual([{ succeeded: [], failed: ["a"] }, []]);
});

test("lists 500 pods at most, though all count towards its end", () => {
  const pods = Array.from({ length: 600 }, (_, serial) => pod(`p${serial}`, "Succeeded"));
  const { status, conditions, create } = plan(jobOf({ completions: 600 }), pods);
  expect([status.uncountedTerminatedPods.succeeded.length, conditions, create]).toEqual([
    500,
    ["SuccessCriteriaMet"],
    [],
  ]);
});

test.each([
  { name: "ten seconds after a failure", pods: [pod("a", "Failed", { endedAgo: 3 })], waitMs: 7000 },
  {
    name: "twice as long after the second",
    pods: [pod("a", "Failed", { tracked: false }), pod("b", "Failed", { endedAgo: 3 })],
    waitMs: 17_000,
  },
  {
    name: "ten minutes at most",
    pods: Array.from("abcdefghi", (uid) => pod(uid, "Failed", { endedAgo: 0, tracked: false })),
    waitMs: 600_000,
  },
  {
    name: "not at all after a later success",
    pods: [pod("a", "Failed", { endedAgo: 3 }), pod("b", "Succeeded", { endedAgo: 2 })],
    waitMs: undefined,
  },
  {
    name: "not for a pod that it stopped itself",
    pods: [pod("a", "Failed", { endedAgo: 0, stopping: true, tracked: false })],
    waitMs: undefined,
  },
])("waits $name", ({ pods, waitMs }) => {
  expect(plan(jobOf({ completions: 2 }), pods)).toMatchObject({ requeueAfterMs: waitMs, create: waitMs ? [] : [{}] });
});

test("remembers a failure whose pod is gone", () => {
  const before = extendStreak(undefined, jobOf(), [pod("a", "Running", { stopping: true, endedAgo: 1 })]);
  expect(plan(jobOf(), [], before).requeueAfterMs).toBe(9000);
});

test("its deadline wakes it, and starts anew when it resumes", () => {
  const suspended = { conditions: [{ type: "Suspended", status: "True" }] };
  expect(plan(jobOf({ activeDeadlineSeconds: 130 }), []).requeueAfterMs).toBe(30_000);
  expect(plan(jobOf({ activeDeadlineSeconds: 50, suspend: true }, suspended), []).conditions).toEqual(["Suspended"]);
  expect(plan(jobOf({ activeDeadlineSeconds: 50 }, suspended), [])).toMatchObject({
    requeueAfterMs: 50_000,
    status: { startTime: ago(0) },
  });
});

test("a Job that fails counts its running pods as failed before it deletes them", () => {
  expect(plan(jobOf({ activeDeadlineSeconds: 100 }), [pod("a", "Running")])).toMatchObject({
    conditions: ["FailureTarget"],
    status: { uncountedTerminatedPods: { failed: ["a"] } },
    release: ["a"],
    delete: ["a"],
  });
});

test("it does not complete before it started, when the clock is set back", () => {
  const { status } = plan(jobOf({}, { succeeded: 1, startTime: ago(-60) }), []);
  expect(status.completionTime).toBe(ago(-60));
});

test("an Indexed Job dismisses a second pod of an index, and one without work", () => {
  const pods = [0, 0, 1, 7].map((index, serial) => pod(`p${serial}`, "Running", { index }));
  const next = plan(jobOf(INDEXED, { completedIndexes: "1" }), pods);
  expect(next).toMatchObject({ release: ["p0", "p2", "p3"], delete: ["p0", "p2", "p3"], create: [] });
});

test("a failed pod holds its index's count until the next pod has it, and delays that index alone", () => {
  const job = jobOf({ ...INDEXED, backoffLimitPerIndex: 5 });
  const failed = [
    pod("a", "Failed", { index: 0, failures: 1, endedAgo: 5 }),
    pod("b", "Failed", { index: 1, failures: 2 }),
  ];
  const { release, create, requeueAfterMs } = plan(job, failed);
  const counts = create.map(
    ({ slot, template }) => `${slot}:${template.metadata.annotations["batch.kubernetes.io/job-index-failure-count"]}`,
  );
  expect([release, counts, requeueAfterMs]).toEqual([[], ["1:3", "2:0"], 15_000]);
  expect(plan(job, [...failed, pod("c", "Running", { index: 1, failures: 3 })]).release).toEqual(["b"]);
});

test("a long name leaves room for the index", () => {
  const job = { ...jobOf(INDEXED), metadata: { name: "a".repeat(60) } };
  expect(plan(job, []).create[2].prefix).toBe(`${"a".repeat(55)}-2-`);
});

test.each([
  { onExitCodes: { operator: "In", values: [3] }, exitCode: 3, action: "FailJob" },
  { onExitCodes: { operator: "In", values: [3], containerName: "other" }, exitCode: 3, action: "Count" },
  { onExitCodes: { operator: "NotIn", values: [3] }, exitCode: 4, action: "FailJob" },
  { onExitCodes: { operator: "NotIn", values: [3] }, exitCode: 0, action: "Count" },
])("the exit code $exitCode against $onExitCodes is $action", ({ onExitCodes, exitCode, action }) => {
  const job = jobOf({ podFailurePolicy: { rules: [{ action: "FailJob", onExitCodes }] } });
  expect(ruleOnFailure(job, pod("a", "Failed", { exitCode })).action).toBe(action);
});

test.each([
  { rule: { succeededCount: 3 }, met: true },
  { rule: { succeededCount: 4 }, met: false },
  { rule: { succeededIndexes: "1,2" }, met: true },
  { rule: { succeededIndexes: "1-3" }, met: false },
  { rule: { succeededIndexes: "2-5", succeededCount: 2 }, met: true },
  { rule: { succeededIndexes: "2-4", succeededCount: 2 }, met: false },
])("the indexes 1, 2 and 5 meet $rule: $met", ({ rule, met }) => {
  expect(metSuccessRule(jobOf({ completions: 9, successPolicy: { rules: [rule] } }), readIndexes("1,2,5", 9))).toBe(
    met ? 0 : undefined,
  );
});

test.each([
  { type: "Complete", ttlSecondsAfterFinished: 60, leftMs: 50_000 },
  { type: "Failed", ttlSecondsAfterFinished: 10, leftMs: 0 },
  { type: "Complete", ttlSecondsAfterFinished: undefined, leftMs: undefined },
  { type: "FailureTarget", ttlSecondsAfterFinished: 0, leftMs: undefined },
])(
  "$type ten seconds ago leaves $leftMs ms of $ttlSecondsAfterFinished s",
  ({ type, ttlSecondsAfterFinished, leftMs }) => {
    const conditions = [{ type, status: "True", lastTransitionTime: ago(10) }];
    expect(timeToLiveMs(jobOf({ ttlSecondsAfterFinished }, { conditions }), ageOf)).toBe(leftMs);
  },
);
