import { expect, test } from "vitest";
import { isNodeHeartbeat } from "./node-lease.ts";

const leaseAt = (time, { metadata, spec } = {}) => ({
  metadata: { namespace: "kube-node-lease", name: "a", managedFields: [{ manager: "kubelet", time }], ...metadata },
  spec: { holderIdentity: "a", renewTime: time, ...spec },
});

test("a heartbeat changes only the times of a node's Lease", () => {
  expect(isNodeHeartbeat(leaseAt("2"), leaseAt("1", { metadata: { resourceVersion: "7" } }))).toBe(true);
  for (const change of [
    { spec: { holderIdentity: "b" } },
    { metadata: { labels: { kept: "yes" } } },
    { metadata: { deletionTimestamp: "2" } },
  ]) {
    expect(isNodeHeartbeat(leaseAt("2", change), leaseAt("1"))).toBe(false);
  }
  const elsewhere = { metadata: { namespace: "kube-system" } };
  expect(isNodeHeartbeat(leaseAt("2", elsewhere), leaseAt("1", elsewhere))).toBe(false);
});
