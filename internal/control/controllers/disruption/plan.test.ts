import { expect, test } from "vitest";
import { planBudget } from "./plan.ts";

const pod = (name, status = "True", metadata = {}) => ({
  metadata: { name, ...metadata },
  status: { conditions: [{ type: "Ready", status }] },
});
const pods = [
  pod("a"),
  pod("b"),
  pod("constructor"),
  pod("sick", "False"),
  pod("going", "True", { deletionTimestamp: "t" }),
];
/** Here a timestamp is its own age in milliseconds. */
const plan = (spec, scale, disruptedPods?) =>
  planBudget({ metadata: {}, spec, status: { disruptedPods } }, { pods, scale }, { now: "now", ageOf: Number });

test.each([
  [{ minAvailable: 2 }, 9, [5, 2, 3, 1]],
  [{ minAvailable: "50%" }, 5, [5, 3, 3, 0]],
  [{ maxUnavailable: "10%" }, 3, [3, 2, 3, 1]],
  [{ maxUnavailable: 9 }, 3, [3, 0, 3, 3]],
  [{ maxUnavailable: 1 }, 0, [0, 0, 3, 0]],
  [{}, 3, [0, 0, 3, 0]],
])("%j with owners of %d replicas", (spec, scale, expected) => {
  const { expectedPods, desiredHealthy, currentHealthy, disruptionsAllowed } = plan(spec, scale).status;
  expect([expectedPods, desiredHealthy, currentHealthy, disruptionsAllowed]).toEqual(expected);
});

test("a granted eviction counts until the pod is deleted, or for two minutes", () => {
  const { status, undeleted, requeueAfterMs } = plan({ minAvailable: 1 }, 0, {
    a: "20000",
    b: "120000",
    going: "1",
    gone: "1",
  });
  expect([status.disruptedPods, status.currentHealthy, undeleted, requeueAfterMs]).toEqual([
    { a: "20000" },
    2,
    [pods[1]],
    100_000,
  ]);
});
