import { findCondition, withCondition } from "../../api/conditions.ts";
import { PODS, type Pod } from "../../api/generated/core-v1.ts";
import { keyText } from "../../api/object.ts";
import { formatTime } from "../../api/time.ts";
import { EventRecorder, type Occurrence, referenceTo } from "../../client/event-recorder.ts";
import type { Informer, InformerDeps } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import type { Placement } from "./framework.ts";
import type { SchedulerState } from "./state.ts";

interface Failure {
  reason: "Unschedulable" | "SchedulerError";
  message: string;
}

interface ReporterDeps extends InformerDeps {
  pods: Informer<Pod>;
  state: SchedulerState;
}

/** Tells users how their pods fare: in Events, the nominated node, and the PodScheduled condition. */
export class Reporter {
  readonly #deps: ReporterDeps;
  readonly #signal: AbortSignal;
  /** By profile, since each signs its own Events. */
  readonly #recorders = new Map<string | undefined, EventRecorder>();
  readonly #writes: WorkQueue;
  /** A pod whose nomination alone must be written has no failure. */
  readonly #failures = new Map<string, Failure | undefined>();

  constructor(deps: ReporterDeps, signal: AbortSignal) {
    this.#deps = deps;
    this.#signal = signal;
    this.#writes = new WorkQueue(deps);
    deps.pods.subscribe(({ current, object }) => {
      const key = keyText(object.metadata);
      if (current === undefined || current.spec.nodeName) this.#failures.delete(key);
      else if (this.#failures.has(key)) this.#writes.add(key);
    });
  }

  scheduled({ pod, nodeName }: Placement): void {
    const message = `Successfully assigned ${keyText(pod.metadata)} to ${nodeName}`;
    this.#record(pod, pod, { type: "Normal", reason: "Scheduled", message });
  }

  preempted(victim: Pod, { pod, nodeName }: Placement): void {
    const message = `Preempted by pod ${pod.metadata.uid} on node ${nodeName}`;
    this.#record(pod, victim, { type: "Normal", reason: "Preempted", message });
  }

  failed(pod: Pod, failure: Failure): void {
    this.#record(pod, pod, { type: "Warning", reason: "FailedScheduling", message: failure.message });
    this.#failures.set(keyText(pod.metadata), failure);
    this.#writes.add(keyText(pod.metadata));
  }

  nominationChanged({ metadata }: Pod): void {
    const key = keyText(metadata);
    this.#failures.set(key, this.#failures.get(key));
    this.#writes.add(key);
  }

  run(): Promise<void> {
    return this.#writes.run((key) => this.#writeStatus(key), this.#signal);
  }

  #record({ spec: { schedulerName: component } }: Pod, about: Pod, occurrence: Occurrence): void {
    const recorder = this.#recorders.get(component) ?? new EventRecorder(this.#deps, { component }, this.#signal);
    this.#recorders.set(component, recorder);
    recorder.record(referenceTo(PODS, about), occurrence);
  }

  async #writeStatus(key: string): Promise<undefined> {
    const { pods, state, client, clock } = this.#deps;
    const pod = pods.get(key);
    // A write would only get in the way of a binding.
    if (pod === undefined || !state.queue.has(pod) || state.cache.counted(pod) !== undefined) return;
    const failure = this.#failures.get(key);
    const nodeName = state.nominations.nodeOf(pod);
    const { generation: observedGeneration, resourceVersion } = pod.metadata;
    if (isShown(pod, failure) && nodeName === (pod.status.nominatedNodeName ?? "")) return;
    const condition = { type: "PodScheduled", status: "False", observedGeneration, ...failure };
    const conditions = failure && withCondition(pod.status.conditions, condition, formatTime(clock.nowMs()));
    const status = { ...(conditions && { conditions }), nominatedNodeName: nodeName || null };
    // The version keeps a late write from marking a pod that has been bound since.
    const patch = { type: "merge", body: { metadata: { resourceVersion }, status } } as const;
    await client.patch(PODS, pod.metadata, patch, { subresource: "status", signal: this.#signal });
  }
}

function isShown({ metadata: { generation }, status }: Pod, failure: Failure | undefined): boolean {
  if (failure === undefined) return true;
  const shown = findCondition(status.conditions, "PodScheduled");
  const isSame = shown?.status === "False" && shown.reason === failure.reason && shown.message === failure.message;
  return isSame && (shown.observedGeneration ?? generation) === generation;
}
