import { findCondition } from "../../../api/conditions.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import type { PodDisruptionBudget } from "../../../api/generated/policy-v1.ts";
import { own } from "../../../api/json.ts";
import { formatSelector, matchesSelector } from "../../../api/labels.ts";
import { timeMs } from "../../../api/time.ts";
import type { NodeInfo } from "../cache.ts";
import { explainRefusals } from "../filters.ts";
import type { FailedCycle, Plugin, Refusal, Remedy } from "../framework.ts";
import { type PodInfo, priorityOf } from "../pod-info.ts";
import type { PluginArguments } from "../settings.ts";

export type BudgetsIn = (namespace: string) => readonly PodDisruptionBudget[];

export const PREEMPTION_REASON = "PreemptionByScheduler";

interface Candidate {
  nodeName: string;
  /** The most important first. There is at least one. */
  victims: Pod[];
  /** How many of them a disruption budget does not allow. */
  violations: number;
}

/** Makes room for a pod by choosing pods of a lower priority to leave one node. */
export function defaultPreemption(args: PluginArguments["DefaultPreemption"], budgetsIn: BudgetsIn): Plugin {
  const plugin: Plugin = {
    name: "DefaultPreemption",
    // It refuses only pods that wait for victims.
    mayHelp: (_, event) => event.of === "node" || event.change === "removed",
    postFilter(cycle) {
      if (cycle.pod.pod.spec.preemptionPolicy === "Never") {
        return { remark: "preemption: not eligible due to preemptionPolicy=Never." };
      }
      if (awaitsVictims(cycle)) {
        return {
          remark: "preemption: not eligible due to a terminating pod on the nominated node.",
          refusedBy: [plugin],
        };
      }
      const remedy = findVictims(args, budgetsIn, cycle);
      return remedy.victims ? { ...remedy, refusedBy: [plugin] } : remedy;
    },
  };
  return plugin;
}

function awaitsVictims({ pod: { pod }, nodes, nominations, refusals }: FailedCycle): boolean {
  const nodeName = nominations.nodeOf(pod);
  if (!refusals.get(nodeName)?.isResolvable) return false;
  const isLeaving = (other: Pod): boolean => {
    const { status, reason } = findCondition(other.status.conditions, "DisruptionTarget") ?? {};
    const isShown = Boolean(other.metadata.deletionTimestamp) && status === "True" && reason === PREEMPTION_REASON;
    return isShown || nominations.isVictim(other);
  };
  const held = nodes.find(({ node }) => node.metadata.name === nodeName);
  return held !== undefined && lesserPods(pod, held).some((other) => isLeaving(other.pod));
}

function findVictims(args: PluginArguments["DefaultPreemption"], budgetsIn: BudgetsIn, cycle: FailedCycle): Remedy {
  const hopeful = cycle.nodes.filter(({ node }) => cycle.refusals.get(node.metadata.name)?.isResolvable);
  const share = Math.floor((hopeful.length * args.minCandidateNodesPercentage) / 100);
  const enough = Math.max(share, args.minCandidateNodesAbsolute);
  const offset = Math.floor(Math.random() * hopeful.length);
  const candidates: Candidate[] = [];
  const obstacles = new Map<NodeInfo, Refusal | undefined>();
  for (const node of [...hopeful.slice(offset), ...hopeful.slice(0, offset)]) {
    const found = selectVictims(cycle, node, budgetsIn);
    if (found !== undefined && "victims" in found) candidates.push(found);
    else obstacles.set(node, found);
    // The search goes on for as long as every choice would break a budget.
    if (candidates.length >= enough && candidates.some(({ violations }) => violations === 0)) break;
  }
  const [best] = candidates.sort(byHarm);
  if (best !== undefined) return { nominatedNodeName: best.nodeName, victims: best.victims };

  const reasons = cycle.nodes.map((node) =>
    obstacles.has(node)
      ? (obstacles.get(node)?.reasons ?? ["No preemption victims found for incoming pod"])
      : ["Preemption is not helpful for scheduling"],
  );
  const refusedBy = [...obstacles.values()].flatMap((refusal) => refusal?.plugin ?? []);
  return { remark: `preemption: ${explainRefusals(reasons)}`, nominatedNodeName: "", refusedBy };
}

/** Takes all lesser pods off the node, then puts back as many as can stay: those that a budget protects first. */
function selectVictims(cycle: FailedCycle, node: NodeInfo, budgetsIn: BudgetsIn): Candidate | Refusal | undefined {
  const lesser = lesserPods(cycle.pod.pod, node).sort((a, b) => byImportance(a.pod, b.pod));
  if (lesser.length === 0) return undefined;
  using trial = cycle.tryOut(node);
  for (const other of lesser) trial.remove(other);
  const refusal = trial.refusal();
  if (refusal !== undefined) return refusal;
  const guarded = beyondBudget(lesser, budgetsIn);
  const victims = [...guarded, ...lesser.filter((other) => !guarded.has(other))].filter((other) => {
    trial.add(other);
    if (trial.refusal() === undefined) return false;
    trial.remove(other);
    return true;
  });
  return {
    nodeName: node.node.metadata.name,
    victims: victims.map(({ pod }) => pod).sort(byImportance),
    violations: victims.filter((other) => guarded.has(other)).length,
  };
}

function lesserPods(pod: Pod, { load }: NodeInfo): PodInfo[] {
  return [...load.pods.values()].filter((other) => priorityOf(other.pod) < priorityOf(pod));
}

/** Those that would go past a budget, if all left in this order. */
function beyondBudget(pods: readonly PodInfo[], budgetsIn: BudgetsIn): Set<PodInfo> {
  const left = new Map<PodDisruptionBudget, number>();
  const beyond = new Set<PodInfo>();
  for (const info of pods) {
    const { namespace = "", name, labels } = info.pod.metadata;
    if (labels === undefined) continue;
    for (const budget of budgetsIn(namespace)) {
      const { spec, status } = budget;
      // As upstream has it, an empty selector covers every pod against eviction, and none against preemption.
      if (!matchesSelector(spec.selector, labels) || formatSelector(spec.selector ?? {}) === "") continue;
      if (own(status.disruptedPods, name) !== undefined) continue;
      const allowed = left.get(budget) ?? status.disruptionsAllowed;
      left.set(budget, allowed - 1);
      if (allowed <= 0) beyond.add(info);
    }
  }
  return beyond;
}

function byImportance(a: Pod, b: Pod): number {
  return priorityOf(b) - priorityOf(a) || startMs(a) - startMs(b);
}

function byHarm(a: Candidate, b: Candidate): number {
  const [ofA, ofB] = [harmOf(a), harmOf(b)];
  return ofA.map((harm, index) => harm - (ofB[index] ?? 0)).find((difference) => difference !== 0) ?? 0;
}

/** The measures of harm, the gravest first. */
function harmOf({ victims, violations }: Candidate): number[] {
  const first = victims[0] as Pod;
  // Priorities can be negative, and one more victim must never lower the sum.
  const sum = victims.reduce((total, pod) => total + priorityOf(pod) + 2 ** 31, 0);
  return [violations, priorityOf(first), sum, victims.length, -startMs(first)];
}

/** A pod that has not started is the youngest. */
function startMs({ status }: Pod): number {
  return timeMs(status.startTime) ?? Number.MAX_SAFE_INTEGER;
}
