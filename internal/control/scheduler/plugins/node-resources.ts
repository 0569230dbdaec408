import { amountsOf, isOutsideKubernetes } from "../../../api/pod-resources.ts";
import type { NodeInfo } from "../cache.ts";
import { changedNode, type Objection, type Plugin } from "../framework.ts";
import { NodeAnswers } from "../node-answers.ts";
import { amountOf, type PodInfo, podInfoOf, type Resources, resourcesOf } from "../pod-info.ts";
import type { PluginArguments } from "../settings.ts";
import { scoreAllocation } from "./resource-scores.ts";

/** Refuses nodes without room, and scores the rest by how full they would be. */
export function nodeResourcesFit(args: PluginArguments["NodeResourcesFit"]): Plugin {
  const isIgnored = (name: string): boolean =>
    isOutsideKubernetes(name) &&
    (args.ignoredResources.includes(name) || args.ignoredResourceGroups.includes(name.slice(0, name.indexOf("/"))));
  const needsOf = ({ requests }: PodInfo) => [...requests].filter(([name, amount]) => amount > 0n && !isIgnored(name));
  const [objections, scores] = [new NodeAnswers<Objection | undefined>(), new NodeAnswers<number>()];
  return {
    name: "NodeResourcesFit",
    mayHelp(pod, event) {
      if (event.of === "pod") return event.change === "removed" || event.change === "requests";
      const node = changedNode(event, "allocatable");
      return node !== undefined && couldHold(resourcesOf(amountsOf(node.status.allocatable)), needsOf(pod));
    },
    preFilter(pod) {
      const needs = needsOf(pod);
      return { filter: objections.to(needs.join(), (node) => lackOf(node, needs)) };
    },
    preScore(info) {
      // As upstream has it, a pod's own `resources` count here only once it is on a node.
      const { pod } = info;
      const scored = pod.spec.resources ? podInfoOf({ ...pod, spec: { ...pod.spec, resources: undefined } }) : info;
      const question = [...scored.scoringRequests].join();
      return { score: scores.to(question, (node) => scoreAllocation(args.scoringStrategy, scored, node)) };
    },
  };
}

function lackOf({ allocatable, load }: NodeInfo, needs: readonly [string, bigint][]): Objection | undefined {
  const reasons = load.pods.size >= amountOf(allocatable, "pods") ? ["Too many pods"] : [];
  for (const [name, amount] of needs) {
    if (amount > amountOf(allocatable, name) - amountOf(load.requests, name)) reasons.push(`Insufficient ${name}`);
  }
  return reasons.length === 0 ? undefined : { reasons, isResolvable: couldHold(allocatable, needs) };
}

function couldHold(allocatable: Resources, needs: readonly [string, bigint][]): boolean {
  return needs.every(([name, amount]) => amount <= amountOf(allocatable, name));
}
