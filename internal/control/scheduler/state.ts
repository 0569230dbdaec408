import type { Node, Pod } from "../../api/generated/core-v1.ts";
import { isPodFinished } from "../../api/pod.ts";
import type { Change } from "../../client/informer.ts";
import { NodeCache } from "./cache.ts";
import { nodeEvents, podEvents, podRemoved } from "./changes.ts";
import type { Profile } from "./framework.ts";
import { Nominations } from "./nominations.ts";
import { type PodInfo, podInfoOf } from "./pod-info.ts";
import type { SchedulingQueue } from "./queue.ts";

/** Where each pod is, is about to be or waits. Every change that frees room tells the queue. */
export class SchedulerState {
  readonly cache = new NodeCache();
  readonly nominations = new Nominations();
  readonly queue: SchedulingQueue;
  /** Where the next cycle starts in the list of nodes. */
  nextNodeIndex = 0;

  constructor(queue: SchedulingQueue) {
    this.queue = queue;
  }

  onNodeChange({ old, current, object: node }: Change<Node>): void {
    if (current === undefined) {
      this.cache.removeNode(node.metadata.name);
      this.queue.notify({ of: "node", change: "removed", node });
      return;
    }
    this.cache.setNode(node);
    for (const event of nodeEvents(old, node)) this.queue.notify(event);
  }

  /** `profile` is unset for a pod of another scheduler. */
  onPodChange({ old, current, object: pod }: Change<Pod>, profile: Profile | undefined): void {
    const { nodeName } = pod.spec;
    // A pod that is deleted before it has a node can never be bound.
    if (current === undefined || isPodFinished(pod) || (!nodeName && pod.metadata.deletionTimestamp)) {
      this.queue.remove(pod);
      this.nominations.setVictim(pod, false);
      this.unplace(old ?? pod);
    } else if (nodeName) {
      const [before, info] = [this.cache.counted(pod), podInfoOf(pod)];
      this.queue.remove(pod);
      this.place(info, nodeName);
      for (const event of podEvents(before, info)) this.queue.notify(event);
    } else if (profile !== undefined) {
      const info = podInfoOf(pod);
      this.queue.set(info, profile);
      // A pod that is being bound is counted on its node already.
      if (this.cache.counted(pod) === undefined) this.#renominate(pod, () => this.nominations.observe(info));
    }
  }

  /** Counts the pod on this node, and on no other. */
  place(info: PodInfo, nodeName: string): void {
    const held = this.nominations.nodeOf(info.pod) || nodeName;
    this.nominations.forget(info.pod);
    if (this.cache.setPod(info, nodeName) || held !== nodeName) this.queue.notify(podRemoved(info.pod));
  }

  unplace(pod: Pod): void {
    const wasHeld = this.nominations.nodeOf(pod) !== "";
    this.nominations.forget(pod);
    if (this.cache.removePod(pod) || wasHeld) this.queue.notify(podRemoved(pod));
  }

  /** Holds a node for the pod, or none if the name is empty. */
  nominate(info: PodInfo, nodeName: string): void {
    this.#renominate(info.pod, () => this.nominations.decide(info, nodeName));
  }

  #renominate(pod: Pod, change: () => void): void {
    const before = this.nominations.nodeOf(pod);
    change();
    if (this.nominations.nodeOf(pod) === before) return;
    this.queue.wake(pod);
    if (before !== "") this.queue.notify(podRemoved(pod));
  }
}
