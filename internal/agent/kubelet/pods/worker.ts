import { isConditionTrue } from "../../../api/conditions.ts";
import { PODS, type Pod, type PodStatus } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { keyText } from "../../../api/object.ts";
import { isPodFinished } from "../../../api/pod.ts";
import { formatTime, timeMs } from "../../../api/time.ts";
import { referenceTo } from "../../../client/event-recorder.ts";
import { PodProbes } from "../probes/pod-probes.ts";
import { removeRunFiles } from "./container-files.ts";
import { forgottenRuns } from "./container-status.ts";
import type { PodContext, WorkerDeps } from "./context.ts";
import { newEvents } from "./events.ts";
import { PodFinisher, RELEASING } from "./finisher.ts";
import { newestFirst, PodObserver } from "./observer.ts";
import { type PodPlan, planEnd, planPod, planPruning } from "./plan.ts";
import { judgeRange } from "./range.ts";
import type { PodRecord } from "./record.ts";
import { PodResizer } from "./resizer.ts";
import { isEnding } from "./restarts.ts";
import { PodStarter, STARTING, VOLUMES } from "./starter.ts";
import { fieldPathOf, isAlive, type PodState, readySandbox } from "./state.ts";
import { renderPodStatus, renderRejection, type Verdict, withAddresses } from "./status.ts";
import { PodStopper } from "./stopper.ts";
import { Tasks } from "./tasks.ts";

/** The node's decision to end a pod. */
export interface Dismissal {
  verdict: Verdict;
  graceSeconds?: number;
  isDisrupted?: boolean;
}

const STATUS = "status";
const DEADLINE_EXCEEDED: Verdict = {
  reason: "DeadlineExceeded",
  message: "Pod was active on the node longer than the specified deadline",
};

