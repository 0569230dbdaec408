import type { Pod } from "../../../api/generated/core-v1.ts";
import type { Clock } from "../../../clock/clock.ts";
import { Histogram, type Labels, type Metric, Tally } from "../../../metrics/metrics.ts";
import type { Cri } from "../../runtime/cri.ts";

// Upstream's buckets, so that quantiles over nodes of both kinds add up.
const USUAL_BOUNDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];
const RUNTIME_BOUNDS = Array.from({ length: 14 }, (_, step) => 0.005 * 2.5 ** step);
const START_BOUNDS = [
  0.5, 1, 2, 3, 4, 5, 6, 8, 10, 20, 30, 45, 60, 120, 180, 240, 300, 360, 480, 600, 900, 1200, 1800, 2700, 3600,
];
const PROBE_TYPES = { liveness: "Liveness", readiness: "Readiness", startup: "Startup" };

/** What the kubelet counts as it works. */
export class KubeletMetrics {
  readonly #clock: Clock;
  readonly #probes = new Tally("counter", "prober_probe_total", "Probes, by result.");
  readonly #probeTimes = new Histogram("prober_probe_duration_seconds", "Probes that did not fail.", USUAL_BOUNDS);
  /** The labels that name each pod that was probed, by UID. */
  readonly #probed = new Map<string, Labels>();
  readonly #starts = new Histogram(
    "kubelet_pod_start_duration_seconds",
    "From first seeing a pod until it runs.",
    START_BOUNDS,
  );
  readonly #steps = new Histogram("kubelet_pod_worker_duration_seconds", "One pass over one pod.", USUAL_BOUNDS);
  readonly #calls = new Tally("counter", "kubelet_runtime_operations_total", "Calls to the runtime.");
  readonly #failedCalls = new Tally("counter", "kubelet_runtime_operations_errors_total", "Calls that failed.");
  readonly #callTimes = new Histogram(
    "kubelet_runtime_operations_duration_seconds",
    "How long the runtime took.",
    RUNTIME_BOUNDS,
  );
  readonly #evictions = new Tally("counter", "kubelet_evictions", "Pods evicted, by signal.");

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get ofKubelet(): Metric[] {
    return [this.#starts, this.#steps, this.#calls, this.#failedCalls, this.#callTimes, this.#evictions];
  }

  get ofProbes(): Metric[] {
    return [this.#probes, this.#probeTimes];
  }

  onProbe(
    { metadata }: Pod,
    container: string,
    kind: keyof typeof PROBE_TYPES,
    result: "successful" | "failed" | "unknown",
    seconds: number,
  ): void {
    const pod = { namespace: metadata.namespace, pod: metadata.name };
    const probe_type = PROBE_TYPES[kind];
    this.#probed.set(metadata.uid, pod);
    this.#probes.add({ container, ...pod, pod_uid: metadata.uid, probe_type, result });
    if (result !== "failed") this.#probeTimes.observe({ container, ...pod, probe_type }, seconds);
  }

  /** From first seeing a new pod until all its containers run. */
  onPodStarted(seconds: number): void {
    this.#starts.observe({}, seconds);
  }

  onWorkerStep(operation: "create" | "update" | "sync", seconds: number): void {
    this.#steps.observe({ operation_type: operation }, seconds);
  }

  onEviction(signal: string): void {
    this.#evictions.add({ eviction_signal: signal });
  }

  /** Drops the series of a pod that has gone. */
  forget(uid: string): void {
    const pod = this.#probed.get(uid);
    if (pod === undefined) return;
    this.#probed.delete(uid);
    this.#probes.forget({ pod_uid: uid });
    this.#probeTimes.forget(pod);
  }

  /** The same runtime, with each call counted and timed. */
  measuring(cri: Cri): Cri {
    const calls = Object.entries<(request: never, options: never) => unknown>({ ...cri }).map(([name, call]) => {
      const words = name.replace(/podSandbox/i, (it) => `${it[0]}odsandbox`).replace(/[A-Z]/g, "_$&");
      const labels = { operation_type: words.toLowerCase() };
      return [name, (request: never, options: never) => this.#measure(labels, call(request, options))];
    });
    return { ...cri, ...Object.fromEntries(calls) };
  }

  #measure(labels: Labels, answer: unknown): unknown {
    // A stream has no duration to speak of.
    if (!(answer instanceof Promise)) return answer;
    const startedMs = this.#clock.monotonicMs();
    const count = (): void => {
      this.#calls.add(labels);
      this.#callTimes.observe(labels, (this.#clock.monotonicMs() - startedMs) / 1000);
    };
    answer.then(count, () => {
      count();
      this.#failedCalls.add(labels);
    });
    return answer;
  }
}
