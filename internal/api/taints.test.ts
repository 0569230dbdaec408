import { expect, test } from "vitest";
import { findUntoleratedTaint, tolerates } from "./taints.ts";

const taint = { key: "team", value: "a", effect: "NoSchedule" };

test.each([
  [{ key: "team", value: "a" }, true],
  [{ key: "team", operator: "Exists", effect: "NoSchedule" }, true],
  [{ operator: "Exists" }, true],
  [{ key: "team" }, false],
  [{ key: "other", operator: "Exists" }, false],
  [{ operator: "Exists", effect: "NoExecute" }, false],
])("%j covers team=a:NoSchedule: %s", (toleration, expected) => {
  expect(tolerates(toleration, taint)).toBe(expected);
});

test("a soft taint blocks nothing unless it is asked about", () => {
  const soft = { key: "busy", effect: "PreferNoSchedule" };
  expect(findUntoleratedTaint([soft, taint], undefined)).toBe(taint);
  expect(findUntoleratedTaint([soft, taint], [], ["PreferNoSchedule"])).toBe(soft);
});
