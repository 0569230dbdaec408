import { expect, test } from "vitest";
import { planEndpoints } from "./endpoints.ts";
import { planSlices } from "./plan.ts";

const serviceOf = (spec = {}) => ({
  metadata: { namespace: "n", name: "web", uid: "service" },
  spec: { ipFamilies: ["IPv4"], ports: [{ port: 80, protocol: "TCP" }], ...spec },
});
const pod = (n, nodeName = "node") => ({
  metadata: { name: `p${n}`, uid: `${n}` },
  spec: { nodeName, containers: [] },
  status: { podIPs: [{ ip: `10.0.${n >> 8}.${n & 255}` }, { ip: `FD00:0::${n}` }] },
});
const range = (from, to) => Array.from({ length: to - from }, (_, index) => pod(from + index));
const nodeOf = (name) => (name === "node" ? {} : undefined);
const plan = (pods, slices, service = serviceOf()) =>
  planSlices(service, planEndpoints(service, pods, nodeOf), slices, "now");
const slicesOf = (...groups) => groups.flatMap((pods) => plan(pods, []).create);
const lengths = (planned) =>
  Object.fromEntries(
    Object.entries(planned).map(([verb, slices]) => [verb, slices.map(({ endpoints }) => endpoints.length)]),
  );

test.each([
  ["nothing for no change", range(0, 150), slicesOf(range(0, 150)), {}],
  ["full slices first", range(0, 250), [], { create: [100, 100, 50] }],
  ["the slice that changes anyway", range(1, 21), slicesOf(range(0, 5), range(5, 20)), { update: [5] }],
  ["the fullest slice with room", range(0, 21), slicesOf(range(0, 5), range(5, 20)), { update: [16] }],
  ["one new slice rather than two updates", range(0, 200), slicesOf(range(0, 95), range(95, 190)), { create: [10] }],
  ["away a duplicate", range(0, 3), slicesOf(range(0, 3), range(0, 3)), { delete: [3] }],
  ["one empty slice for no pods", [], slicesOf(range(0, 3), range(3, 5)), { update: [0], delete: [2] }],
  ["out a pod whose node is gone", [pod(0), pod(1, "gone")], slicesOf(range(0, 2)), { update: [1] }],
])("writes %s", (_name, pods, slices, expected) => {
  expect(lengths(plan(pods, slices))).toEqual({ create: [], update: [], delete: [], ...expected });
});

test("a dual-stack Service gets a slice of each family", () => {
  const planned = plan([pod(1)], slicesOf([pod(1)]), serviceOf({ ipFamilies: ["IPv4", "IPv6"] }));
  expect(planned).toMatchObject({
    create: [{ addressType: "IPv6", endpoints: [{ addresses: ["fd00::1"] }] }],
    update: [],
    delete: [],
  });
});

test("the slices of an earlier Service of this name are replaced", () => {
  const service = { ...serviceOf(), metadata: { ...serviceOf().metadata, uid: "later" } };
  expect(lengths(plan([pod(1)], slicesOf([pod(1)]), service))).toEqual({ create: [1], update: [], delete: [1] });
});
