import { expect, test } from "vitest";
import { planPauseMs } from "./pause.ts";

const failed = (count, ageMs) =>
  Array(count).fill({ metadata: { creationTimestamp: ageMs }, status: { phase: "Failed" } });

test.each([
  ["that have each failed twice", failed(29, 0), 0],
  ["that have each failed three times", failed(30, 1000), 4000],
  ["that keep failing", failed(500, 0), 300_000],
  ["whose last failure is past the pause", failed(40, 10_000), 0],
  ["that failed often, long ago", [...failed(500, 3_600_000), ...failed(10, 0)], 0],
])("the pause for ten replicas %s", (_, pods, pauseMs) => {
  expect(planPauseMs(10, pods, (ageMs) => ageMs)).toBe(pauseMs);
});
