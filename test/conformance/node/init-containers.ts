import { expect } from "vitest";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { container } from "../support/containers.ts";
import { statusesOf, waiting } from "./parts.ts";

export const HELD_BACK = { ...waiting("PodInitializing"), restartCount: 0 };

/**
 * Runs the scripts as the init containers `first` and `second` and the container `main`, until the pod's status has
 * all of `expected`. Shows that no status on the way had a container out of its turn.
 */
export async function expectInitialization(t, restartPolicy, [first, second, main], expected) {
  await using record = await t.record(PODS);
  await t.createPod("prepared", {
    restartPolicy,
    initContainers: [container("first", first), container("second", second)],
    containers: [container("main", main)],
  });
  await t.untilPod("prepared", expected);
  for (const { initContainerStatuses, containerStatuses } of await statusesOf(record, "prepared")) {
    const all = [...(initContainerStatuses ?? []), ...(containerStatuses ?? [])];
    const turn = all.findIndex(({ state }) => state.terminated?.exitCode !== 0);
    if (turn !== -1) for (const later of all.slice(turn + 1)) expect(later).toMatchObject(HELD_BACK);
  }
}

export function untilIncomplete(t, names) {
  return t.untilCondition(PODS, "prepared", "Initialized", {
    status: "False",
    reason: "ContainersNotInitialized",
    message: `containers with incomplete status: [${names}]`,
  });
}
