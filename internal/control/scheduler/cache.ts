import type { Node, Pod } from "../../api/generated/core-v1.ts";
import { own } from "../../api/json.ts";
import { amountsOf } from "../../api/pod-resources.ts";
import { amountOf, type PodInfo, type Resources, resourcesOf } from "./pod-info.ts";

export interface NodeInfo {
  readonly node: Node;
  readonly allocatable: Resources;
  /** In bytes, by each name that an image has. */
  readonly imageSizes: ReadonlyMap<string, number>;
  readonly load: Load;
}

/**
 * The nodes, and the pods that each has or is about to get. A pod counts from the moment that a node is chosen,
 * long before the informer shows it there, and never expires: it leaves only when it is known not to be there.
 */
export class NodeCache {
  readonly #nodes = new Map<string, NodeInfo>();
  // Kept apart from the nodes, since a pod can be seen before its node, and outlast it.
  readonly #loads = new Map<string, Load>();
  readonly #nodeNameByPod = new Map<string, string>();
  readonly #freeSlots: number[] = [];
  #order: string[] | undefined;
  #inOrder: readonly NodeInfo[] | undefined;

  /** The zones take turns, so that any run of nodes has some from each. */
  nodes(): readonly NodeInfo[] {
    this.#order ??= interleaveZones([...this.#nodes.values()]);
    this.#inOrder ??= this.#order.map((name) => this.#nodes.get(name) as NodeInfo);
    return this.#inOrder;
  }

  get size(): { nodes: number; pods: number } {
    return { nodes: this.#nodes.size, pods: this.#nodeNameByPod.size };
  }

  /** The pod as it is counted now, if it is. */
  counted({ metadata: { uid } }: Pod): PodInfo | undefined {
    return this.#loads.get(this.#nodeNameByPod.get(uid) ?? "")?.pods.get(uid);
  }

  setNode(node: Node): void {
    const { name } = node.metadata;
    const allocatable = resourcesOf(amountsOf(node.status.allocatable));
    const imageSizes = new Map(
      node.status.images?.flatMap(({ names, sizeBytes = 0 }) =>
        (names ?? []).map((image) => [image, Number(sizeBytes)]),
      ),
    );
    const old = this.#nodes.get(name)?.node;
    if (old === undefined || zoneOf(old) !== zoneOf(node)) this.#order = undefined;
    this.#inOrder = undefined;
    const load = this.#loadOf(name);
    load.stamp = ++lastStamp;
    this.#nodes.set(name, { node, allocatable, imageSizes, load });
  }

  removeNode(name: string): void {
    this.#nodes.delete(name);
    this.#order = undefined;
    this.#inOrder = undefined;
    this.#dropIfUnused(name);
  }

  /** Counts the pod on this node. Returns whether that frees another, on which it was counted before. */
  setPod(info: PodInfo, nodeName: string): boolean {
    const { uid } = info.pod.metadata;
    const previous = this.#nodeNameByPod.get(uid) ?? nodeName;
    this.removePod(info.pod);
    this.#nodeNameByPod.set(uid, nodeName);
    this.#loadOf(nodeName).add(info);
    return previous !== nodeName;
  }

  /** Returns whether the pod was counted. */
  removePod({ metadata: { uid } }: Pod): boolean {
    const nodeName = this.#nodeNameByPod.get(uid);
    if (nodeName === undefined) return false;
    this.#nodeNameByPod.delete(uid);
    this.#loadOf(nodeName).remove(uid);
    this.#dropIfUnused(nodeName);
    return true;
  }

  #loadOf(nodeName: string): Load {
    const load = this.#loads.get(nodeName) ?? new Load(this.#freeSlots.pop() ?? this.#loads.size);
    this.#loads.set(nodeName, load);
    return load;
  }

  #dropIfUnused(nodeName: string): void {
    const load = this.#loads.get(nodeName);
    if (this.#nodes.has(nodeName) || load?.pods.size !== 0) return;
    this.#loads.delete(nodeName);
    if (load.slot !== undefined) this.#freeSlots.push(load.slot);
  }
}

function zoneOf({ metadata: { labels } }: Node): string {
  return `${own(labels, "topology.kubernetes.io/region")}/${own(labels, "topology.kubernetes.io/zone")}`;
}

function interleaveZones(nodes: readonly NodeInfo[]): string[] {
  return [...Map.groupBy(nodes, ({ node }) => zoneOf(node)).values()]
    .flatMap((zone) => zone.map(({ node }, turn) => ({ name: node.metadata.name, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ name }) => name);
}

type PodTest = (pod: Pod) => boolean;

const MAX_TALLIES = 4;
let lastStamp = 0;

/** One node's pods by UID, and their sums. */
class Load {
  readonly pods = new Map<string, PodInfo>();
  /** Those with affinity or anti-affinity to other pods, which every new pod must be held against. */
  readonly podsWithAffinity = new Set<PodInfo>();
  readonly requests: Resources = new Map();
  readonly scoringRequests: Resources = new Map();
  /** A small number that no other node of the cache has now. A copy has none. */
  readonly slot: number | undefined;
  /** Is new after each change to the node or its pods. */
  stamp = ++lastStamp;
  hasPodsWithAffinity = false;

  /** Kept up to date for the few questions last asked, since the pods of one owner come in a row. */
  readonly #tallies = new Map<string, { test: PodTest; count: number }>();

  constructor(slot?: number) {
    this.slot = slot;
  }

  /** How many pods pass the test. Tests with one `id` must agree. */
  countOf(id: string, test: PodTest): number {
    let tally = this.#tallies.get(id);
    if (tally === undefined) {
      tally = { test, count: 0 };
      for (const { pod } of this.pods.values()) if (test(pod)) tally.count++;
      if (this.#tallies.size === MAX_TALLIES) this.#tallies.delete(this.#tallies.keys().next().value ?? "");
      this.#tallies.set(id, tally);
    }
    return tally.count;
  }

  copy(): Load {
    const copy = new Load();
    for (const info of this.pods.values()) copy.add(info);
    return copy;
  }

  add(info: PodInfo): void {
    const { metadata, spec } = info.pod;
    this.pods.set(metadata.uid, info);
    if (spec.affinity?.podAffinity || spec.affinity?.podAntiAffinity) this.podsWithAffinity.add(info);
    this.#count(info, 1n);
  }

  remove(uid: string): void {
    const info = this.pods.get(uid);
    if (info === undefined) return;
    this.pods.delete(uid);
    this.podsWithAffinity.delete(info);
    this.#count(info, -1n);
  }

  #count(info: PodInfo, sign: bigint): void {
    this.stamp = ++lastStamp;
    this.hasPodsWithAffinity = this.podsWithAffinity.size > 0;
    for (const tally of this.#tallies.values()) if (tally.test(info.pod)) tally.count += Number(sign);
    for (const sum of ["requests", "scoringRequests"] as const) {
      for (const [name, amount] of info[sum]) this[sum].set(name, amountOf(this[sum], name) + sign * amount);
    }
  }
}
