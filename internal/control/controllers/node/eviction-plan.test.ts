import { expect, test } from "vitest";
import { readControllerArguments } from "../../../config/controller-arguments.ts";
import { planEvictions } from "./eviction-plan.ts";

const STATUSES = { r: "True", n: "False", u: "Unknown" };
const UNREACHABLE = { key: "node.kubernetes.io/unreachable", effect: "NoExecute" };

/** One letter a node: ready, not ready or unknown. A capital one carries the unreachable taint. */
function nodesOf(zones, labels = {}) {
  return Object.entries(zones).flatMap(([zone, letters]) =>
    [...letters].map((letter, index) => ({
      metadata: { name: `${zone}${index}`, labels: { "topology.kubernetes.io/zone": zone, ...labels } },
      spec: { taints: letter < "a" ? [UNREACHABLE] : [] },
      status: {
        conditions: [{ type: "Ready", status: STATUSES[letter.toLowerCase()], lastTransitionTime: `${9 - index}` }],
      },
    })),
  );
}

function summarise(nodes) {
  const { immediate, next } = planEvictions(nodes, readControllerArguments(["large-cluster-size-threshold=5"]), "now");
  const show = ({ node, taints }) =>
    `${node.metadata.name} ${taints.map(({ key }) => key.split("/")[1]).join() || "none"}`;
  return [...immediate.map(show), ...next.map((step) => `${show(step)} every ${step.intervalMs / 1000}s`)];
}

test.each([
  ["the node that has been down longest is first", { a: "rrun" }, ["a3 not-ready every 10s"]],
  ["a recovery and a change of cause do not wait", { a: "RNU" }, ["a0 none", "a1 not-ready"]],
  ["two nodes are never most of a zone", { a: "rUu" }, ["a2 unreachable every 10s"]],
  ["a small zone that is mostly down is left alone", { a: "rruuu" }, []],
  ["a large one is slowed", { a: "rruuuu" }, ["a5 unreachable every 100s"]],
  ["a zone that is wholly down is emptied if another is up", { a: "uuu", b: "r" }, ["a2 unreachable every 10s"]],
  ["each zone has a pace of its own", { a: "ru", b: "ru" }, ["a1 unreachable every 10s", "b1 unreachable every 10s"]],
  ["when every node is down, taints are lifted", { a: "Uu", b: "n" }, ["a0 none"]],
  ["a cluster's only node is never tainted", { a: "u" }, []],
])("%s", (_name, zones, expected) => {
  expect(summarise(nodesOf(zones))).toEqual(expected);
});

test("a node that is excluded from disruption checks does not make the cluster look healthy", () => {
  const excluded = nodesOf({ b: "r" }, { "node.kubernetes.io/exclude-disruption": "" });
  expect(summarise([...nodesOf({ a: "uu" }), ...excluded])).toEqual([]);
});
