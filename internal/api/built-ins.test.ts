import { expect, test } from "vitest";
import { BUILT_INS_ANNOTATION, isNetworkNews } from "./built-ins.ts";

const ready = (status, lastHeartbeatTime) => ({ conditions: [{ type: "Ready", status, lastHeartbeatTime }] });
const old = { metadata: { uid: "1", resourceVersion: "1" }, spec: {}, status: ready("True", "early") };

test.each([
  [{ metadata: { uid: "1", resourceVersion: "2" }, status: { ...ready("True", "late"), images: [{}] } }, false],
  [{ status: ready("Unknown", "early") }, true],
  [{ status: { ...old.status, addresses: [{ type: "InternalIP", address: "192.0.2.1" }] } }, true],
  [{ spec: { podCIDRs: ["10.42.0.0/24"] } }, true],
  [{ metadata: { uid: "1", annotations: { [BUILT_INS_ANNOTATION]: "dns" } } }, true],
  [{ metadata: { uid: "1", labels: { "topology.kubernetes.io/zone": "a" } } }, true],
  [{ metadata: { uid: "2" } }, true],
])("a Node's change to %j is news to the network: %s", (change, isNews) => {
  expect(isNetworkNews({ old, current: { ...old, ...change } })).toBe(isNews);
});

test("a Node that comes or goes is news", () => {
  expect([{ old }, { current: old }].map(isNetworkNews)).toEqual([true, true]);
});