const SHUT_DOWN: Verdict = {
  reason: "Terminated",
  message: "Pod was terminated in response to imminent node shutdown.",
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
  readonly #resizer: PodResizer;
  readonly #finisher: PodFinisher;
  readonly #startTime: string;
  /** The same on the monotonic clock, so that a step of the other ends no pod. */
  readonly #startedMs: number;
  /** Set from a new pod's arrival until it runs. */
  #arrivedMs: number | undefined;
  #status: PodStatus;
  #admission: "pending" | "admitted" | Verdict;
  #dismissal: Dismissal | undefined;
  #isStale = true;
  #isGone = false;
  /** As of the last step. */
  runsNothing = false;

  constructor(deps: WorkerDeps, record: PodRecord) {
    const { pod } = record;
    const { uid, namespace } = pod.metadata;
    const objects = deps.watches.open(namespace, () => {
      this.#starter.onSourceChange();
      this.hurry();
    });
    this.#objects = objects;
    this.#context = {
      ...deps,
      objects,
      report: (type, reason, message, member) =>
        deps.events.record(referenceTo(PODS, record.pod, member && fieldPathOf(member)), { type, reason, message }),
    };
    this.#record = record;
    this.#tasks = new Tasks({
      ...deps,
      onChange: () => deps.wake(uid),
      onError: (task, error) => deps.log.warn("will retry", { pod: keyText(pod.metadata), task, error }),
    });
    this.#observer = new PodObserver(deps.runtime.cri);
    this.#probes = new PodProbes(this.#context);
    this.#starter = new PodStarter(this.#context, this.#tasks, this.onRuntimeChange);
    this.#stopper = new PodStopper(this.#context, this.#tasks, this.onRuntimeChange);
    this.#resizer = new PodResizer(this.#context, this.#tasks, pod);
    this.#finisher = new PodFinisher(this.#context, this.#tasks, this.onRuntimeChange);
    this.#startTime = pod.status.startTime ?? formatTime(deps.clock.nowMs());
    this.#startedMs = deps.clock.monotonicMs() - Math.max(0, deps.clock.nowMs() - timeMs(this.#startTime));
    this.#arrivedMs = pod.status.startTime ? undefined : deps.clock.monotonicMs();
    this.#status = pod.status;
    this.#dismissal = earlierDismissal(pod);
    // A pod that has started is never turned away later: a restart of proa must end none.
    this.#admission = pod.status.startTime || isPodFinished(pod) ? "admitted" : "pending";
    if (pod.status.startTime && !isPodFinished(pod)) deps.ledger.hold(this.#resizer.allocated(pod));
  }

  /** With the resources that it holds, and the newest status that was worked out, sent or not. */
  get pod(): Pod {
    return { ...this.#resizer.allocated(this.#record.pod), status: this.#status };
  }

  /** The API has forgotten the pod, and the host has no trace of it. */
  get isDone(): boolean {
    return this.#isGone && this.#finisher.isRemoved;
  }

  get awaitsRoom(): boolean {
    return this.#resizer.progress.pending?.reason === "Deferred";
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

  /** What kept a container from starting may have changed. */
  hurry(): void {
    this.#tasks.hurry(STARTING);
    this.#context.wake(this.#record.pod.metadata.uid);
  }

  /** A driver has come or gone, or a volume has been attached. */
  onDriverChange(): void {
    for (const prefix of [VOLUMES, RELEASING]) this.#tasks.hurry(prefix);
    this.hurry();
  }

  /** Fails the pod, unless it has ended. An evicted pod is then removed from the host, which the result waits for. */
  dismiss(dismissal: Dismissal): Promise<void> {
    if (isPodFinished(this.pod)) return Promise.resolve();
    this.#dismissal ??= dismissal;
    this.#context.wake(this.#record.pod.metadata.uid);
    return this.#finisher.removed;
  }

  owns(runtimeId: string): boolean {
    return this.#observer.has(runtimeId);
  }

  /** Calls must not overlap. Resolves with the time until the next is due, if nothing else wakes the worker. */
  async step(signal: AbortSignal): Promise<number> {
    await Promise.all([this.#admit(signal), this.#observe(signal), this.#context.node.inspected(signal)]);
    while (this.#isStale) await this.#observe(signal);
    // Nothing is awaited from here on, so no task can end between what was seen and what is done about it.
    const { pod } = this.#record;
    const mayResize = this.#context.ledger.holds(pod.metadata.uid) && pod.metadata.deletionTimestamp === undefined;
    if (mayResize && this.#resizer.negotiate(pod)) this.#starter.onSourceChange();
    const deadlineInMs = this.#enforceDeadline();
    const isHalted = this.#context.isHalted(pod);
    if (isHalted) this.#halt();
    const state = this.#state();
    const plan = isHalted && !isEnding(state) ? { ...planEnd(state), finished: false } : planPod(state);
    this.runsNothing = planEnd(state).finished && !this.#tasks.isRunning(STARTING);
    const hasEnded = plan.finished && !this.#tasks.isRunning(STARTING);
    const finished = hasEnded && !this.#context.claims.areHeldBy(pod.metadata.uid);
    this.#report(state, finished);
    if (finished) this.#finish();
    else if (hasEnded) this.#finisher.unprepareClaims(pod.metadata.uid);
    else this.#act(state, plan);
    this.#prune(state);
    return hasEnded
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
    if (this.#admission !== "pending" || this.#isDeleted()) return;
    const rejection = await this.#context.ledger.admit(pod, signal);
    this.#resizer.reset(pod);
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
    const { clock, network, node } = this.#context;
    const sandboxes = this.#observer.sandboxes.map((sandbox) => judgeRange(sandbox, node.podRanges));
    const pod = withAddresses(
      this.#resizer.allocated(this.#record.pod),
      network.uplink.addresses,
      readySandbox({ sandboxes })?.ips ?? this.#status.podIPs?.map(({ ip }) => ip),
    );
    const seen = this.#observer.runs.filter((run) => !this.#starter.isUnderWay(run));
    const tracked = this.#probes.track(pod, this.#stopper.track(this.#resizer.track(pod, seen)));
    return {
      pod,
      sandboxes,
      runs: [...tracked, ...forgottenRuns(pod, seen)].sort(newestFirst),
      failures: this.#starter.failures(pod),
      dismissed: this.#isGone || this.#dismissal !== undefined || this.#admission !== "admitted",
      nowMs: clock.nowMs(),
    };
  }

  // A pod that runs to an end is failed, or its clean exit on the signal would pass for work done.
  #halt(): void {
    this.#tasks.cancel(STARTING);
    const state = this.#state();
    const runsToAnEnd = (state.pod.spec.restartPolicy ?? "Always") !== "Always";
    if (runsToAnEnd && !isEnding(state) && state.runs.some(isAlive)) {
      this.#dismissal = { verdict: SHUT_DOWN, isDisrupted: true };
    }
  }

  #enforceDeadline(): number {
    const { activeDeadlineSeconds } = this.#record.pod.spec;
    if (activeDeadlineSeconds === undefined || isEnding(this.#state())) return Number.POSITIVE_INFINITY;
    const remainingMs = this.#startedMs + activeDeadlineSeconds * 1000 - this.#context.clock.monotonicMs();
    if (remainingMs > 0) return remainingMs;
    this.#dismissal = { verdict: DEADLINE_EXCEEDED };
    this.#context.report("Normal", DEADLINE_EXCEEDED.reason, DEADLINE_EXCEEDED.message);
    return Number.POSITIVE_INFINITY;
  }

  #act(state: PodState, plan: PodPlan): void {
    if (isEnding(state)) {
      this.#tasks.cancel(STARTING);
      this.#stopper.beginEnding(state.pod, this.#dismissal?.graceSeconds);
      // A container that is being started is not in the plan, and may have to stop before those that are.
      if (this.#tasks.isRunning(STARTING)) return;
    }
    const mayStart = isEnding(state) || this.#resizer.apply(state);
    if (!this.#isGone) this.#starter.apply(state, mayStart ? plan : { ...plan, start: [] });
    for (const stop of plan.stop) this.#stopper.stop(state.pod, stop);
    for (const sandbox of plan.stopSandboxes) {
      this.#change(`sandbox/${sandbox.id}`, (signal) => this.#observer.stopSandbox(sandbox, signal));
    }
  }

  #report(state: PodState, finished: boolean): void {
    const { runtime, report, node, metrics, clock } = this.#context;
    const status =
      typeof this.#admission === "object"
        ? renderRejection(this.#record.pod, this.#admission, this.#startTime)
        : renderPodStatus(state, {
            ...this.#dismissal,
            runtimeName: runtime.version.runtimeName,
            hasRecursiveReadOnly: node.featuresOf(state.sandboxes[0]?.handler ?? "").recursiveReadOnlyMounts,
            finished,
            startTime: this.#startTime,
            resize: this.#resizer.progress,
          });
    for (const { type, reason, message, member } of newEvents(state.pod, this.#status, status)) {
      report(type, reason, message, member);
    }
    if (this.#arrivedMs !== undefined && status.phase === "Running") {
      metrics.onPodStarted((clock.monotonicMs() - this.#arrivedMs) / 1000);
      this.#arrivedMs = undefined;
    }
    if (!semanticEqual(status, this.#status)) this.#tasks.hurry(STATUS);
    this.#status = status;
    if (!this.isReported) this.#tasks.run(STATUS, (signal) => this.#record.write(status, signal));
  }

  get isReported(): boolean {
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

  #finish(): void {
    const { uid } = this.#record.pod.metadata;
    this.#context.ledger.release(uid);
    this.#context.devices.release(uid);
    this.#tasks.cancel(VOLUMES);
    if (this.#isGone) this.#tasks.cancel(STATUS);
    if (this.#tasks.isRunningBesides(STATUS)) return;
    this.#objects[Symbol.dispose]();
    this.#finisher.advance(this.#record, {
      isReported: this.isReported && !this.#tasks.isRunning(STATUS),
      isGone: this.#isGone,
      isEvicted: ![undefined, DEADLINE_EXCEEDED.reason, SHUT_DOWN.reason].includes(this.#dismissal?.verdict.reason),
    });
  }

  #isDeleted(): boolean {
    return this.#isGone || this.#record.pod.metadata.deletionTimestamp !== undefined;
  }

  #change(key: string, task: (signal: AbortSignal) => Promise<void>): void {
    this.#tasks.run(key, (signal) => task(signal).finally(this.onRuntimeChange));
  }
}

/** A restart of proa in the middle of an eviction does not take it back. */
function earlierDismissal({ status: { reason = "", message = "", conditions } }: Pod): Dismissal | undefined {
  if (!["Evicted", "Preempting", SHUT_DOWN.reason].includes(reason)) return undefined;
  return { verdict: { reason, message }, isDisrupted: isConditionTrue(conditions, "DisruptionTarget") };
}
