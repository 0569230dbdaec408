import { expect } from "vitest";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { patchStrategically } from "../node/parts.ts";
import { expectEveryVerb } from "../support/verbs.ts";
import { NO_NODE, workloadOf } from "../support/workloads.ts";

export function readSubresource(t, resource, name, subresource) {
  return t.client.get(resource, t.keyOf(resource, name), { subresource });
}

/** Takes a workload named `web` through every verb, beside two whose pods never run. `between` tries it meanwhile. */
export async function expectWorkloadVerbs(t, resource, spec, subresources, between) {
  const bodyOf = (app) => workloadOf(resource, { ...spec, ...(app !== "web" && { app, pod: NO_NODE }) });
  await expectEveryVerb(t, resource, bodyOf, { names: ["web", "second", "third"], subresources, between });
}

/** Scales a workload of one ready pod to two by an update of its scale, and back by a patch. */
export async function expectScales(t, resource, name) {
  const untilAt = async (replicas) => {
    await t.until(resource, name, { spec: { replicas }, status: { replicas, readyReplicas: replicas } });
    await t.untilCount(PODS, replicas, `app=${name}`);
    const scale = await readSubresource(t, resource, name, "scale");
    const status = { replicas, selector: `app=${name}` };
    expect(scale).toMatchObject({ apiVersion: "autoscaling/v1", kind: "Scale", spec: { replicas }, status });
    return scale;
  };
  const scale = await untilAt(1);
  const unconditional = { ...scale, metadata: { ...scale.metadata, resourceVersion: "" }, spec: { replicas: 2 } };
  expect((await t.client.update(resource, unconditional, { subresource: "scale" })).spec).toEqual({ replicas: 2 });
  await untilAt(2);
  // As a Go client prints a Scale.
  const patch = { metadata: { creationTimestamp: null }, spec: { replicas: 1 }, status: { replicas: 0 } };
  expect((await patchStrategically(t, resource, name, patch, "scale")).spec).toEqual({ replicas: 1 });
  await untilAt(1);
}

/** Adds a condition by an update of the status, and puts another in its place by a patch. Reads and a watch see each. */
export async function expectTakesConditions(t, resource, name) {
  await using record = await t.record(resource);
  const expectShown = async (written, condition) => {
    const conditions = expect.arrayContaining([expect.objectContaining(condition)]);
    expect(written.status.conditions).toEqual(conditions);
    expect(await readSubresource(t, resource, name, "status")).toMatchObject({ status: { conditions } });
    expect((await record.seen()).map(({ object }) => object.status)).toContainEqual(written.status);
  };
  const updated = { type: "Updated", status: "True", reason: "Tried", message: "by a test" };
  const append = ({ status }) => Object.assign(status, { conditions: [...(status.conditions ?? []), updated] });
  await expectShown(await t.update(resource, name, append, "status"), updated);
  const patched = { type: "Patched", status: "True" };
  await expectShown(await t.patch(resource, name, { status: { conditions: [patched] } }, "status"), patched);
}

/** Writes false counts to the status of a workload with one ready pod, which its controller then puts right. */
export async function expectRecounts(t, resource, name) {
  const untilRight = () => t.until(resource, name, { status: { readyReplicas: 1, availableReplicas: 1 } });
  await untilRight();
  const none = { status: { readyReplicas: 0, availableReplicas: 0 } };
  expect((await patchStrategically(t, resource, name, none, "status")).status.readyReplicas).toBeUndefined();
  await untilRight();
  const inflate = ({ status }) => Object.assign(status, { replicas: 3, readyReplicas: 3 });
  expect((await t.update(resource, name, inflate, "status")).status.readyReplicas).toBe(3);
  await untilRight();
}
