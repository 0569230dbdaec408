import { expect } from "vitest";
import { JOBS } from "../../../internal/api/generated/batch-v1.ts";
import { CONFIG_MAPS, PODS } from "../../../internal/api/generated/core-v1.ts";
import { namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { evict } from "./evictions.ts";
import { jobOf, untilEnded } from "./jobs.ts";

const INDEX = "batch.kubernetes.io/job-completion-index";
const FAIL_IF_ODD = "exit $((JOB_COMPLETION_INDEX % 2 * 42))";
const WAIT_TO_FAIL = "trap 'exit 1' TERM; sleep 3600 & wait";

function start(t, script, completions, spec = {}) {
  return t.create(JOBS, "work", jobOf(script, { completionMode: "Indexed", completions, parallelism: 2, ...spec }));
}

conforms("fdd727 6c839a", "each pod knows its index, and a policy that asks for all is met at the end", async (t) => {
  await start(t, 'echo "$JOB_COMPLETION_INDEX $(hostname)"', 3, { successPolicy: { rules: [{ succeededCount: 3 }] } });
  expect(await untilEnded(t, "Complete", "SuccessPolicy")).toMatchObject({ succeeded: 3, completedIndexes: "0-2" });
  const pods = await t.list(PODS);
  expect(pods).toHaveLength(3);
  for (const [index, { metadata }] of pods.entries()) {
    expect(metadata).toMatchObject({ annotations: { [INDEX]: `${index}` }, labels: { [INDEX]: `${index}` } });
    expect(await t.log(metadata.name)).toBe(`${index} work-${index}\n`);
  }
});

for (const [id, rule] of [
  ["a57459", { succeededCount: 1 }],
  ["73b6e6", { succeededIndexes: "0" }],
]) {
  conforms(id, `a Job succeeds by ${Object.keys(rule)} with indexes still open`, async (t) => {
    await start(t, `[ $JOB_COMPLETION_INDEX = 0 ] || { ${WAIT_TO_FAIL}; }`, 5, { successPolicy: { rules: [rule] } });
    expect(await untilEnded(t, "Complete", "SuccessPolicy")).toMatchObject({ succeeded: 1, completedIndexes: "0" });
    await t.untilCount(PODS, 1);
  });
}

conforms("ed8500", "an index that fails is tried once more, and the others run to their end", async (t) => {
  await start(t, FAIL_IF_ODD, 3, { backoffLimitPerIndex: 1 });
  const indexes = { completedIndexes: "0,2", failedIndexes: "1" };
  expect(await untilEnded(t, "Failed", "FailedIndexes")).toMatchObject({ ...indexes, succeeded: 2, failed: 2 });
});

conforms("8fa3a2", "FailIndex gives an index up without the tries that it has left", async (t) => {
  const rules = [{ action: "FailIndex", onExitCodes: { operator: "In", values: [42] } }];
  await start(t, FAIL_IF_ODD, 2, { backoffLimitPerIndex: 1, podFailurePolicy: { rules } });
  const indexes = { completedIndexes: "0", failedIndexes: "1" };
  expect(await untilEnded(t, "Failed", "FailedIndexes")).toMatchObject({ ...indexes, succeeded: 1, failed: 1 });
});

conforms("5026ba", "no further index starts once too many have failed", async (t) => {
  await start(t, "exit 1", 4, { parallelism: 1, backoffLimitPerIndex: 0, maxFailedIndexes: 0 });
  expect(await untilEnded(t, "Failed", "MaxFailedIndexesExceeded")).toMatchObject({ failedIndexes: "0", failed: 1 });
  expect(await t.list(PODS)).toHaveLength(1);
});

conforms("42af12", "a failure policy can leave an eviction out of the count", async (t) => {
  // A ConfigMap tells the second pod from the first, since a file on the node would outlast the test.
  const envFrom = [{ configMapRef: { name: "marker", optional: true } }];
  const pod = { containers: [container("main", `[ "$IS_SECOND" ] || { ${WAIT_TO_FAIL}; }`, { envFrom })] };
  const rules = [{ action: "Ignore", onPodConditions: [{ type: "DisruptionTarget", status: "True" }] }];
  await start(t, "", 1, { backoffLimit: 0, podFailurePolicy: { rules }, pod });
  await t.until(JOBS, "work", { status: { ready: 1 } });
  await t.create(CONFIG_MAPS, "marker", { data: { IS_SECOND: "yes" } });
  await using pods = await t.record(PODS);
  await evict(t, namesOf(await t.list(PODS))[0]);
  const { succeeded, failed } = await untilEnded(t, "Complete", "CompletionsReached");
  expect([succeeded, failed]).toEqual([1, undefined]);
  await t.untilCount(PODS, 1);
  expect((await pods.seen()).map(({ object }) => object.status.phase)).toContain("Failed");
});
