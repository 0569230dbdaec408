import { expect, test } from "vitest";
import { cdiDevicesOf, checkCdi, planHold } from "./claim-plan.ts";

const entry = { name: "own", resourceClaimName: "card" };
const pod = { metadata: { uid: "pod" }, spec: { resourceClaims: [entry] }, status: {} };
const claimOf = (result = {}, status = {}) => ({
  metadata: { namespace: "default", name: "card", uid: "claim" },
  status: {
    allocation: { devices: { results: [{ driver: "d", pool: "p", device: "0", ...result }] } },
    reservedFor: [{ uid: "pod" }],
    ...status,
  },
});
const heldAs = (uid, ...allocated) => [{ claim: { namespace: "default", name: uid, uid }, allocated }];

test.each([
  ["is not allocated", entry, claimOf({}, { allocation: undefined }), []],
  ["is not reserved for this pod", entry, claimOf({}, { reservedFor: [{ uid: "other" }] }), []],
  ["was not made for this pod", { name: "own" }, claimOf(), []],
  ["waits until the devices of default/old are unprepared", entry, claimOf(), heldAs("old", "d/p/0")],
  ["waits until the devices of default/claim are unprepared", entry, claimOf(), heldAs("claim", "d/p/1")],
])("a claim is refused that %s", (why, wanted, claim, others) => {
  expect(() => planHold(pod, wanted, claim, others)).toThrow(`the ResourceClaim default/card ${why}`);
});

test("pods share a claim, and an administrator's claim shares a device", () => {
  expect(planHold(pod, entry, claimOf(), heldAs("claim", "d/p/0")).allocated).toEqual(["d/p/0"]);
  expect(planHold(pod, entry, claimOf({ adminAccess: true }), heldAs("old", "d/p/0")).drivers).toEqual(["d"]);
});

test("a container that names a request gets its devices, its subrequests' and those of no request", () => {
  const devices = [["big/fast"], ["bigger"], []].map((requestNames, id) => ({ requestNames, cdiDeviceIds: [`${id}`] }));
  const container = { resources: { claims: [{ name: "own", request: "big" }] } };
  expect(cdiDevicesOf(pod, container, [{ claim: { name: "card" }, devices }])).toEqual(["0", "2"]);
});

test.each([
  ["1.6.20~ds1", false],
  ["v1.7.1", false],
  ["v1.7.10", true],
  ["2.1.4", true],
])("whether containerd %s takes CDI devices is %s", (runtimeVersion, takes) => {
  const check = expect(() => checkCdi({ runtimeName: "containerd", runtimeVersion }));
  (takes ? check.not : check).toThrow();
});
