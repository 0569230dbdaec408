import { PODS, type Pod, type PodStatus } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { keyText } from "../../../api/object.ts";
import { isPodFinished } from "../../../api/pod.ts";
import { formatTime, timeMs } from "../../../api/time.ts";
import { referenceTo } from "../../../client/event-recorder.ts";
import { removePodCgroup } from "../../host/cgroups.ts";
import { removeVolumes } from "../../volumes/pod-volumes.ts";
import { PodProbes } from "../probes/pod-probes.ts";
import { withAllocatedResources } from "../spec/labels.ts";
import { removeRunFiles } from "./container-files.ts";
import { forgottenRuns } from "./container-status.ts";
import type { PodContext, WorkerDeps } from "./context.ts";
import { newEvents } from "./events.ts";
import { newestFirst, PodObserver } from "./observer.ts";
import { type PodPlan, planPod, planPruning } from "./plan.ts";
import { PodRecord } from "./record.ts";
import { removePod } from "./removal.ts";
import { isEnding } from "./restarts.ts";
import { PodStarter, STARTING, VOLUMES } from "./starter.ts";
import { fieldPathOf, type PodState, readySandbox } from "./state.ts";
import { renderPodStatus, renderRejection, type Verdict, withAddresses } from "./status.ts";
import { PodStopper } from "./stopper.ts";
import { Tasks } from "./tasks.ts";

const STATUS = "status";
const DEADLINE_EXCEEDED: Verdict = {
  reason: "DeadlineExceeded",
  message: "Pod was active on the node longer than the specified deadline",
};

/** One pod's life on this node. Each `step` looks, plans, hands the slow work to tasks, and reports. */
export class PodWorker {
  readonly #context: PodContext;
  readonly #record: PodRecord;
  readonly #objects: Disposable;
  readonly #tasks: Tasks;
  readonly #observer: PodObserver;
  readonly #probes: PodProbes;
  readonly #starter: PodStarter;
  readonly #stopper: PodStopper;
  readonly #startTime: string;
  #status: PodStatus;
  #admission: "pending" | "admitted" | Verdict;
  #verdict: Verdict | undefined;
  #isStale = true;
  #isGone = false;
  #cleanUp: "pending" | "released" | "removed" | "deleted" = "pending";

