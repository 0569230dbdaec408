import { findCondition } from "../../../api/conditions.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";
import { isTerminating } from "../../../api/owners.ts";
import { isPodReady, isSidecar } from "../../../api/pod.ts";
import { podRequests } from "../../../api/pod-resources.ts";
import { formatQuantity, millisOf } from "../../../api/quantity.ts";
import { timeMs } from "../../../api/time.ts";
import type { ControllerTuning } from "../../../config/controller-arguments.ts";
import type { Sample, Samples } from "./metrics-api.ts";

/** What the autoscaler's target looks like now. */
export interface Workload {
  /** As its scale asks for, and as it reports. */
  replicas: { wanted: number; actual: number };
  pods: readonly Pod[];
  /** By how much of the target a metric may be off before anything is done. */
  tolerance: { up: number; down: number };
  nowMs: number;
  tuning: Pick<ControllerTuning, "cpuInitializationMs" | "initialReadinessDelayMs">;
}

/** How the samples of pods compare with a target. */
interface Gauge {
  ratioOf(loads: readonly Load[]): number;
  /** What a pod without a sample is taken to use, when the others would have the workload shrink. */
  busyMillisOf(pod: Pod): number;
}

interface Load {
  pod: Pod;
  millis: number;
}

/** For a target that is a percentage of what the pods request. */
export function planByUtilization(
  workload: Workload,
  samples: Samples,
  target: { resource: string; container: string | undefined; percent: number },
): { replicas: number; averageMillis: number; percent: number } {
  const requests = new Map(workload.pods.map((pod) => [pod, requestOf(pod, target.resource, target.container)]));
  const percentOf = (loads: readonly Load[]): number => {
    const requested = sum(loads.map(({ pod }) => requests.get(pod) ?? 0));
    if (requested === 0) throw new Error("no metrics returned matched known pods");
    return Math.trunc((totalOf(loads) * 100) / requested);
  };
  const { replicas, measured } = planByPods(workload, samples, target.resource, {
    ratioOf: (loads) => percentOf(loads) / target.percent,
    busyMillisOf: (pod) => Math.trunc(((requests.get(pod) ?? 0) * Math.max(100, target.percent)) / 100),
  });
  return { replicas, averageMillis: averageOf(measured), percent: percentOf(measured) };
}

/** For a target that is an average over the pods. `resource` is unset for a custom metric. */
export function planByAverage(
  workload: Workload,
  samples: Samples,
  target: { resource?: string; millis: number },
): { replicas: number; averageMillis: number } {
  const { replicas, measured } = planByPods(workload, samples, target.resource, {
    ratioOf: (loads) => averageOf(loads) / target.millis,
    busyMillisOf: () => target.millis,
  });
  return { replicas, averageMillis: averageOf(measured) };
}

/** For one value, which is taken to fall as ready pods are added. */
export function planByValue(workload: Workload, millis: number, targetMillis: number): number {
  const ratio = millis / targetMillis;
  if (isTolerable(workload, ratio)) return workload.replicas.wanted;
  requirePods(workload, "unable to calculate ready pods: ");
  return Math.ceil(ratio * workload.pods.filter((pod) => pod.status.phase === "Running" && isPodReady(pod)).length);
}

/** For one value that the replicas share between them. */
export function planByShare(
  workload: Workload,
  millis: number,
  targetMillis: number,
): { replicas: number; averageMillis: number } {
  const { actual } = workload.replicas;
  const replicas = isTolerable(workload, millis / (targetMillis * actual)) ? actual : Math.ceil(millis / targetMillis);
  return { replicas, averageMillis: Math.ceil(millis / Math.max(1, actual)) };
}

// Pods of which nothing is known are assumed to speak against the change that the others ask for.
function planByPods(
  workload: Workload,
  samples: Samples,
  resource: string | undefined,
  gauge: Gauge,
): { replicas: number; measured: Load[] } {
  requirePods(workload, "");
  const { wanted } = workload.replicas;
  const sampleOf = (pod: Pod): Sample | undefined => samples.get(pod.metadata.name);
  const groups = Object.groupBy(workload.pods, (pod) => standingOf(pod, sampleOf(pod), resource, workload));
  const { ready = [], unready = [], missing = [] } = groups;
  const measured = ready.map((pod) => ({ pod, millis: sampleOf(pod)?.millis ?? 0 }));
  if (measured.length === 0) throw new Error("did not receive metrics for targeted pods (pods might be unready)");

  const firstRatio = gauge.ratioOf(measured);
  const assumed =
    firstRatio > 1
      ? [...missing, ...unready].map((pod) => ({ pod, millis: 0 }))
      : missing.map((pod) => ({ pod, millis: gauge.busyMillisOf(pod) }));
  const loads = [...measured, ...assumed];
  const ratio = gauge.ratioOf(loads);
  const replicas = Math.ceil(ratio * loads.length);
  const isContrary = Math.sign(ratio - 1) !== Math.sign(firstRatio - 1) || (ratio - 1) * (replicas - wanted) < 0;
  return { replicas: isTolerable(workload, ratio) || (assumed.length > 0 && isContrary) ? wanted : replicas, measured };
}

function standingOf(
  pod: Pod,
  sample: Sample | undefined,
  resource: string | undefined,
  { nowMs, tuning }: Workload,
): "ignored" | "unready" | "missing" | "ready" {
  if (isTerminating(pod) || pod.status.phase === "Failed") return "ignored";
  if (pod.status.phase === "Pending") return "unready";
  if (sample === undefined) return "missing";
  if (resource !== "cpu") return "ready";
  // Starting up takes more CPU than serving does.
  const ready = findCondition(pod.status.conditions, "Ready");
  const startedMs = timeMs(pod.status.startTime);
  if (ready === undefined || startedMs === undefined) return "unready";
  const changedMs = timeMs(ready.lastTransitionTime) ?? 0;
  const isStarting =
    nowMs < startedMs + tuning.cpuInitializationMs
      ? ready.status === "False" || sample.atMs - sample.windowMs < changedMs
      : ready.status === "False" && changedMs < startedMs + tuning.initialReadinessDelayMs;
  return isStarting ? "unready" : "ready";
}

function requestOf({ metadata, spec }: Pod, resource: string, container: string | undefined): number {
  if (container === undefined && Object.keys(spec.resources?.requests ?? {}).length > 0) {
    const request = podRequests(spec).get(resource);
    if (request === undefined) throw new Error(`missing pod-level request for ${resource} in Pod ${metadata.name}`);
    return Number(millisOf(formatQuantity(request)));
  }
  const running = [...spec.containers, ...(spec.initContainers ?? []).filter(isSidecar)];
  const requests = running
    .filter(({ name }) => container === undefined || name === container)
    .map(({ name, resources }) => {
      const request = own(resources.requests, resource);
      if (request !== undefined) return Number(millisOf(request));
      throw new Error(`missing request for ${resource} in container ${name} of Pod ${metadata.name}`);
    });
  return sum(requests);
}

function requirePods({ pods }: Workload, prefix: string): void {
  if (pods.length === 0) throw new Error(`${prefix}no pods returned by selector while calculating replica count`);
}

function isTolerable({ tolerance }: Workload, ratio: number): boolean {
  return ratio >= 1 - tolerance.down && ratio <= 1 + tolerance.up;
}

function averageOf(loads: readonly Load[]): number {
  return Math.trunc(totalOf(loads) / loads.length);
}

function totalOf(loads: readonly Load[]): number {
  return sum(loads.map(({ millis }) => millis));
}

function sum(values: readonly number[]): number {
  return values.reduce((a, b) => a + b, 0);
}
