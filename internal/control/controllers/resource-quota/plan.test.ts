import { expect, test } from "vitest";
import { PODS } from "../../../api/generated/core-v1.ts";
import { amountsOf } from "../../../api/pod-resources.ts";
import { countUsage, planQuotaStatus, untilNextReleaseMs } from "./plan.ts";

test.each([
  ["is raised at once", "1", "2", false, "2", false],
  ["is not lowered while a charge may be in flight", "3", "2", false, "3", true],
  ["is lowered after that", "3", "2", true, "2", false],
  ["keeps its spelling", "1Ki", "1024", true, "1Ki", false],
  ["starts at zero", undefined, "0", false, "0", false],
])("usage %s", (_name, charged, counted, mayLower, used, isHeld) => {
  const quota = { spec: { hard: { memory: "9" } }, status: { used: { memory: charged, dropped: "1" } } };
  const status = { hard: quota.spec.hard, used: { memory: used } };
  expect(planQuotaStatus(quota, amountsOf({ memory: counted }), mayLower)).toEqual({ status, isHeld });
});

test("a pod that outstays its deletion stops counting, and the plan says when", () => {
  const metadata = { deletionTimestamp: "1970-01-01T00:01:00Z", deletionGracePeriodSeconds: 30 };
  const stocks = [{ resource: PODS, objects: [{ metadata, spec: { containers: [] }, status: {} }] }];
  const countAt = (nowMs) => countUsage({ spec: { hard: { pods: "1" } } }, stocks, nowMs).get("pods").nanos > 0n;
  const delayMs = untilNextReleaseMs(stocks, 0);
  expect([countAt(delayMs - 1), countAt(delayMs), untilNextReleaseMs(stocks, delayMs)]).toEqual([
    true,
    false,
    undefined,
  ]);
});