  constructor(deps: WorkerDeps, pod: Pod) {
    const { uid, namespace } = pod.metadata;
    const objects = deps.watches.open(namespace, () => {
      this.#starter.onSourceChange();
      this.#tasks.hurry(STARTING);
      deps.wake(uid);
    });
    this.#objects = objects;
    this.#context = {
      ...deps,
      objects,
      report: (type, reason, message, member) =>
        deps.events.record(referenceTo(PODS, this.#record.pod, member && fieldPathOf(member)), {
          type,
          reason,
          message,
        }),
    };
    this.#record = new PodRecord(deps.client, pod);
    this.#tasks = new Tasks({
      ...deps,
      onChange: () => deps.wake(uid),
      onError: (task, error) => deps.log.warn("will retry", { pod: keyText(pod.metadata), task, error }),
    });
    this.#observer = new PodObserver(deps.runtime.cri);
    this.#probes = new PodProbes(this.#context);
    this.#starter = new PodStarter(this.#context, this.#tasks, this.onRuntimeChange);
    this.#stopper = new PodStopper(this.#context, this.#tasks, this.onRuntimeChange);
    this.#startTime = pod.status.startTime ?? formatTime(deps.clock.nowMs());
    this.#status = pod.status;
    this.#admission = wasAdmitted(pod) || isPodFinished(pod) ? "admitted" : "pending";
  }

  /** With the newest status that was worked out, sent or not. */
  get pod(): Pod {
    return { ...this.#record.pod, status: this.#status };
  }

  /** The API has forgotten the pod, and the host has no trace of it. */
  get isDone(): boolean {
    return this.#isGone && (this.#cleanUp === "removed" || this.#cleanUp === "deleted");
  }

  onPodChange(pod: Pod, { isGone }: { isGone: boolean }): void {
    const inputsOf = ({ metadata }: Pod): unknown[] => [metadata.labels, metadata.annotations, metadata.generation];
    const before = inputsOf(this.#record.pod);
    this.#record.receive(pod);
    this.#isGone ||= isGone;
    if (!semanticEqual(before, inputsOf(this.#record.pod))) this.#starter.onSourceChange();
    this.#tasks.hurry(STATUS);
    this.#context.wake(pod.metadata.uid);
  }

  readonly onRuntimeChange = (): void => {
    this.#isStale = true;
    this.#context.wake(this.#record.pod.metadata.uid);
  };

  owns(runtimeId: string): boolean {
    return this.#observer.has(runtimeId);
  }

  /** Calls must not overlap. Resolves with the time until the next is due, if nothing else wakes the worker. */
  async step(signal: AbortSignal): Promise<number> {
    await Promise.all([this.#admit(signal), this.#observe(signal)]);
    while (this.#isStale) await this.#observe(signal);
    // Nothing is awaited from here on, so no task can end between what was seen and what is done about it.
    const deadlineInMs = this.#enforceDeadline(this.#state());
    const state = this.#state();
    const plan = planPod(state);
    const finished = plan.finished && !this.#tasks.isRunning(STARTING);
    this.#report(state, finished);
    if (finished) this.#finish();
    else this.#act(state, plan);
    this.#prune(state);
    return finished
      ? Number.POSITIVE_INFINITY
      : Math.min(deadlineInMs, plan.wakeInMs ?? deadlineInMs, this.#starter.wakeInMs());
  }

  /** Lets go of the pod. Its containers run on. */
  async close(): Promise<void> {
    this.#probes[Symbol.dispose]();
    await this.#tasks.close();
    this.#objects[Symbol.dispose]();
  }

  async #admit(signal: AbortSignal): Promise<void> {
    const { pod } = this.#record;
    if (this.#admission !== "pending" || this.#isGone || pod.metadata.deletionTimestamp !== undefined) return;
    const rejection = await this.#context.admit(pod, signal);
    this.#admission = rejection ?? "admitted";
    if (rejection !== undefined) this.#context.report("Warning", rejection.reason, rejection.message);
  }

  async #observe(signal: AbortSignal): Promise<void> {
    if (!this.#isStale) return;
    this.#isStale = false;
    await this.#observer.refresh(this.#record.pod, signal).catch((error: unknown) => {
      this.#isStale = true;
      throw error;
    });
  }

  #state(): PodState {
    const { clock, config } = this.#context;
    const { sandboxes } = this.#observer;
    const allocated = withAllocatedResources(this.#record.pod, sandboxes[0]?.resources);
    const pod = withAddresses(
      allocated,
      config.nodeIp,
      readySandbox({ sandboxes })?.ips ?? this.#status.podIPs?.map(({ ip }) => ip),
    );
    const seen = this.#observer.runs.filter((run) => !this.#starter.isUnderWay(run));
    const runs = [...this.#probes.track(pod, this.#stopper.track(seen)), ...forgottenRuns(pod, seen)];
    return {
      pod,
      sandboxes,
      runs: runs.sort(newestFirst),
      failures: this.#starter.failures(pod),
      dismissed: this.#isGone || this.#verdict !== undefined || this.#admission !== "admitted",
      nowMs: clock.nowMs(),
    };
  }

  #enforceDeadline(state: PodState): number {
    const { activeDeadlineSeconds } = state.pod.spec;
    if (activeDeadlineSeconds === undefined || isEnding(state)) return Number.POSITIVE_INFINITY;
    const remainingMs = timeMs(this.#startTime) + activeDeadlineSeconds * 1000 - state.nowMs;
    if (remainingMs > 0) return remainingMs;
    this.#verdict = DEADLINE_EXCEEDED;
    this.#context.report("Normal", DEADLINE_EXCEEDED.reason, DEADLINE_EXCEEDED.message);
    return Number.POSITIVE_INFINITY;
  }

  #act(state: PodState, plan: PodPlan): void {
    if (isEnding(state)) {
      this.#tasks.cancel(STARTING);
      this.#stopper.beginEnding(state.pod);
      // A container that is being started is not in the plan, and may have to stop before those that are.
      if (this.#tasks.isRunning(STARTING)) return;
    }
    if (!this.#isGone) this.#starter.apply(state, plan);
    for (const stop of plan.stop) this.#stopper.stop(state.pod, stop);
    for (const sandbox of plan.stopSandboxes) {
      this.#change(`sandbox/${sandbox.id}`, (signal) => this.#observer.stopSandbox(sandbox, signal));
    }
  }

  #report(state: PodState, finished: boolean): void {
    const { runtime, report } = this.#context;
    const status =
      typeof this.#admission === "object"
        ? renderRejection(this.#record.pod, this.#admission, this.#startTime)
        : renderPodStatus(state, {
            runtimeName: runtime.version.runtimeName,
            finished,
            startTime: this.#startTime,
            verdict: this.#verdict,
            resizeRefused: state.pod.spec !== this.#record.pod.spec,
          });
    for (const { type, reason, message, member } of newEvents(state.pod, this.#status, status)) {
      report(type, reason, message, member);
    }
    this.#status = status;
    if (!this.#isReported()) this.#tasks.run(STATUS, (signal) => this.#record.write(status, signal));
  }

  #isReported(): boolean {
    return this.#isGone || this.#record.holds(this.#status);
  }

  #prune(state: PodState): void {
    const { cri } = this.#context.runtime;
    const { runs, sandboxes } = planPruning(state);
    if (runs.length + sandboxes.length === 0 || this.#isDeleted()) return;
    this.#change("prune", async (signal) => {
      for (const run of runs) {
        await removeRunFiles(state.pod, run);
        await cri.removeContainer({ containerId: run.id }, { signal });
      }
      for (const { id } of sandboxes) await cri.removePodSandbox({ podSandboxId: id }, { signal });
    });
  }

  /** A pod that has ended keeps its containers and logs until it is deleted, and those until its last status is stored. */
  #finish(): void {
    const { host, onFinished } = this.#context;
    const { uid } = this.#record.pod.metadata;
    onFinished(uid);
    this.#tasks.cancel(VOLUMES);
    if (this.#isGone) this.#tasks.cancel(STATUS);
    if (this.#tasks.isRunning() || !this.#isReported()) return;
    this.#objects[Symbol.dispose]();
    if (!this.#isDeleted()) {
      if (this.#cleanUp !== "pending") return;
      this.#tasks.run("release", async () => {
        await Promise.all([removeVolumes(uid), removePodCgroup(host.cgroups, uid)]);
        this.#cleanUp = "released";
      });
    } else if (this.#cleanUp === "pending" || this.#cleanUp === "released") {
      this.#change("remove", async (signal) => {
        await removePod(this.#context, uid, signal);
        this.#cleanUp = "removed";
      });
    } else if (this.#cleanUp === "removed" && !this.#isGone) {
      this.#tasks.run("delete", async (signal) => {
        await this.#record.delete(signal);
        this.#cleanUp = "deleted";
      });
    }
  }

  #isDeleted(): boolean {
    return this.#isGone || this.#record.pod.metadata.deletionTimestamp !== undefined;
  }

  #change(key: string, task: (signal: AbortSignal) => Promise<void>): void {
    this.#tasks.run(key, (signal) => task(signal).finally(this.onRuntimeChange));
  }
}

/** A pod that has started is never turned away later: a restart of proa must end none. */
export function wasAdmitted(pod: Pod): boolean {
  return Boolean(pod.status.startTime) && !isPodFinished(pod);
}
