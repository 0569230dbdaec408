import { expect, test } from "vitest";
import { JOBS } from "../../internal/api/generated/batch-v1.ts";
import { PODS } from "../../internal/api/generated/core-v1.ts";
import { jobOf } from "../support/scenario.ts";
import { FAILING_IMAGE, FLAKY_IMAGE } from "../support/simulated-nodes.ts";
import { exit, finished, runningPods } from "./job.suite.ts";

const INDEX = "batch.kubernetes.io/job-completion-index";
const indexesOf = (pods) => pods.map(({ metadata }) => metadata.annotations[INDEX]);
const start = (s, image, completions, spec = {}) =>
  s.create(JOBS, "work", jobOf(image, { completionMode: "Indexed", completions, parallelism: completions, ...spec }));

export function indexedJobScenarios(open) {
  test("tells each pod its index, and runs the lowest that are open", async () => {
    const s = await open();
    await start(s, "one", 5, { parallelism: 3 });
    const pods = await runningPods(s, 3);
    expect(pods[2]).toMatchObject({
      metadata: { generateName: "work-2-", labels: { [INDEX]: "2" }, annotations: { [INDEX]: "2" } },
      spec: {
        hostname: "work-2",
        containers: [
          {
            env: [
              { name: "JOB_COMPLETION_INDEX", valueFrom: { fieldRef: { fieldPath: `metadata.labels['${INDEX}']` } } },
            ],
          },
        ],
      },
    });
    await exit(s, pods[0], 1);
    await exit(s, pods[1], 0);
    await exit(s, pods[2], 0);
    await s.until(JOBS, "work", { status: { completedIndexes: "1,2", succeeded: 2, failed: 1, active: 3 } });
    const rest = await runningPods(s, 3);
    expect(indexesOf(rest)).toEqual(["0", "3", "4"]);
    for (const pod of rest) await exit(s, pod, 0);
    expect(await finished(s, "Complete", "CompletionsReached")).toMatchObject({
      completedIndexes: "0-4",
      succeeded: 5,
    });
  });

  test("scaled down, it forgets the indexes that it has lost", async () => {
    const s = await open();
    await start(s, "one", 4);
    await exit(s, (await runningPods(s, 4))[3], 0);
    await s.until(JOBS, "work", { status: { completedIndexes: "3" } });
    await s.patch(JOBS, "work", { spec: { completions: 2, parallelism: 2 } });
    expect(indexesOf(await runningPods(s, 2))).toEqual(["0", "1"]);
    const { status } = await s.until(JOBS, "work", { status: { active: 2, terminating: 0 } });
    expect([status.completedIndexes, status.succeeded, status.failed]).toEqual([undefined, undefined, undefined]);
  });

  test("tries each index again within backoffLimitPerIndex", async () => {
    const s = await open();
    await start(s, FLAKY_IMAGE, 3, { backoffLimitPerIndex: 1 });
    const status = await finished(s, "Complete", "CompletionsReached");
    expect(status).toMatchObject({ completedIndexes: "0-2", failedIndexes: "", succeeded: 3, failed: 3 });
    const counts = (await s.list(PODS)).map(
      ({ metadata }) => metadata.annotations["batch.kubernetes.io/job-index-failure-count"],
    );
    expect(counts.sort()).toEqual(["0", "0", "0", "1", "1", "1"]);
  });

  test("runs the other indexes to their end after one has failed", async () => {
    const s = await open();
    const rules = [{ action: "FailIndex", onExitCodes: { operator: "NotIn", values: [1] } }];
    await start(s, "one", 2, { backoffLimitPerIndex: 5, podFailurePolicy: { rules } });
    const pods = await runningPods(s, 2);
    await exit(s, pods[0], 2);
    await s.until(JOBS, "work", { status: { failedIndexes: "0", active: 1 } });
    await exit(s, pods[1], 0);
    const status = await finished(s, "Failed", "FailedIndexes", "Job has failed indexes");
    expect(status).toMatchObject({ completedIndexes: "1", failedIndexes: "0", succeeded: 1, failed: 1 });
  });

  test("stops past maxFailedIndexes", async () => {
    const s = await open();
    await start(s, FAILING_IMAGE, 5, { parallelism: 1, backoffLimitPerIndex: 0, maxFailedIndexes: 1 });
    const message = "Job has exceeded the specified maximal number of failed indexes";
    expect(await finished(s, "Failed", "MaxFailedIndexesExceeded", message)).toMatchObject({
      failedIndexes: "0,1",
      failed: 2,
    });
  });

  test("succeeds early by its success policy, and stops the rest", async () => {
    const s = await open();
    await start(s, "one", 4, {
      successPolicy: { rules: [{ succeededCount: 4 }, { succeededIndexes: "0-1", succeededCount: 1 }] },
    });
    const pods = await runningPods(s, 4);
    await exit(s, pods[3], 0);
    await s.until(JOBS, "work", { status: { succeeded: 1, active: 3 } });
    await exit(s, pods[1], 0);
    const status = await finished(s, "Complete", "SuccessPolicy", "Matched rules at index 1");
    expect([status.completedIndexes, status.failed]).toEqual(["1,3", undefined]);
    await s.untilCount(PODS, 2);
  });
}
