import { expect, test } from "vitest";
import { isBoundToItself } from "./files.ts";
import { renderRuleRemoval } from "./network.ts";

const hostPort = (network, chain) =>
  `-A CNI-HOSTPORT-DNAT -p tcp -m comment --comment "dnat name: \\"${network}\\" id: \\"1\\"" -j ${chain}`;
const nat = (...rules) =>
  [
    "*nat",
    ":CNI-DN-a - [0:0]",
    ":CNI-DN-b - [0:0]",
    ":CNI-HOSTPORT-DNAT - [0:0]",
    "-A OUTPUT -j CNI-HOSTPORT-DNAT",
    ...rules,
  ].join("\n");

test("proa's chain goes, and Docker's stay", () => {
  const saved =
    "*filter\n:DOCKER - [0:0]\n:PROA-FORWARD - [0:0]\n-A FORWARD -j DOCKER\n-A FORWARD -j PROA-FORWARD\nCOMMIT\n";
  expect(renderRuleRemoval(saved)).toBe(
    "*filter\n-D FORWARD -j PROA-FORWARD\n-F PROA-FORWARD\n-X PROA-FORWARD\nCOMMIT\n",
  );
  expect(renderRuleRemoval("*filter\n:DOCKER - [0:0]\n-A FORWARD -j DOCKER\nCOMMIT\n")).toBe("");
});

test("the chains for host ports stay while another network has a port in them", () => {
  const ours = hostPort("proa", "CNI-DN-a");
  expect(renderRuleRemoval(nat(ours, hostPort("podman", "CNI-DN-b")))).toBe(
    `*nat\n${ours.replace("-A", "-D")}\n-F CNI-DN-a\n-X CNI-DN-a\nCOMMIT\n`,
  );
  expect(renderRuleRemoval(nat(ours))).toContain("-X CNI-HOSTPORT-DNAT");
});

test.each([
  { name: "a bind onto itself", mount: "3 2 8:2 /lib/kubelet /var/lib/kubelet", expected: true },
  { name: "a bind of another folder", mount: "3 2 8:2 /data/kubelet /var/lib/kubelet", expected: false },
  { name: "a disk", mount: "3 2 8:3 / /var/lib/kubelet", expected: false },
  { name: "no mount", mount: "", expected: false },
])("only proa's own mount is undone: $name", ({ mount, expected }) => {
  expect(isBoundToItself(`1 0 8:1 / /\n2 1 8:2 / /var\n${mount}`, "/var/lib/kubelet")).toBe(expected);
});
