import { NODES, type Pod } from "../../../api/generated/core-v1.ts";
import { Turns } from "../../../lifecycle/turns.ts";
import type { DevicePlugins } from "../../devices/plugins.ts";
import { cpuSharesOf } from "../../host/cgroup-limits.ts";
import { applyCgroup, QOS_CGROUPS } from "../../host/cgroups.ts";
import type { KubeletDeps } from "../deps.ts";
import { nodeLabels } from "../node/identity.ts";
import type { NodeKeeper } from "../node/keeper.ts";
import { qosOf, requestedMillicores } from "../spec/resources.ts";
import { findRejection, type Host } from "./admission.ts";
import { isStatic } from "./priority.ts";
import { findShortages, planPreemption } from "./room.ts";
import type { Verdict } from "./status.ts";

export interface LedgerDeps extends KubeletDeps {
  node: NodeKeeper;
  plugins: DevicePlugins;
  /** What pods hold has changed. */
  onChange(): void;
  /** Resolves once the pod has ended. */
  preempt(uid: string, signal: AbortSignal): Promise<void>;
}

/** Which pods hold which of the node's resources. */
export class Ledger {
  readonly #deps: LedgerDeps;
  readonly #held = new Map<string, Pod>();
  readonly #turns = new Turns();
  #burstableShares: number | undefined;

  constructor(deps: LedgerDeps) {
    this.#deps = deps;
  }

  holds(uid: string): boolean {
    return this.#held.has(uid);
  }

  /** Takes the pod's resources, or says why not. Pods are judged in the order in which they ask. */
  async admit(pod: Pod, signal: AbortSignal): Promise<Verdict | undefined> {
    const { client, config, node, preempt } = this.#deps;
    await node.inspected(signal);
    if (!isStatic(pod)) await node.registered(signal);
    const first = await this.#turns.take(async () => this.#admitOn(pod, node.current));
    if (first === undefined) return undefined;
    // A rejection is final, so it must not rest on a copy of the Node that is older than the scheduler's.
    const fresh = isStatic(pod) ? node.current : await client.get(NODES, { name: config.nodeName }, { signal });
    return await this.#turns.take(async () => {
      const rejection = this.#admitOn(pod, fresh);
      if (!rejection?.reason.startsWith("OutOf")) return rejection;
      const victims = planPreemption(pod, this.#hostOf(pod, fresh));
      await Promise.all(victims.map(({ metadata }) => preempt(metadata.uid, signal)));
      return this.#admitOn(pod, fresh);
    });
  }

  /** Gives a pod that holds resources those that it now asks for, or says why not. */
  resize(pod: Pod): Verdict | undefined {
    const room = this.#hostOf(pod, this.#deps.node.current);
    const isResizable = ({ resource }: { resource: string }): boolean => resource === "cpu" || resource === "memory";
    const never = findShortages(pod, { ...room, active: [] }).find(isResizable);
    const notNow = findShortages(pod, room).find(isResizable);
    if (notNow !== undefined) return { reason: never ? "Infeasible" : "Deferred", message: (never ?? notNow).message };
    this.hold(pod);
    return undefined;
  }

  hold(pod: Pod): void {
    this.#held.set(pod.metadata.uid, pod);
    this.#deps.onChange();
  }

  release(uid: string): void {
    if (this.#held.delete(uid)) this.#deps.onChange();
  }

  /** Burstable pods share one group, which competes with each Guaranteed pod by the sum of their requests. */
  async shareCpu(): Promise<void> {
    const burstable = [...this.#held.values()].filter((pod) => qosOf(pod) === "Burstable");
    const cpuShares = cpuSharesOf(burstable.reduce((sum, pod) => sum + requestedMillicores(pod), 0n));
    if (cpuShares === this.#burstableShares) return;
    await applyCgroup(this.#deps.host.cgroups, QOS_CGROUPS.Burstable, { cpuShares });
    this.#burstableShares = cpuShares;
  }

  #admitOn(pod: Pod, node: NodeKeeper["current"]): Verdict | undefined {
    const rejection = findRejection(pod, this.#hostOf(pod, node));
    if (rejection === undefined) this.hold(pod);
    return rejection;
  }

  #hostOf(pod: Pod, stored: NodeKeeper["current"]): Host {
    const { config, host, node, plugins } = this.#deps;
    return {
      node: stored ?? { metadata: { name: config.nodeName, labels: nodeLabels(config) }, spec: {} },
      // A device that is absent for now counts, and the pod waits for it.
      allocatable: { ...stored?.status.capacity, ...plugins.capacity(), ...host.allocatable },
      active: [...this.#held.values()].filter(({ metadata }) => metadata.uid !== pod.metadata.uid),
      hasAppArmor: host.machine.hasAppArmor,
      hasStrictGroups: node.features.features?.supplementalGroupsPolicy ?? false,
      allowedSysctls: config.kubelet.allowedUnsafeSysctls,
      pressures: node.pressures,
    };
  }
}
