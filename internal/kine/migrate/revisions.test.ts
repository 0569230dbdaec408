import { expect, test } from "vitest";
import { planRestoredRevision } from "./revisions.ts";

const NOW_MS = Date.UTC(2030, 0, 1);

test("a later restore comes after an earlier one that it knows nothing of, and after what followed that", () => {
  const first = planRestoredRevision(100, NOW_MS);
  const second = planRestoredRevision(first + 5000, NOW_MS + 60_000);
  expect(planRestoredRevision(100, NOW_MS + 120_000)).toBeGreaterThan(second + 1_000_000);
});

test("a clock that is behind still moves the revision by a billion", () => {
  expect(planRestoredRevision(100, 0)).toBe(1_000_000_100);
});

test("revisions stay exact for a thousand years", () => {
  expect(Number.isSafeInteger(planRestoredRevision(100, Date.UTC(3030, 0, 1)))).toBe(true);
});
