import { expect, test } from "vitest";
import { boundStatus, planClaim } from "./claim-plan.ts";

const accessModes = ["ReadWriteOnce"];
const VOLUME = {
  metadata: { name: "v" },
  spec: { accessModes, capacity: { storage: "2Gi" } },
  status: { phase: "Available" },
};
const claimOf = (metadata = {}, spec = {}) => ({
  metadata: { namespace: "ns", name: "c", uid: "1", ...metadata },
  spec: { accessModes, resources: { requests: { storage: "1Gi" } }, ...spec },
  status: { phase: "Pending" },
});
const plan = (claim, classes = []) => planClaim(claim, { volumes: () => [VOLUME], classes, waitingPods: [] });

test("a claim that is being deleted takes no free volume", () => {
  expect([plan(claimOf()).kind, plan(claimOf({ deletionTimestamp: "2030-01-01T00:00:00Z" })).kind]).toEqual([
    "bind",
    "unbound",
  ]);
});

test("a class with an in-tree provisioner says what to use instead", () => {
  const classes = [{ metadata: { name: "old" }, provisioner: "kubernetes.io/aws-ebs" }];
  expect(plan(claimOf({}, { storageClassName: "old" }), classes).event).toMatchObject({
    reason: "ProvisioningFailed",
    message: expect.stringContaining("use a StorageClass that names the CSI driver"),
  });
});

test.each([
  ["1Gi", "1Gi"],
  ["nonsense", "2Gi"],
])("a volume whose size before a resize was %s gives its claim %s", (before, storage) => {
  const metadata = { annotations: { "volume.alpha.kubernetes.io/pre-resize-capacity": before } };
  expect(boundStatus(claimOf(), { ...VOLUME, metadata }).capacity).toEqual({ storage });
});
