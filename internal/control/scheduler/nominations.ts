import type { Pod } from "../../api/generated/core-v1.ts";
import type { PodInfo } from "./pod-info.ts";

/**
 * The nodes that are held for pods whose victims are still leaving, and those victims. What the scheduler has decided
 * counts at once, since the informer shows it only later.
 */
export class Nominations {
  readonly #nodeNameByPod = new Map<string, string>();
  readonly #podsByNode = new Map<string, Map<string, PodInfo>>();
  readonly #unwritten = new Set<string>();
  readonly #victims = new Set<string>();

  get isEmpty(): boolean {
    return this.#podsByNode.size === 0;
  }

  /** Empty if no node is held for it. */
  nodeOf({ metadata }: Pod): string {
    return this.#nodeNameByPod.get(metadata.uid) ?? "";
  }

  podsOn(nodeName: string): PodInfo[] {
    return [...(this.#podsByNode.get(nodeName)?.values() ?? [])];
  }

  /** Holds a node for the pod, or none if the name is empty. */
  decide(info: PodInfo, nodeName: string): void {
    if (nodeName !== this.nodeOf(info.pod)) this.#unwritten.add(info.pod.metadata.uid);
    this.#set(info, nodeName);
  }

  /** Takes note of a waiting pod's new version. Others, such as autoscalers, may nominate too. */
  observe(info: PodInfo): void {
    const { metadata, status } = info.pod;
    const [shown, held] = [status.nominatedNodeName ?? "", this.nodeOf(info.pod)];
    if (shown === held) this.#unwritten.delete(metadata.uid);
    this.#set(info, this.#unwritten.has(metadata.uid) ? held : shown);
  }

  /** For a pod that waits no more. */
  forget({ metadata: { uid } }: Pod): void {
    this.#unwritten.delete(uid);
    this.#release(uid);
  }

  isVictim({ metadata }: Pod): boolean {
    return this.#victims.has(metadata.uid);
  }

  setVictim({ metadata: { uid } }: Pod, isVictim: boolean): void {
    if (isVictim) this.#victims.add(uid);
    else this.#victims.delete(uid);
  }

  #set(info: PodInfo, nodeName: string): void {
    const { uid } = info.pod.metadata;
    this.#release(uid);
    if (nodeName === "") return;
    this.#nodeNameByPod.set(uid, nodeName);
    this.#podsByNode.set(nodeName, (this.#podsByNode.get(nodeName) ?? new Map()).set(uid, info));
  }

  #release(uid: string): void {
    const nodeName = this.#nodeNameByPod.get(uid) ?? "";
    const pods = this.#podsByNode.get(nodeName);
    this.#nodeNameByPod.delete(uid);
    if (pods?.delete(uid) && pods.size === 0) this.#podsByNode.delete(nodeName);
  }
}
