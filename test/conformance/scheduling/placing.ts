import { expect } from "vitest";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { container } from "../support/containers.ts";

/** The part of a pod's spec that leaves the scheduler one node to choose. */
export function onlyOn({ metadata }) {
  const nodeSelectorTerms = [{ matchFields: [{ key: "metadata.name", operator: "In", values: [metadata.name] }] }];
  return { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } } };
}

export function asking(amounts) {
  return { containers: [container("main", "", { resources: { requests: amounts, limits: amounts } })] };
}

/** Waits until the scheduler has turned a pod down for this cause, in the pod's condition and in an event. */
export async function untilUnschedulable(t, name, cause) {
  const condition = { type: "PodScheduled", reason: "Unschedulable", message: expect.stringContaining(cause) };
  const { spec } = await t.untilPod(name, { phase: "Pending", PodScheduled: "False", conditions: [condition] });
  expect(spec.nodeName).toBeUndefined();
  await t.untilEvent(name, expect.stringMatching(`^Warning FailedScheduling .*${cause}`));
}

export async function untilRunningOn(t, name, node) {
  await t.untilPod(name, { Ready: "True" });
  await untilScheduledOn(t, name, node);
}

export async function untilScheduledOn(t, name, { metadata }) {
  await t.until(PODS, name, { spec: { nodeName: metadata.name } });
  await t.untilEvent(name, `Normal Scheduled Successfully assigned ${t.namespace}/${name} to ${metadata.name}`);
}
