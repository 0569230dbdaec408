import { findCondition, withCondition } from "../../api/conditions.ts";
import { PODS, type Pod } from "../../api/generated/core-v1.ts";
import { keyText } from "../../api/object.ts";
import { formatTime } from "../../api/time.ts";
import { EventRecorder, referenceTo } from "../../client/event-recorder.ts";
import type { Informer, InformerDeps } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import type { Placement } from "./framework.ts";

export const SCHEDULER_NAME = "default-scheduler";

interface Failure {
  reason: "Unschedulable" | "SchedulerError";
  message: string;
}

/** Tells users how their pods fare: in Events, and in the PodScheduled condition, which a binding turns true. */
export class Reporter {
  readonly #deps: InformerDeps;
  readonly #pods: Informer<Pod>;
  readonly #events: EventRecorder;
  readonly #writes: WorkQueue;
  readonly #failures = new Map<string, Failure>();

  constructor(deps: InformerDeps, pods: Informer<Pod>, signal: AbortSignal) {
    this.#deps = deps;
    this.#pods = pods;
    this.#events = new EventRecorder(deps, { component: SCHEDULER_NAME }, signal);
    this.#writes = new WorkQueue(deps);
    pods.subscribe(({ current, object }) => {
      const key = keyText(object.metadata);
      if (current === undefined || current.spec.nodeName) this.#failures.delete(key);
      else if (this.#failures.has(key)) this.#writes.add(key);
    });
  }

  scheduled({ pod, nodeName }: Placement): void {
    const message = `Successfully assigned ${keyText(pod.metadata)} to ${nodeName}`;
    this.#events.record(referenceTo(PODS, pod), { type: "Normal", reason: "Scheduled", message });
  }

  failed(pod: Pod, failure: Failure): void {
    const key = keyText(pod.metadata);
    const { message } = failure;
    this.#events.record(referenceTo(PODS, pod), { type: "Warning", reason: "FailedScheduling", message });
    this.#failures.set(key, failure);
    this.#writes.add(key);
  }

  run(signal: AbortSignal): Promise<void> {
    return this.#writes.run((key) => this.#writeCondition(key, signal), signal);
  }

  async #writeCondition(key: string, signal: AbortSignal): Promise<undefined> {
    const pod = this.#pods.get(key);
    const failure = this.#failures.get(key);
    if (pod === undefined || failure === undefined) return;
    const { generation: observedGeneration, resourceVersion } = pod.metadata;
    const shown = findCondition(pod.status.conditions, "PodScheduled");
    const isShown = shown?.status === "False" && shown.reason === failure.reason && shown.message === failure.message;
    if (isShown && (shown.observedGeneration ?? observedGeneration) === observedGeneration) return;
    const condition = { type: "PodScheduled", status: "False", observedGeneration, ...failure };
    const conditions = withCondition(pod.status.conditions, condition, formatTime(this.#deps.clock.nowMs()));
    // The version keeps a late write from marking a pod that has been bound since.
    const body = { metadata: { resourceVersion }, status: { conditions } };
    await this.#deps.client.patch(PODS, pod.metadata, { type: "merge", body }, { subresource: "status", signal });
  }
}
