import { expect, test } from "vitest";
import { ruleAllows, uncoveredRules } from "./rules.ts";

const CHOICES = {
  verbs: [["get"], ["get", "list"], ["*"]],
  apiGroups: [[""], ["*"]],
  resources: [["pods"], ["pods", "pods/log"], ["*/log"], ["*"]],
  resourceNames: [undefined, ["a"], ["a", "b"]],
};
const REQUESTS = combinations({
  verb: ["get", "list", "other"],
  group: ["", "other"],
  plural: ["pods", "other"],
  subresource: ["", "log", "other"],
  name: ["", "a", "b", "other"],
});

function combinations(choices) {
  return Object.entries(choices).reduce(
    (all, [key, values]) => all.flatMap((it) => values.map((value) => ({ ...it, [key]: value }))),
    [{}],
  );
}

test("a rule is covered exactly when it allows no request that the held rules refuse", () => {
  const rules = combinations(CHOICES);
  const allowedBy = new Map(rules.map((rule) => [rule, new Set(REQUESTS.filter((it) => ruleAllows(rule, it)))]));
  const wrong = rules.flatMap((first, index) => {
    const held = [first, rules[(index * 7 + 3) % rules.length]];
    const allowed = allowedBy.get(held[0]).union(allowedBy.get(held[1]));
    return rules
      .filter((wanted) => (uncoveredRules(held, [wanted]).length === 0) !== allowedBy.get(wanted).isSubsetOf(allowed))
      .map((wanted) => ({ held, wanted }));
  });
  expect(wrong).toEqual([]);
});

test("only what is missing is named", () => {
  const held = [{ verbs: ["get"], apiGroups: [""], resources: ["pods", "secrets"] }];
  const wanted = [{ verbs: ["get", "list", "watch"], apiGroups: [""], resources: ["pods"] }];
  expect(uncoveredRules(held, wanted)).toEqual([{ ...wanted[0], verbs: ["list", "watch"] }]);
});
