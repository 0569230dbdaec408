import type { NodeInfo } from "./cache.ts";
import {
  type ClusterView,
  type NodeFilter,
  type Plugin,
  type Profile,
  type Refusal,
  type Trial,
  unresolvable,
} from "./framework.ts";
import { type PodInfo, priorityOf } from "./pod-info.ts";

/** A profile's filters, made ready for one pod. */
export class Filters {
  /** Set when a plugin refused the pod outright, whatever the node. */
  readonly outright: Refusal | undefined;
  readonly #pod: PodInfo;
  readonly #cluster: ClusterView;
  readonly #filters: (NodeFilter & { plugin: Plugin })[] = [];

  constructor({ plugins }: Profile, pod: PodInfo, cluster: ClusterView) {
    this.#pod = pod;
    this.#cluster = cluster;
    for (const plugin of new Set([...plugins.filter, ...plugins.preFilter])) {
      const filtering = plugin.preFilter?.(pod, cluster.nodes);
      if (filtering === undefined) continue;
      if ("refusal" in filtering) {
        this.outright = { plugin, ...unresolvable(filtering.refusal) };
        return;
      }
      const filter = plugins.filter.includes(plugin) ? filtering.filter : () => undefined;
      this.#filters.push({ ...filtering, filter, plugin });
    }
  }

  /** The pod must fit both with the pods for which the node is held, and without them, since they may never come. */
  refusal(info: NodeInfo): Refusal | undefined {
    if (this.outright !== undefined) return this.outright;
    if (this.#cluster.nominations.isEmpty) return this.#firstRefusal(info);
    const { pod } = this.#pod;
    const rivals = this.#cluster.nominations
      .podsOn(info.node.metadata.name)
      .filter((other) => other.pod.metadata.uid !== pod.metadata.uid && priorityOf(other.pod) >= priorityOf(pod));
    return (rivals.length > 0 ? this.#refusalBeside(rivals, info) : undefined) ?? this.#firstRefusal(info);
  }

  tryOut(original: NodeInfo, ask = (info: NodeInfo) => this.refusal(info)): Trial {
    const info = { ...original, load: original.load.copy() };
    const changes: [PodInfo, 1 | -1][] = [];
    const suppose = (other: PodInfo, change: 1 | -1): void => {
      for (const filter of this.#filters) filter.suppose?.(other.pod, info, change);
    };
    const apply = (other: PodInfo, change: 1 | -1): void => {
      if (change === 1) info.load.add(other);
      else info.load.remove(other.pod.metadata.uid);
      suppose(other, change);
      changes.push([other, change]);
    };
    return {
      add: (other) => apply(other, 1),
      remove: (other) => apply(other, -1),
      refusal: () => ask(info),
      [Symbol.dispose]() {
        for (const [other, change] of changes) suppose(other, change === 1 ? -1 : 1);
      },
    };
  }

  #refusalBeside(rivals: readonly PodInfo[], info: NodeInfo): Refusal | undefined {
    using trial = this.tryOut(info, (crowded) => this.#firstRefusal(crowded));
    for (const rival of rivals) trial.add(rival);
    return trial.refusal();
  }

  #firstRefusal(info: NodeInfo): Refusal | undefined {
    for (const { plugin, onlyNodes } of this.#filters) {
      if (onlyNodes?.has(info.node.metadata.name) === false) {
        return { plugin, ...unresolvable(`node(s) didn't satisfy plugin(s) [${plugin.name}]`) };
      }
    }
    for (const { plugin, filter } of this.#filters) {
      const objection = filter(info);
      if (objection !== undefined) return { plugin, ...objection };
    }
    return undefined;
  }
}

/** The sentence that counts each node's reasons. Autoscalers and people search for its parts. */
export function explainRefusals(reasonsByNode: readonly (readonly string[])[], summary?: string): string {
  const grouped = Map.groupBy(reasonsByNode.flat(), (reason) => reason);
  const counted = [...grouped].map(([reason, { length }]) => `${length} ${reason}`);
  return `0/${reasonsByNode.length} nodes are available: ${summary ?? counted.sort().join(", ")}.`;
}
