import { expect, test } from "vitest";
import { matchesRequiredNodeAffinity } from "./node-selector.ts";

const node = { metadata: { name: "a", labels: { disk: "ssd" } } };
const has = (key) => ({ matchExpressions: [{ key, operator: "Exists" }] });
const requiring = (...nodeSelectorTerms) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});

test.each([
  ["no demand", {}, true],
  ["one term of two", requiring(has("gpu"), has("disk")), true],
  ["no terms", requiring(), false],
  ["an empty term", requiring({}), false],
  ["a key that every object inherits", requiring(has("constructor")), false],
  [
    "labels but not fields",
    requiring({ ...has("disk"), matchFields: [{ key: "metadata.name", operator: "NotIn", values: ["a"] }] }),
    false,
  ],
  ["affinity but not the selector", { ...requiring(has("disk")), nodeSelector: { disk: "hdd" } }, false],
])("%s", (_, spec, expected) => {
  expect(matchesRequiredNodeAffinity(spec, node)).toBe(expected);
});
