import type { Container, Pod, ResourceRequirements } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { applyCgroup } from "../../host/cgroups.ts";
import { cgroupOf, containerResources, podCgroupLimits, swapBytesOf } from "../spec/resources.ts";
import { containerStatusesOf } from "./container-status.ts";
import type { PodContext } from "./context.ts";
import { type Limits, membersOf, type PodState, type Run, readySandbox } from "./state.ts";
import type { Verdict } from "./status.ts";
import { causeOf, Setback, type Tasks } from "./tasks.ts";

export interface ResizeProgress {
  /** Why the node has not given the pod the resources in its spec. */
  pending?: Verdict;
  /** Why the containers do not have those that it gave. */
  error?: string;
}

const RESIZING = "resize";

/** Keeps the resources that the node has given a pod, and brings its containers to them when they change. */
export class PodResizer {
  readonly #context: PodContext;
  readonly #tasks: Tasks;
  /** By container name. */
  #allocated: ReadonlyMap<string, ResourceRequirements>;
  /** By container ID. The observer does not ask again after an update. */
  readonly #applied = new Map<string, Limits>();
  /** The limits on the pod's own group. They are lifted while its containers change, in whatever direction. */
  #group: "right" | "old" | "lifted";
  progress: ResizeProgress = {};

  /** After a restart of proa, the pod's status tells what it had been given. */
  constructor(context: PodContext, tasks: Tasks, pod: Pod) {
    this.#context = context;
    this.#tasks = tasks;
    const reported = containerStatusesOf(pod).flatMap(({ name, resources }) =>
      resources ? [[name, resources] as const] : [],
    );
    this.#allocated = new Map([...resourcesOf(pod), ...reported]);
    this.#group = (pod.metadata.generation ?? 1) > 1 ? "old" : "right";
  }

  /** The pod with the resources that it holds. It is the same object unless its spec asks for others. */
  allocated(pod: Pod): Pod {
    const restore = (container: Container): Container => {
      const resources = { ...container.resources };
      for (const side of ["requests", "limits"] as const) {
        const held = this.#allocated.get(container.name)?.[side];
        if (!semanticEqual(held, resources[side])) resources[side] = held;
      }
      return semanticEqual(resources, container.resources) ? container : { ...container, resources };
    };
    const { containers, initContainers } = pod.spec;
    if ([...(initContainers ?? []), ...containers].every((container) => restore(container) === container)) return pod;
    const spec = { ...pod.spec, containers: containers.map(restore), initContainers: initContainers?.map(restore) };
    return { ...pod, spec };
  }

  /** For a pod that the node has just admitted with these resources. */
  reset(pod: Pod): void {
    this.#allocated = resourcesOf(pod);
  }

