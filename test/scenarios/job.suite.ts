import { expect, test } from "vitest";
import { JOBS } from "../../internal/api/generated/batch-v1.ts";
import { PODS } from "../../internal/api/generated/core-v1.ts";
import { isActive } from "../../internal/control/controllers/ownership/pods.ts";
import { countOf, jobOf, podOf } from "../support/scenario.ts";
import { ended, FAILING_IMAGE, SLOW_TO_STOP, SUCCEEDING_IMAGE } from "../support/simulated-nodes.ts";

const TRACKING = "batch.kubernetes.io/job-tracking";
const SLOW = { metadata: { annotations: { [SLOW_TO_STOP]: "yes" } } };
const change = (s, spec) => s.patch(JOBS, "work", { spec });

/** Waits until exactly so many pods run, and returns them. */
export async function runningPods(s, count) {
  let pods = [];
  const look = async () => {
    pods = (await s.list(PODS)).filter(isActive);
    return pods.map(({ status }) => status.phase);
  };
  await expect.poll(look).toEqual(Array(count).fill("Running"));
  return pods;
}

export function exit(s, pod, exitCode, agoMs?) {
  return s.patch(PODS, pod.metadata.name, { status: ended(pod, exitCode, agoMs) }, "status");
}

/** Waits for the Job to end so, and returns its status. */
export async function finished(s, type, reason, message = expect.any(String)) {
  await s.untilCondition(JOBS, "work", type, { status: "True" });
  const { status } = await s.get(JOBS, "work");
  const verdict = type === "Complete" ? "SuccessCriteriaMet" : "FailureTarget";
  expect(status.conditions.slice(-2)).toMatchObject(
    [verdict, type].map((it) => ({ type: it, status: "True", reason, message })),
  );
  await expect.poll(async () => (await s.list(PODS)).flatMap(({ metadata }) => metadata.finalizers ?? [])).toEqual([]);
  return status;
}

