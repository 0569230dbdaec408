import { expect, test } from "vitest";
import { planAggregatedRules } from "./cluster-role-aggregation.ts";

test("takes each rule once, by the roles' names, and never from the role itself", () => {
  const labels = { to: "all" };
  const role = (name, verbs, rest = {}) => ({
    metadata: { name, labels },
    rules: verbs.map((verb) => ({ verbs: [verb] })),
    ...rest,
  });
  const all = role("all", ["stale"], { aggregationRule: { clusterRoleSelectors: [{ matchLabels: labels }] } });
  const roles = [
    role("b", ["list", "get"]),
    all,
    role("a", ["get"]),
    role("c", ["delete"], { metadata: { name: "c" } }),
  ];
  expect(planAggregatedRules(all, roles)).toEqual([{ verbs: ["get"] }, { verbs: ["list"] }]);
});
