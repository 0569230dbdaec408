import { expect, test } from "vitest";
import { firstFreeId } from "./user-namespaces.ts";

test.each([
  ["the first block above the host's own", "", [], 65_536],
  ["a gap between pods", "", [65_536, 196_608], 131_072],
  ["none of another user's", "pi:100000:65536\r\n", [], 196_608],
  ["within the kubelet's range", "pi:100000:65536\nkubelet:655360:131072\n", [655_360], 720_896],
])("a pod's users are %s", (_, subuid, taken, first) => {
  expect(firstFreeId(subuid, taken)).toBe(first);
});

test("a range that is used up says so", () => {
  expect(() => firstFreeId("kubelet:65536:65536", [65_536])).toThrow("/etc/subuid");
});
