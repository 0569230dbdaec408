import { expect } from "vitest";
import { JOBS } from "../../../internal/api/generated/batch-v1.ts";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { expectEveryVerb } from "../support/verbs.ts";
import { NO_NODE, ownersOf } from "../support/workloads.ts";
import { jobOf, untilEnded } from "./jobs.ts";
import { expectTakesConditions } from "./subresources.ts";

conforms("725401", "Jobs take every verb, and one that was made suspended runs when resumed", (t) =>
  expectEveryVerb(t, JOBS, () => jobOf("true", { suspend: true }), {
    names: ["work", "second", "third"],
    subresources: ["status"],
    async between(name) {
      await t.untilCondition(JOBS, name, "Suspended", { status: "True" });
      expect(await t.list(PODS)).toEqual([]);
      await t.update(JOBS, name, ({ spec }) => Object.assign(spec, { suspend: false }));
      expect(await untilEnded(t, "Complete", "CompletionsReached")).toMatchObject({ succeeded: 1 });
    },
  }),
);

conforms("fabc37 edad79", "a running Job takes a status, and its pods go when it does", async (t) => {
  await t.create(JOBS, "work", jobOf("", { parallelism: 2, completions: 4 }));
  await t.until(JOBS, "work", { status: { active: 2, ready: 2 } });
  expect(await t.list(PODS)).toMatchObject(Array(2).fill({ status: { phase: "Running" } }));
  await expectTakesConditions(t, JOBS, "work");
  const annotated = { metadata: { annotations: { through: "status" } } };
  expect(await t.patch(JOBS, "work", annotated, "status")).toMatchObject(annotated);

  await t.delete(JOBS, "work", "Background");
  expect(await t.get(JOBS, "work")).toBeUndefined();
  await t.untilCount(PODS, 0);
});

conforms("abbddf", "a Job takes back a pod that lost its owner, and lets go of one that lost its labels", async (t) => {
  const { metadata } = await t.create(JOBS, "work", jobOf("", { parallelism: 2, completions: 4, pod: NO_NODE }));
  const [name] = namesOf(await t.untilCount(PODS, 2));
  expect(ownersOf(await t.patch(PODS, name, { metadata: { ownerReferences: null } }))).toEqual([]);
  await t.until(PODS, name, { metadata: { ownerReferences: [{ kind: "Job", uid: metadata.uid, controller: true }] } });
  await t.patch(PODS, name, { metadata: { labels: null } });
  await t.eventually(async () => expect(ownersOf(await t.get(PODS, name))).toEqual([]));
  await t.untilCount(PODS, 2, "app=work");
});

conforms("00836e", "a Job completes when its containers fail once and start again in place", async (t) => {
  const script = "[ -e /data/tried ] || { touch /data/tried; exit 1; }";
  const pod = {
    restartPolicy: "OnFailure",
    volumes: [{ name: "data", emptyDir: {} }],
    containers: [container("main", script, { volumeMounts: [{ name: "data", mountPath: "/data" }] })],
  };
  await t.create(JOBS, "work", jobOf("", { parallelism: 2, completions: 2, pod }));
  const { succeeded, failed } = await untilEnded(t, "Complete", "CompletionsReached");
  expect([succeeded, failed]).toEqual([2, undefined]);
  const restarted = { status: { phase: "Succeeded", containerStatuses: [{ restartCount: 1 }] } };
  expect(await t.list(PODS)).toMatchObject([restarted, restarted]);
});

conforms("8a8aca", "an exit code that the failure policy names ends a Job at its first failure", async (t) => {
  const rules = [{ action: "FailJob", onExitCodes: { operator: "In", values: [42] } }];
  await t.create(JOBS, "work", jobOf("exit 42", { completions: 4, backoffLimit: 6, podFailurePolicy: { rules } }));
  expect(await untilEnded(t, "Failed", "PodFailurePolicy")).toMatchObject({ failed: 1 });
  expect(await t.list(PODS)).toHaveLength(1);
});
