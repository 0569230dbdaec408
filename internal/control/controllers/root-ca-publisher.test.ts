import { expect, test } from "vitest";
import { planRootCa } from "./root-ca-publisher.ts";

test("leaves alone a ConfigMap that upstream wrote, and repairs one with other data", () => {
  const metadata = { annotations: { "kubernetes.io/description": "in other words" }, labels: { kept: "yes" } };
  expect(planRootCa("a", { metadata, data: { "ca.crt": "CA" } }, "CA")).toBeUndefined();
  const repaired = planRootCa("a", { metadata, data: { "ca.crt": "CA", extra: "" } }, "CA");
  expect([repaired.data, repaired.metadata.labels]).toEqual([{ "ca.crt": "CA" }, { kept: "yes" }]);
});
