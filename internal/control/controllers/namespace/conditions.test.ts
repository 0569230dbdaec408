import { expect, test } from "vitest";
import { planConditions } from "./conditions.ts";

test("names each problem, and changes nothing while they last", () => {
  const objects = [{ metadata: { finalizers: ["b", "a"] } }, { metadata: { finalizers: ["a"] } }];
  const sweep = { failures: ["refused"], remaining: [{ resource: { plural: "jobs", group: "batch" }, objects }] };
  const conditions = planConditions(undefined, sweep, "first");
  expect(conditions.filter(({ status }) => status === "True").map(({ message }) => message)).toEqual([
    "Failed to delete all resource types, 1 remaining: refused",
    "Some resources are remaining: jobs.batch has 2 resource instances",
    "Some content in the namespace has finalizers remaining: a in 2 resource instances, b in 1 resource instances",
  ]);
  expect(planConditions(conditions, sweep, "later")).toEqual(conditions);
});
