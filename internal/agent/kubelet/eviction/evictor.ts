import { PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { referenceTo } from "../../../client/event-recorder.ts";
import { sleep } from "../../../clock/clock.ts";
import { runAll } from "../../../lifecycle/run.ts";
import type { KubeletDeps } from "../deps.ts";
import { isCritical } from "../pods/priority.ts";
import { DEFAULT_GRACE_SECONDS } from "../spec/labels.ts";
import { Gauges } from "./gauges.ts";
import { blame, rankPods } from "./ranking.ts";
import { findExcess, hasStorageLimit } from "./storage-limits.ts";
import {
  CALM,
  describeShortage,
  nextChangeMs,
  type Observations,
  type Pressure,
  type PressureState,
  SIGNALS,
  stepPressure,
  type Threshold,
  thresholdsOf,
} from "./thresholds.ts";

export type { Pressure };

export interface Eviction {
  message: string;
  /** The most that its containers get to stop. */
  graceSeconds: number;
  /** The node is short, as opposed to the pod being over its own limit: the pod gets the condition DisruptionTarget. */
  isDisruption: boolean;
}

export interface EvictorDeps extends KubeletDeps {
  pods: {
    /** Those that were admitted and have not finished. */
    active(): Pod[];
    /** Fails the pod as Evicted. Resolves once it is off the host, or is long overdue. */
    evict(uid: string, eviction: Eviction, signal: AbortSignal): Promise<void>;
  };
  /** Sets the Node's conditions, by which pods are also turned away. */
  setPressures(pressures: ReadonlySet<Pressure>): void;
  /** Frees what disk space can be freed without ending a pod. */
  reclaimDisk(signal: AbortSignal): Promise<void>;
}

/** Disks are watched apart from the rest, since measuring them can take long and memory cannot wait. */
type Watch = "disk" | "memory";

const PERIOD_MS = 10_000;
const HARD_GRACE_SECONDS = 1;

/** Reports pressure, and ends pods when the node is short or they are over their limits on storage. */
export function runEvictor(deps: EvictorDeps, signal: AbortSignal, gauges = new Gauges(deps)): Promise<void> {
  const evictor = new Evictor(deps, gauges);
  const repeating = (round: (own: AbortSignal) => Promise<number>) => async (own: AbortSignal) => {
    for (;;) {
      const delayMs = await round(own).catch((error: unknown) => {
        own.throwIfAborted();
        deps.log.warn("cannot check whether pods must be evicted", { error });
        return PERIOD_MS;
      });
      await sleep(deps.clock, delayMs, own);
    }
  };
  return runAll(
    [
      repeating((own) => evictor.relieve("memory", own)),
      repeating((own) => evictor.relieve("disk", own)),
      repeating((own) => evictor.enforceLimits(own)),
    ],
    signal,
  );
}

/** Each public method is one round, and resolves with the delay until the next. */
class Evictor {
  readonly #deps: EvictorDeps;
  readonly #gauges: Gauges;
  readonly #rules: { thresholds: Threshold[]; transitionMs: number };
  readonly #states: Record<Watch, PressureState> = { disk: CALM, memory: CALM };
  /** The UIDs of active pods that have been evicted already. */
  #leaving = new Set<string>();
  #reported: string | undefined;

  constructor(deps: EvictorDeps, gauges: Gauges) {
    const { kubelet } = deps.config;
    this.#deps = deps;
    this.#gauges = gauges;
    this.#rules = { thresholds: thresholdsOf(kubelet), transitionMs: kubelet.pressureTransitionMs };
  }

  /** Evicts one pod at most: its going may be enough. */
  async relieve(watch: Watch, signal: AbortSignal): Promise<number> {
    const { clock, config, events } = this.#deps;
    let observations = await this.#observe(watch, signal);
    const [first] = this.#states[watch].due;
    if (first !== undefined) {
      const node = { kind: "Node", apiVersion: "v1", name: config.nodeName, uid: config.nodeName };
      const message = `Attempting to reclaim ${SIGNALS[first.signal].resource}`;
      events.record(node, { type: "Warning", reason: "EvictionThresholdMet", message });
    }
    if (first !== undefined && watch === "disk") {
      await this.#deps.reclaimDisk(signal).catch((error: unknown) => {
        signal.throwIfAborted();
        this.#deps.log.warn("cannot free disk space", { error });
      });
      observations = await this.#observe(watch, signal);
    }
    const [threshold] = this.#states[watch].due;
    if (threshold !== undefined && (await this.#evictWorst(threshold, observations, signal))) return 0;
    return Math.min(PERIOD_MS, Math.ceil(nextChangeMs(this.#states[watch]) - clock.monotonicMs()));
  }

  async enforceLimits(signal: AbortSignal): Promise<number> {
    for (const pod of this.#candidates().filter(hasStorageLimit)) {
      const [disk] = (await this.#gauges.measureDisks([pod], signal)).values();
      const excess = disk && findExcess(pod, disk, { hasImageDisk: await this.#gauges.hasImageDisk(signal) });
      if (excess === undefined || !this.#isCandidate(pod)) continue;
      const eviction = { message: excess.message, graceSeconds: HARD_GRACE_SECONDS, isDisruption: false };
      void this.#evict(pod, eviction, { cause: excess.signal }, signal);
    }
    return PERIOD_MS;
  }

  async #observe(watch: Watch, signal: AbortSignal): Promise<Observations> {
    const observations = watch === "disk" ? await this.#gauges.readDisks(signal) : this.#gauges.readMemoryAndTasks();
    this.#states[watch] = stepPressure(this.#states[watch], this.#rules, observations, this.#deps.clock.monotonicMs());
    const pressures = Object.values(this.#states).flatMap((state) => [...state.pressures.keys()]);
    if (this.#reported !== pressures.sort().join()) this.#deps.setPressures(new Set(pressures));
    this.#reported = pressures.join();
    return observations;
  }

  async #evictWorst(threshold: Threshold, observations: Observations, signal: AbortSignal): Promise<boolean> {
    const { resource } = SIGNALS[threshold.signal];
    const pods = this.#candidates();
    const uses = await this.#gauges.measure(threshold.signal, pods, signal);
    const pod = rankPods(pods, resource, uses).find((it) => this.#isCandidate(it));
    if (pod === undefined) return false;
    const { message, annotations } = blame(pod, resource, uses.get(pod.metadata.uid));
    const eviction = {
      message: describeShortage(threshold, observations) + message,
      graceSeconds: threshold.graceMs === undefined ? HARD_GRACE_SECONDS : this.#softGraceSeconds(pod),
      isDisruption: true,
    };
    await this.#evict(pod, eviction, { cause: threshold.signal, annotations }, signal);
    return true;
  }

  #softGraceSeconds({ spec }: Pod): number {
    const { evictionMaxGraceSeconds: most } = this.#deps.config.kubelet;
    const own = spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
    return Math.max(HARD_GRACE_SECONDS, most < 0 ? own : Math.min(own, most));
  }

  /** Never rejects. */
  async #evict(
    pod: Pod,
    eviction: Eviction,
    { cause, annotations }: { cause: string; annotations?: Record<string, string> },
    signal: AbortSignal,
  ): Promise<void> {
    const { pods, events, metrics, log } = this.#deps;
    const { namespace, name, uid } = pod.metadata;
    this.#leaving.add(uid);
    log.warn("evicting a pod", { namespace, name, signal: cause });
    events.record(
      referenceTo(PODS, pod),
      { type: "Warning", reason: "Evicted", message: eviction.message },
      annotations,
    );
    metrics.onEviction(cause);
    await pods.evict(uid, eviction, signal).catch((error: unknown) => {
      if (!signal.aborted) log.warn("cannot evict a pod", { namespace, name, error });
    });
  }

  #candidates(): Pod[] {
    const active = this.#deps.pods.active();
    this.#leaving = this.#leaving.intersection(new Set(active.map(({ metadata }) => metadata.uid)));
    return active.filter((pod) => !isCritical(pod) && !this.#leaving.has(pod.metadata.uid));
  }

  // It may have ended while it was being measured.
  #isCandidate({ metadata: { uid } }: Pod): boolean {
    return this.#candidates().some(({ metadata }) => metadata.uid === uid);
  }
}
