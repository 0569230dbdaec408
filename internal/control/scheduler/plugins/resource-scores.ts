import type { NodeInfo } from "../cache.ts";
import { MAX_SCORE, type Plugin } from "../framework.ts";
import { NodeAnswers } from "../node-answers.ts";
import { amountOf, type PodInfo } from "../pod-info.ts";
import type { PluginArguments, ScoringStrategy } from "../settings.ts";

type Shape = Extract<ScoringStrategy, { shape: unknown }>["shape"];

const ALWAYS_SCORED = ["cpu", "memory", "ephemeral-storage"];
// A shape's scores go from 0 to 10.
const SHAPE_SCALE = MAX_SCORE / 10;

/** The weighted mean of each resource's score. */
export function scoreAllocation(strategy: ScoringStrategy, pod: PodInfo, node: NodeInfo): number {
  const isShaped = strategy.type === "RequestedToCapacityRatio";
  let [sum, weights] = [0, 0];
  for (const { name, weight } of strategy.resources) {
    const usage = usageWith(pod, node, name, "scoringRequests");
    if (usage === undefined) continue;
    const { used, total } = usage;
    const percent = Number(((strategy.type === "LeastAllocated" ? total - used : used) * BigInt(MAX_SCORE)) / total);
    const score = isShaped ? scoreOnShape(strategy.shape, percent) : percent;
    if (isShaped && score === 0) continue;
    sum += score * weight;
    weights += weight;
  }
  return (isShaped ? Math.round : Math.floor)(sum / Math.max(1, weights));
}

function scoreOnShape(shape: Shape, utilization: number): number {
  const after = shape.find((point) => point.utilization >= utilization);
  const before = shape.findLast((point) => point.utilization < utilization);
  if (before === undefined || after === undefined) return ((before ?? after)?.score ?? 0) * SHAPE_SCALE;
  const rise = (after.score - before.score) * SHAPE_SCALE * (utilization - before.utilization);
  return before.score * SHAPE_SCALE + Math.trunc(rise / (after.utilization - before.utilization));
}

/** Prefers nodes on which the resources would be equally full. */
export function balancedAllocation({ resources }: PluginArguments["NodeResourcesBalancedAllocation"]): Plugin {
  const scores = new NodeAnswers<number>();
  return {
    name: "NodeResourcesBalancedAllocation",
    preScore(pod) {
      // A pod that asks for nothing changes no balance, so all such pods would go to the same node.
      if (resources.every((name) => amountOf(pod.requests, name) === 0n)) return undefined;
      const score = scores.to([...pod.requests].join(), (node) => {
        const usages = resources.flatMap((name) => usageWith(pod, node, name, "requests") ?? []);
        const shares = usages.map(({ used, total }) => Number(used) / Number(total));
        return Math.floor((1 - standardDeviation(shares)) * MAX_SCORE);
      });
      return { score };
    },
  };
}

function standardDeviation(values: readonly number[]): number {
  const [a = 0, b = a] = values;
  // The same as below, without its rounding errors.
  if (values.length <= 2) return Math.abs((a - b) / 2);
  const mean = values.reduce((sum, value) => sum + value) / values.length;
  return Math.sqrt(values.reduce((sum, value) => sum + (value - mean) * (value - mean), 0) / values.length);
}

/** Nothing for a resource that the node lacks, or for a special one, such as a GPU, that the pod does not want. */
function usageWith(pod: PodInfo, { allocatable, load }: NodeInfo, name: string, sum: "requests" | "scoringRequests") {
  const [total, wanted] = [amountOf(allocatable, name), amountOf(pod[sum], name)];
  if (total === 0n || (wanted === 0n && !ALWAYS_SCORED.includes(name))) return undefined;
  const used = amountOf(load[sum], name) + wanted;
  const isOvercommitted = used > total;
  return { used: isOvercommitted ? total : used, total };
}
