import { expect } from "vitest";
import { findCondition } from "../../../internal/api/conditions.ts";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { container } from "../support/containers.ts";
import { statusesOf, waiting } from "./parts.ts";

export const HELD_BACK = { ...waiting("PodInitializing"), restartCount: 0 };
const hasSucceeded = ({ state }) => state.terminated?.exitCode === 0;

/**
 * Runs the scripts as the init containers `first` and `second` and the container `main`, until the pod's status has
 * all of `expected`. Shows that each status on the way had the containers in their turn, and a condition to match.
 */
export async function expectInitialization(t, restartPolicy, [first, second, main], expected) {
  await using record = await t.record(PODS);
  await t.createPod("prepared", {
    restartPolicy,
    initContainers: [container("first", first), container("second", second)],
    containers: [container("main", main)],
  });
  await t.untilPod("prepared", expected);
  const reported = (await statusesOf(record, "prepared")).filter((status) => status.initContainerStatuses);
  const doneCounts = reported.map(({ conditions, initContainerStatuses, containerStatuses }) => {
    const doneCount = initContainerStatuses.filter(hasSucceeded).length;
    const later = [...initContainerStatuses, ...containerStatuses].slice(doneCount + 1);
    expect(later).toMatchObject(later.map(() => HELD_BACK));
    expect(initContainerStatuses.map(({ ready }) => ready)).toEqual(initContainerStatuses.map(hasSucceeded));
    expect(findCondition(conditions, "Initialized")).toMatchObject({
      status: doneCount === 2 ? "True" : "False",
      lastTransitionTime: expect.any(String),
    });
    return doneCount;
  });
  expect(doneCounts).toEqual(doneCounts.toSorted());
}

export function untilIncomplete(t, names) {
  return t.untilCondition(PODS, "prepared", "Initialized", {
    status: "False",
    reason: "ContainersNotInitialized",
    message: `containers with incomplete status: [${names}]`,
  });
}
