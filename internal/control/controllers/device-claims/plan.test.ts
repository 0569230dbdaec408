import { expect, test } from "vitest";
import { dnsSubdomainErrors, generateName } from "../../../api/names.ts";
import { claimFromTemplate } from "./plan.ts";

test.each([
  ["web", "gpu", /^web-gpu-$/],
  ["p".repeat(253), "g", /^p{54}-g-$/],
  ["a.".repeat(100).concat("a"), "g".repeat(63), /^[a.]+a-g+-$/],
  ["ab.".repeat(60).concat("a"), "gpu", /-g-$/],
])("a claim for the pod %s and its entry %s gets a valid name", (name, entry, prefix) => {
  const { metadata } = claimFromTemplate({ metadata: { name } }, entry, { spec: { metadata: {}, spec: {} } });
  expect(metadata.generateName).toMatch(prefix);
  expect([dnsSubdomainErrors(generateName(metadata.generateName)), metadata.generateName.length <= 57]).toEqual([
    [],
    true,
  ]);
});
