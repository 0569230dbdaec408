import type { NodeInfo } from "../cache.ts";
import { MAX_SCORE, type Plugin } from "../framework.ts";
import { amountOf, type PodInfo } from "../pod-info.ts";

const SCORED = ["cpu", "memory"];

/** Refuses nodes without room, and prefers those with the most left. */
export const nodeResourcesFit: Plugin = {
  name: "NodeResourcesFit",
  wakesOn: ["podRemoved", "podRequests", "nodeAllocatable"],
  preFilter: ({ requests }) => ({
    filter({ allocatable, load }) {
      const reasons = load.pods.size >= amountOf(allocatable, "pods") ? ["Too many pods"] : [];
      for (const [name, amount] of requests) {
        const free = amountOf(allocatable, name) - amountOf(load.requests, name);
        if (amount > 0n && amount > free) reasons.push(`Insufficient ${name}`);
      }
      return reasons;
    },
  }),
  preScore: (pod) => ({
    weight: 1,
    score(node) {
      const scores = usageWith(pod, node, "scoringRequests").map(({ used, total }) =>
        Number(((total - used) * BigInt(MAX_SCORE)) / total),
      );
      return Math.floor(scores.reduce((sum, score) => sum + score, 0) / Math.max(1, scores.length));
    },
  }),
};

/** Prefers nodes on which processor and memory would be equally full. */
export const balancedAllocation: Plugin = {
  name: "NodeResourcesBalancedAllocation",
  preScore(pod) {
    // A pod that asks for nothing changes no balance, so all such pods would go to the same node.
    if (SCORED.every((name) => amountOf(pod.requests, name) === 0n)) return undefined;
    return {
      weight: 1,
      score(node) {
        const [a = 0, b = a] = usageWith(pod, node, "requests").map(({ used, total }) => Number(used) / Number(total));
        return Math.floor((1 - Math.abs((a - b) / 2)) * MAX_SCORE);
      },
    };
  },
};

function usageWith(pod: PodInfo, { allocatable, load }: NodeInfo, sum: "requests" | "scoringRequests") {
  return SCORED.filter((name) => amountOf(allocatable, name) > 0n).map((name) => {
    const total = amountOf(allocatable, name);
    const used = amountOf(load[sum], name) + amountOf(pod[sum], name);
    const isOvercommitted = used > total;
    return { used: isOvercommitted ? total : used, total };
  });
}
