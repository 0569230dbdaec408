import { expect } from "vitest";
import { JOBS } from "../../../internal/api/generated/batch-v1.ts";
import { container, templateOf } from "../support/containers.ts";

/** A Job whose pods run a script, and have `pod` in their spec. */
export function jobOf(script, { pod = {}, ...spec } = {}) {
  const template = templateOf(
    { app: "work" },
    { restartPolicy: "Never", containers: [container("main", script)], ...pod },
  );
  return { spec: { template, ...spec } };
}

/** Waits for the Job named `work` to end, which must be in this way, and returns its status. */
export async function untilEnded(t, type, reason) {
  const status = await t.eventually(async () => {
    const { status } = await t.get(JOBS, "work");
    expect(status.conditions?.at(-1).type).toMatch(/^(Complete|Failed)$/);
    return status;
  });
  const verdict = type === "Complete" ? "SuccessCriteriaMet" : "FailureTarget";
  expect(status.conditions.slice(-2)).toMatchObject(
    [verdict, type].map((it) => ({ type: it, status: "True", reason })),
  );
  expect({ active: 0, ...status }).toMatchObject({ active: 0, ready: 0, terminating: 0 });
  return status;
}
