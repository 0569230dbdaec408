import { expect, test } from "vitest";
import { NodeCache } from "./cache.ts";
import { planPlacement } from "./cycle.ts";
import { Nominations } from "./nominations.ts";
import { podInfoOf } from "./pod-info.ts";
import { createProfile } from "./profile.ts";
import { DEFAULT_PROFILE } from "./settings.ts";

const POD = podInfoOf({ metadata: { uid: "1" }, spec: { containers: [] }, status: {} });

function plan(nodeCount, settings, { firstIndex = 0, isCordoned = () => false } = {}) {
  const cache = new NodeCache();
  for (let index = 0; index < nodeCount; index++) {
    const labels = { "topology.kubernetes.io/zone": index < nodeCount / 2 ? "x" : "y" };
    const spec = { unschedulable: isCordoned(index) };
    cache.setNode({ metadata: { name: String(index), labels }, spec, status: { allocatable: { pods: "1" } } });
  }
  const profile = createProfile({ ...DEFAULT_PROFILE, ...settings }, { ownerSelector: () => ({}) });
  const decision = planPlacement(profile, POD, { nodes: cache.nodes(), nominations: new Nominations() }, firstIndex);
  return { ...decision, scored: [...decision.scores.keys()].map(Number) };
}

test.each([
  { nodes: 99, percentage: 1, scored: 99 },
  { nodes: 150, percentage: 0, scored: 100 },
  { nodes: 1000, percentage: 0, scored: 420 },
  { nodes: 6000, percentage: 0, scored: 300 },
  { nodes: 1000, percentage: 5, scored: 100 },
  { nodes: 1000, percentage: 30, scored: 300 },
  { nodes: 1000, percentage: 100, scored: 1000 },
])("of $nodes nodes at $percentage%, $scored are scored", ({ nodes, percentage, scored }) => {
  expect(plan(nodes, { percentageOfNodesToScore: percentage }).scored).toHaveLength(scored);
});

test("the search starts where it is told, takes the zones in turn, and wraps around", () => {
  const { scored, examined } = plan(1000, { percentageOfNodesToScore: 10 }, { firstIndex: 996 });
  expect([scored.slice(0, 6), examined]).toEqual([[498, 998, 499, 999, 0, 500], 100]);
});

test("the search goes on until it has enough feasible nodes, or has seen all", () => {
  const decision = plan(1000, { percentageOfNodesToScore: 10 }, { isCordoned: (index) => index !== 999 });
  expect(decision).toMatchObject({ nodeName: "999", examined: 1000 });
});

test("a profile that does not score takes the first node that fits", () => {
  expect(plan(50, { plugins: { ...DEFAULT_PROFILE.plugins, score: [] } }).scored).toEqual([0]);
});