  /** Asks the node for what the spec wants. Returns whether the pod's resources have changed. */
  negotiate(pod: Pod): boolean {
    const held = this.allocated(pod);
    this.progress.pending =
      held === pod ? undefined : (this.#findSwapping(held, pod) ?? this.#context.ledger.resize(pod));
    if (held === pod || this.progress.pending !== undefined) return false;
    this.reset(pod);
    this.#group = "old";
    this.progress.error = undefined;
    this.#tasks.hurry(RESIZING);
    return true;
  }

  /** The runs, with those marked that have other resources than the pod holds. */
  track(pod: Pod, runs: readonly Run[]): readonly Run[] {
    if ((pod.metadata.generation ?? 1) === 1) return runs;
    for (const id of this.#applied.keys()) if (!runs.some((run) => run.id === id)) this.#applied.delete(id);
    return runs.map((run) => {
      const container = resizableOf(pod, run);
      if (container === undefined || run.createdWith === undefined) return run;
      if (needsRestart(container, run.createdWith)) return { ...run, resize: "restart" };
      const has =
        this.#applied.get(run.id) ??
        run.limits ??
        containerResources(pod, { ...container, resources: run.createdWith }, this.#context);
      const isRight = run.state !== "running" || sameLimits(has, containerResources(pod, container, this.#context));
      return isRight ? run : { ...run, resize: "inPlace" };
    });
  }

  /** Returns whether containers may start: one with its new limits does not fit in the pod's old ones. */
  apply(state: PodState): boolean {
    if (readySandbox(state) === undefined) return true;
    const behind = state.runs.filter((run) => run.state === "running" && run.resize !== undefined);
    const hasWork =
      behind.some((run) => run.resize === "inPlace") || this.#group !== (behind.length > 0 ? "lifted" : "right");
    if (hasWork) this.#tasks.run(RESIZING, (signal) => this.#resize(state.pod, behind, signal));
    return this.#group !== "old" && !this.#tasks.isRunning(RESIZING);
  }

  async #resize(pod: Pod, behind: readonly Run[], signal: AbortSignal): Promise<void> {
    const { host, report } = this.#context;
    const allocated = this.#allocated;
    const limits = podCgroupLimits(pod, this.#context);
    try {
      const lifted = { ...limits, cpuQuotaMicros: undefined, memoryBytes: undefined };
      await applyCgroup(host.cgroups, cgroupOf(pod), behind.length > 0 ? lifted : limits);
      if (allocated === this.#allocated) this.#group = behind.length > 0 ? "lifted" : "right";
      for (const run of behind) if (run.resize === "inPlace") await this.#update(pod, run, signal);
      this.progress.error = undefined;
    } catch (error) {
      signal.throwIfAborted();
      this.progress.error = causeOf(error);
      report("Warning", "ResizeError", `Pod resize error: ${this.progress.error}`);
      throw new Setback("ResizeError", this.progress.error);
    }
  }

  async #update(pod: Pod, run: Run, signal: AbortSignal): Promise<void> {
    const { cri } = this.#context.runtime;
    const container = resizableOf(pod, run);
    if (container === undefined) return;
    const linux = containerResources(pod, container, this.#context);
    const { stats } = await cri.containerStats({ containerId: run.id }, { signal });
    const usedBytes = stats?.memory?.workingSetBytes?.value ?? 0n;
    // The kernel would kill it for a limit that it is already past.
    if (linux.memoryLimitInBytes > 0n && usedBytes > linux.memoryLimitInBytes) {
      throw new Error(`container ${run.name} uses ${usedBytes} bytes of memory, which is more than its new limit`);
    }
    await cri.updateContainerResources({ containerId: run.id, linux }, { signal });
    this.#applied.set(run.id, linux);
  }

  // A container's swap follows from its request, and cannot be taken away while it runs.
  #findSwapping(held: Pod, wanted: Pod): Verdict | undefined {
    const before = membersOf(held);
    const isSwapping = membersOf(wanted).some(({ container }, index) => {
      const old = before[index]?.container ?? container;
      const swapsOtherwise = swapBytesOf(held, old, this.#context) !== swapBytesOf(wanted, container, this.#context);
      return swapsOtherwise && !restartsFor(container, "memory");
    });
    const message = "a container that may swap must have the resizePolicy RestartContainer for memory";
    return isSwapping ? { reason: "Infeasible", message } : undefined;
  }
}

function resourcesOf(pod: Pod): Map<string, ResourceRequirements> {
  return new Map(membersOf(pod).map(({ container }) => [container.name, container.resources]));
}

function resizableOf(pod: Pod, { name }: Run): Container | undefined {
  return membersOf(pod).find(({ container, role }) => container.name === name && ["regular", "sidecar"].includes(role))
    ?.container;
}

function needsRestart(container: Container, createdWith: ResourceRequirements): boolean {
  const differs = (name: string): boolean =>
    (["requests", "limits"] as const).some((side) => container.resources[side]?.[name] !== createdWith[side]?.[name]);
  return ["cpu", "memory"].some((name) => restartsFor(container, name) && differs(name));
}

function restartsFor({ resizePolicy = [] }: Container, resource: string): boolean {
  return resizePolicy.some(
    ({ resourceName, restartPolicy }) => resourceName === resource && restartPolicy === "RestartContainer",
  );
}

function sameLimits(a: Limits, b: Limits): boolean {
  return a.cpuShares === b.cpuShares && a.cpuQuota === b.cpuQuota && a.memoryLimitInBytes === b.memoryLimitInBytes;
}