export function jobScenarios(open) {
  test("runs to its completions, with the status and Events that tools read", async () => {
    const s = await open();
    await using pods = await s.record(PODS);
    await s.create(JOBS, "work", jobOf(SUCCEEDING_IMAGE, { completions: 5, parallelism: 2 }));
    const { conditions, ...status } = await finished(
      s,
      "Complete",
      "CompletionsReached",
      "Reached expected number of succeeded pods",
    );
    const times = { startTime: expect.any(String), completionTime: conditions[1].lastTransitionTime };
    expect(status).toEqual({ ...times, succeeded: 5, ready: 0, terminating: 0, uncountedTerminatedPods: {} });
    const changes = await pods.seen();
    expect(countOf(changes, "ADDED")).toBe(5);
    expect(changes[0].object.metadata).toMatchObject({ generateName: "work-", finalizers: [TRACKING] });
    await s.untilEvent("work", `Normal SuccessfulCreate Created pod: ${changes[0].object.metadata.name}`);
    await s.untilEvent("work", "Normal Completed Job completed");
  });

  test("follows its parallelism, and without completions ends when all its pods have", async () => {
    const s = await open();
    await s.create(JOBS, "work", jobOf("one", { parallelism: 3 }));
    await s.until(JOBS, "work", { status: { active: 3, ready: 3 } });
    await change(s, { parallelism: 2 });
    const [first, second] = await runningPods(s, 2);
    await exit(s, first, 0);
    await s.until(JOBS, "work", { status: { active: 1, succeeded: 1 } });
    await exit(s, second, 1);
    expect(await finished(s, "Complete", "CompletionsReached")).toMatchObject({ succeeded: 1, failed: 1 });
  });

  test("fails past its backoffLimit", async () => {
    const s = await open();
    await s.create(JOBS, "work", jobOf(FAILING_IMAGE, { backoffLimit: 2 }));
    const message = "Job has reached the specified backoff limit";
    const status = await finished(s, "Failed", "BackoffLimitExceeded", message);
    expect([status.failed, status.completionTime, (await s.list(PODS)).length]).toEqual([3, undefined, 3]);
    await s.untilEvent("work", `Warning BackoffLimitExceeded ${message}`);
  });

  test("starts the next pod ten seconds after a failure", async () => {
    const s = await open();
    await s.create(JOBS, "work", jobOf());
    const failed = await exit(s, (await runningPods(s, 1))[0], 1, 8000);
    const [next] = await runningPods(s, 1);
    const { finishedAt } = failed.status.containerStatuses[0].state.terminated;
    expect(Date.parse(next.metadata.creationTimestamp) - Date.parse(finishedAt)).toBeGreaterThanOrEqual(10_000);
  });

  test("counts restarts in place against its backoffLimit", async () => {
    const s = await open();
    await s.create(JOBS, "work", jobOf("one", { backoffLimit: 2 }, { spec: { restartPolicy: "OnFailure" } }));
    const [{ metadata }] = await runningPods(s, 1);
    await s.patch(
      PODS,
      metadata.name,
      { status: { containerStatuses: [{ name: "main", restartCount: 2 }] } },
      "status",
    );
    expect(await finished(s, "Failed", "BackoffLimitExceeded")).toMatchObject({ failed: 1 });
    await s.untilCount(PODS, 0);
  });

  test("fails at its deadline, and is Failed only once its pods have stopped", async () => {
    const s = await open();
    await s.create(JOBS, "work", jobOf("one", {}, SLOW));
    const [{ metadata }] = await runningPods(s, 1);
    await change(s, { activeDeadlineSeconds: 2 });
    await s.until(JOBS, "work", { status: { failed: 1, terminating: 1, conditions: [{ type: "FailureTarget" }] } });
    await s.patch(PODS, metadata.name, { metadata: { annotations: null } });
    await finished(s, "Failed", "DeadlineExceeded", "Job was active longer than specified deadline");
  });

  test("suspending stops its pods and counts no failure", async () => {
    const s = await open();
    await s.create(JOBS, "work", jobOf("one", { suspend: true }));
    await s.untilCondition(JOBS, "work", "Suspended", {
      status: "True",
      reason: "JobSuspended",
      message: "Job suspended",
    });
    expect((await s.get(JOBS, "work")).status.startTime).toBeUndefined();
    await change(s, { suspend: false });
    await s.untilCondition(JOBS, "work", "Suspended", {
      status: "False",
      reason: "JobResumed",
      message: "Job resumed",
    });
    await runningPods(s, 1);
    await change(s, { suspend: true });
    await s.untilCount(PODS, 0);
    await s.untilCondition(JOBS, "work", "Suspended", { status: "True" });
    // So that resuming has to move startTime.
    await s.patch(JOBS, "work", { status: { startTime: "2020-01-01T00:00:00Z" } }, "status");
    await change(s, { suspend: false });
    await exit(s, (await runningPods(s, 1))[0], 0);
    const status = await finished(s, "Complete", "CompletionsReached");
    expect([status.failed, status.startTime]).toEqual([undefined, expect.not.stringMatching(/^2020/)]);
    await s.untilEvent("work", "Normal Suspended Job suspended");
    await s.untilEvent("work", "Normal Resumed Job resumed");
  });

  test("its failure policy ignores a disruption, and fails it on an exit code", async () => {
    const s = await open();
    const rules = [
      { action: "Ignore", onPodConditions: [{ type: "DisruptionTarget" }] },
      { action: "FailJob", onExitCodes: { operator: "In", values: [42] } },
    ];
    await s.create(JOBS, "work", jobOf("one", { backoffLimit: 0, podFailurePolicy: { rules } }));
    const [first] = await runningPods(s, 1);
    await exit(s, { ...first, status: { conditions: [{ type: "DisruptionTarget", status: "True" }] } }, 42);
    const [second] = await runningPods(s, 1);
    await exit(s, second, 42);
    const message = `Container main for pod ${s.namespace}/${second.metadata.name} failed with exit code 42 matching FailJob rule at index 1`;
    expect(await finished(s, "Failed", "PodFailurePolicy", message)).toMatchObject({ failed: 1 });
  });

  test.each([
    { podReplacementPolicy: "TerminatingOrFailed", whileStopping: { active: 1, failed: 1 } },
    { podReplacementPolicy: "Failed", whileStopping: {} },
  ])("replaces a deleted pod by the policy $podReplacementPolicy", async ({ podReplacementPolicy, whileStopping }) => {
    const s = await open();
    await s.create(JOBS, "work", jobOf("one", { podReplacementPolicy }, SLOW));
    const [pod] = await runningPods(s, 1);
    // The back-off runs from when it stopped being ready.
    await s.patch(PODS, pod.metadata.name, { status: { conditions: ended(pod, 1).conditions } }, "status");
    await s.delete(PODS, pod.metadata.name);
    const { status } = await s.until(JOBS, "work", { status: { terminating: 1, ...whileStopping } });
    expect({ active: status.active, failed: status.failed }).toEqual(whileStopping);
    await exit(s, pod, 1);
    await s.until(JOBS, "work", { status: { terminating: 0, active: 1, failed: 1 } });
  });

  test("adopts a pod by a selector of its own, and lets go of one that stops matching", async () => {
    const s = await open();
    await s.create(PODS, "stray", podOf());
    await runningPods(s, 1);
    await s.create(JOBS, "work", jobOf("one", { manualSelector: true, selector: { matchLabels: { app: "web" } } }));
    await s.until(PODS, "stray", { metadata: { finalizers: [TRACKING], ownerReferences: [{ name: "work" }] } });
    await s.patch(PODS, "stray", { metadata: { labels: { app: "debug" } } });
    await expect.poll(async () => (await s.get(PODS, "stray")).metadata.finalizers).toBeUndefined();
    await runningPods(s, 2);
  });

  test.each(["Background", "Foreground", "Orphan"])("deleted with %s, it holds no pod back", async (policy) => {
    const s = await open();
    await s.create(JOBS, "work", jobOf("one", { parallelism: 2 }));
    await runningPods(s, 2);
    await s.delete(JOBS, "work", policy);
    await s.untilGone(JOBS, "work");
    const finalizers = async () => (await s.list(PODS)).map(({ metadata }) => metadata.finalizers);
    await expect.poll(finalizers).toEqual(policy === "Orphan" ? [undefined, undefined] : []);
  });

  test("leaves a Job that is managed by another controller alone", async () => {
    const s = await open();
    const other = await s.create(JOBS, "other", jobOf("one", { managedBy: "example.com/other" }));
    await s.create(JOBS, "work", jobOf(SUCCEEDING_IMAGE, { managedBy: "kubernetes.io/job-controller" }));
    await finished(s, "Complete", "CompletionsReached");
    expect(await s.get(JOBS, "other")).toEqual(other);
    expect(await s.list(PODS)).toHaveLength(1);
  });

  test("goes with its pods ttlSecondsAfterFinished after it ends", async () => {
    const s = await open();
    await s.create(JOBS, "work", jobOf(SUCCEEDING_IMAGE, { ttlSecondsAfterFinished: 3600 }));
    await finished(s, "Complete", "CompletionsReached");
    await change(s, { ttlSecondsAfterFinished: 1 });
    await s.untilGone(JOBS, "work");
    await s.untilCount(PODS, 0);
  });
}
