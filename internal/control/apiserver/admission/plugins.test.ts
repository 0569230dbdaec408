import { expect, test } from "vitest";
import { createAdmissionPlugins } from "./plugins.ts";

const namesFor = (lists) => createAdmissionPlugins({}, lists).map(({ name }) => name);

test("the lists add to and take from the defaults, and leave the order alone", () => {
  const defaults = namesFor({});
  expect(defaults).toEqual(expect.arrayContaining(["NodeRestriction", "Priority", "DefaultStorageClass"]));
  expect(namesFor({ disable: ["Priority", "AlwaysPullImages"] })).toEqual(
    defaults.filter((name) => name !== "Priority"),
  );
  expect(namesFor({ enable: ["ResourceQuota", "DenyServiceExternalIPs"] }).slice(-5)).toEqual([
    "DenyServiceExternalIPs",
    "MutatingAdmissionWebhook",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionWebhook",
    "ResourceQuota",
  ]);
  expect(namesFor({ enable: ["PodTopologyLabels"], disable: ["MutatingAdmissionPolicy"] })).toEqual(defaults);
});

test.for([
  [{ enable: ["EventRateLimit"] }, '"EventRateLimit" is not supported'],
  [{ disable: ["priority"] }, '"priority" is not supported'],
  [{ enable: ["Priority"], disable: ["Priority"] }, "Priority is both enabled and disabled"],
])("%j is refused by name", ([lists, message]) => {
  expect(() => namesFor(lists)).toThrow(message);
});
