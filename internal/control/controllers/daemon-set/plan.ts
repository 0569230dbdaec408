import type { DaemonSet, DaemonSetStatus } from "../../../api/generated/apps-v1.ts";
import type { Node, Pod } from "../../../api/generated/core-v1.ts";
import { compareBytes } from "../../../api/json.ts";
import { isTerminating } from "../../../api/owners.ts";
import { isPodFinished, isPodReady } from "../../../api/pod.ts";
import { isActive, MAX_PODS_AT_ONCE, shareOf } from "../ownership/pods.ts";
import { type Fit, fitOf, GENERATION_LABEL, nodeNameOf } from "./placement.ts";

/** A node, with the DaemonSet's pods there. The one with the best right to stay comes first. */
export interface Site {
  nodeName: string;
  fit: Fit;
  pods: Pod[];
}

export interface Observed {
  sites: Site[];
  /** Not bound, and meant for a node that is gone. Bound ones are left to pod garbage collection. */
  stranded: Pod[];
  isUpdated: (pod: Pod) => boolean;
  isAvailable: (pod: Pod) => boolean;
}

export interface PodPlan {
  /** The names of nodes. */
  create: string[];
  delete: Pod[];
  /** They have ended, and are deleted to make way for another. */
  finished: Pod[];
}

export function survey(
  set: DaemonSet,
  nodes: readonly Node[],
  pods: readonly Pod[],
): Pick<Observed, "sites" | "stranded"> {
  const fit = fitOf(set);
  const present = pods.filter((pod) => !(isTerminating(pod) && isPodFinished(pod))).sort(boundAndOldestFirst);
  const onNode = Map.groupBy(present, nodeNameOf);
  const sites = nodes.map((node) => ({
    nodeName: node.metadata.name,
    fit: fit(node),
    pods: onNode.get(node.metadata.name) ?? [],
  }));
  const known = new Set<string | undefined>([undefined, ...sites.map(({ nodeName }) => nodeName)]);
  const stranded = present.filter((pod) => !pod.spec.nodeName && !isTerminating(pod) && !known.has(nodeNameOf(pod)));
  return { sites: sites.sort((a, b) => compareBytes(a.nodeName, b.nodeName)), stranded };
}

/** One pod for each node that wants one, and the next move of a rolling update. */
export function planPods(set: DaemonSet, observed: Observed): PodPlan {
  const plan: PodPlan = { create: [], delete: [...observed.stranded], finished: [] };
  if (isTerminating(set)) return { ...plan, delete: [] };
  const { isUpdated, isAvailable } = observed;
  const { isRolling, maySurge, budget } = strategyOf(set, observed.sites);
  const outdated: { site: Site; old: Pod }[] = [];
  let spent = 0;
  for (const site of observed.sites) {
    const { nodeName, fit, pods } = site;
    if (fit === "refused") {
      plan.delete.push(...pods.filter((pod) => !isTerminating(pod)));
      continue;
    }
    const active = pods.filter(isActive);
    const kept = maySurge ? [active.find(isUpdated), active.find((pod) => !isUpdated(pod))] : [active[0]];
    const [updated, old] = [kept.find((pod) => pod && isUpdated(pod)), kept.find((pod) => pod && !isUpdated(pod))];
    plan.finished.push(...pods.filter(isPodFinished));
    plan.delete.push(...active.filter((pod) => !kept.includes(pod)));
    // Without a surge, the next pod waits until the last is gone: they may need the same port or device.
    const isVacant = maySurge ? pods.every(isTerminating) : pods.length === 0;
    if (isVacant && fit === "wanted") plan.create.push(nodeName);
    if (updated && old) {
      if (isAvailable(updated) || !isPodReady(old)) plan.delete.push(old);
      if (!isAvailable(updated)) spent++;
    } else if (old) {
      outdated.push({ site, old });
      if (!maySurge && !isAvailable(old)) spent++;
    } else if (!maySurge && (updated ? !isAvailable(updated) : fit === "wanted" || pods.length > 0)) {
      spent++;
    }
  }
  for (const { site, old } of isRolling ? outdated : []) {
    const surges = maySurge && site.fit === "wanted";
    // Replacing a pod that does not serve costs nothing, and a broken template must not block the one that mends it.
    const isFree = !isAvailable(old) || (maySurge && !surges);
    if (!isFree && spent++ >= budget) continue;
    if (surges) plan.create.push(site.nodeName);
    else plan.delete.push(old);
  }
  return { ...plan, create: plan.create.slice(0, MAX_PODS_AT_ONCE), delete: plan.delete.slice(0, MAX_PODS_AT_ONCE) };
}

/** `budget` is how many nodes may have two pods at once, or without a surge, none that is available. */
function strategyOf(
  { spec }: DaemonSet,
  sites: readonly Site[],
): { isRolling: boolean; maySurge: boolean; budget: number } {
  const isRolling = spec.updateStrategy.type !== "OnDelete";
  const { maxSurge = 0, maxUnavailable = 0 } = spec.updateStrategy.rollingUpdate ?? {};
  const maySurge = isRolling && shareOf(maxSurge, 1) > 0;
  const desired = sites.filter(({ fit }) => fit === "wanted").length;
  return {
    isRolling,
    maySurge,
    budget: Math.max(1, Math.ceil(shareOf(maySurge ? maxSurge : maxUnavailable, desired))),
  };
}

// Zeros are left out where the server leaves them out, so that an unchanged status compares equal.
export function planStatus(set: DaemonSet, { sites, isUpdated, isAvailable }: Observed): DaemonSetStatus {
  const wanted = sites.filter(({ fit }) => fit === "wanted");
  const daemons = wanted.flatMap(({ pods }) => pods.slice(0, 1));
  const available = daemons.filter(isAvailable).length;
  return {
    ...set.status,
    currentNumberScheduled: daemons.length,
    numberMisscheduled: sites.filter(({ fit, pods }) => fit !== "wanted" && pods.length > 0).length,
    desiredNumberScheduled: wanted.length,
    numberReady: daemons.filter(isPodReady).length,
    observedGeneration: set.metadata.generation,
    updatedNumberScheduled: daemons.filter(isUpdated).length || undefined,
    numberAvailable: available || undefined,
    numberUnavailable: wanted.length - available || undefined,
  };
}

function boundAndOldestFirst(a: Pod, b: Pod): number {
  // Timestamps count whole seconds, and the old pod of a surge may have been made within the same one.
  const generationOf = ({ metadata }: Pod): number => Number(metadata.labels?.[GENERATION_LABEL]) || 0;
  return (
    Number(!a.spec.nodeName) - Number(!b.spec.nodeName) ||
    compareBytes(a.metadata.creationTimestamp, b.metadata.creationTimestamp) ||
    generationOf(a) - generationOf(b) ||
    compareBytes(a.metadata.name, b.metadata.name)
  );
}
