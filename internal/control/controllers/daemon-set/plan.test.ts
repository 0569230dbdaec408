import { expect, test } from "vitest";
import { FakeClock } from "../../../clock/fake.ts";
import { Failures } from "./failures.ts";
import { fitOf, templateForNode } from "./placement.ts";
import { planPods, survey } from "./plan.ts";

const setOf = (rollingUpdate = { maxUnavailable: 1 }, podSpec = {}) => ({
  metadata: {},
  spec: { template: { spec: podSpec }, updateStrategy: { rollingUpdate } },
});
const nodeOf = (name, ...taints) => ({ metadata: { name, labels: {} }, spec: { taints } });
const SURGE = { maxSurge: 1, maxUnavailable: 0 };

/** A word for each node, with its pods between commas: `old` or `new`, then `?` if unready, `!` if failed, `~` if stopping. */
function sitesOf(text) {
  return text.split(" ").map((site, node) => ({
    nodeName: String(node),
    fit: { "=": "tolerated", x: "refused" }[site[0]] ?? "wanted",
    pods: (site.match(/(old|new)[?!~]*/g) ?? []).map((word) => ({
      metadata: { name: node + word.slice(0, 3), deletionTimestamp: word.includes("~") ? "now" : undefined },
      status: {
        phase: word.includes("!") ? "Failed" : "Running",
        conditions: [{ type: "Ready", status: /[?!]/.test(word) ? "False" : "True" }],
      },
    })),
  }));
}

test.each([
  ["fills the nodes that want a pod", "- = x new", undefined, "+0"],
  ["empties a node that refuses it, and no other", "xnew =new", undefined, "-0new"],
  ["keeps the first of two", "new,old", undefined, "-0old"],
  ["waits for a pod to stop", "old~ old", undefined, ""],
  ["clears a failed pod", "new!", undefined, "!0new"],
  ["updates one node at a time", "old old old", undefined, "-0old"],
  ["waits for the new pod", "new? old old", undefined, ""],
  ["counts an empty node as unavailable", "- old", undefined, "+0"],
  ["replaces unready pods at once, and then no others", "old old? old?", undefined, "-1old -2old"],
  ["rounds a percentage up", "old old old", { maxUnavailable: "34%" }, "-0old -1old"],
  ["surges on one node at a time", "old old", SURGE, "+0"],
  ["keeps the old pod until the new one is available", "old,new? old", SURGE, ""],
  ["then moves on", "old,new old", SURGE, "+1 -0old"],
  ["surges at once beside an unready pod", "old,new? old?", SURGE, "+1"],
  ["with a surge, does not wait for a pod to stop", "new~", SURGE, "+0"],
  ["with a surge, deletes an old pod where no new one may start", "=old", SURGE, "-0old"],
])("%s", (_name, sites, rollingUpdate, expected) => {
  const isUpdated = ({ metadata }) => metadata.name.endsWith("new");
  const isAvailable = ({ status }) => status.conditions[0].status === "True";
  const plan = planPods(setOf(rollingUpdate), { sites: sitesOf(sites), stranded: [], isUpdated, isAvailable });
  const named = (sign, pods) => pods.map(({ metadata }) => sign + metadata.name);
  expect(
    [...plan.create.map((node) => `+${node}`), ...named("-", plan.delete), ...named("!", plan.finished)].join(" "),
  ).toBe(expected);
});

const NO_NETWORK = { key: "node.kubernetes.io/network-unavailable", effect: "NoSchedule" };

test.each([
  { spec: {}, taints: [{ key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" }], fit: "wanted" },
  { spec: {}, taints: [{ key: "busy", effect: "PreferNoSchedule" }], fit: "wanted" },
  { spec: {}, taints: [NO_NETWORK], fit: "tolerated" },
  { spec: { hostNetwork: true }, taints: [NO_NETWORK], fit: "wanted" },
  { spec: {}, taints: [{ key: "busy", effect: "NoExecute" }], fit: "refused" },
  { spec: { nodeName: "other" }, taints: [], fit: "refused" },
  { spec: { nodeSelector: { disk: "fast" } }, taints: [], fit: "refused" },
])("a pod with $spec is $fit on a node with $taints", ({ spec, taints, fit }) => {
  expect(fitOf(setOf(undefined, spec))(nodeOf("a", ...taints))).toBe(fit);
});

test("an unbound pod belongs to the node that it is meant for, and is stranded once that is gone", () => {
  const pods = ["a", "gone"].map((node) => ({
    ...templateForNode(setOf(), "hash", node),
    metadata: { name: node, creationTimestamp: "" },
    status: {},
  }));
  expect(survey(setOf(), [nodeOf("a")], pods)).toMatchObject({ sites: [{ pods: [pods[0]] }], stranded: [pods[1]] });
});

test("failed pods on one node are replaced ever more slowly, until it has been quiet", async () => {
  const clock = new FakeClock();
  const failures = new Failures(clock);
  expect(["a", "a", "b"].map((node) => failures.admit(node))).toEqual([0, 1000, 0]);
  await clock.advance(1000);
  expect([failures.admit("a"), failures.admit("a")]).toEqual([0, 2000]);
  await clock.advance(3_600_000);
  expect([failures.admit("a"), failures.admit("a")]).toEqual([0, 1000]);
});
