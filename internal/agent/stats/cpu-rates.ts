import { type Clock, sleep } from "../../clock/clock.ts";
import type { GroupUsage } from "./pod-usage.ts";
import type { Snapshot } from "./snapshot.ts";

export type RateOf = (group: GroupUsage) => { usageNanoCores: number; windowMs: number };

const MIN_WINDOW_MS = 1000;
/** Long enough to even out a burst. */
const GOOD_WINDOW_MS = 10_000;
const MAX_WINDOW_MS = 75_000;

interface Baseline {
  monotonicMs: number;
  /** By the group's path. */
  cpuNanos: Map<string, number>;
}

/** Turns CPU time into cores without polling: an earlier caller's snapshot is the baseline, or one is taken now. */
export class CpuRates {
  readonly #clock: Clock;
  readonly #take: () => Promise<Snapshot>;
  /** Oldest first. */
  #baselines: Baseline[] = [];

  constructor(clock: Clock, take: () => Promise<Snapshot>) {
    this.#clock = clock;
    this.#take = take;
  }

  async measure(signal: AbortSignal): Promise<{ snapshot: Snapshot; rateOf: RateOf }> {
    for (;;) {
      const snapshot = await this.#take();
      const baseline = this.#baselineFor(snapshot);
      const windowMs = snapshot.monotonicMs - baseline.monotonicMs;
      if (windowMs >= MIN_WINDOW_MS) return { snapshot, rateOf: (group) => rateOf(group, snapshot, baseline) };
      await sleep(this.#clock, Math.ceil(MIN_WINDOW_MS - windowMs) + 1, signal);
    }
  }

  #baselineFor(snapshot: Snapshot): Baseline {
    const { monotonicMs, node, allPods, pods } = snapshot;
    const ageOf = (baseline: Baseline): number => monotonicMs - baseline.monotonicMs;
    const groups = [node, allPods ?? [], pods, pods.flatMap(({ containers }) => containers)].flat();
    const present = { monotonicMs, cpuNanos: new Map(groups.map(({ path, cpuNanos }) => [path, cpuNanos])) };
    const recent = this.#baselines.filter((it) => ageOf(it) <= MAX_WINDOW_MS);
    const kept = recent.slice(
      Math.max(
        0,
        recent.findLastIndex((it) => ageOf(it) >= GOOD_WINDOW_MS),
      ),
    );
    this.#baselines = kept.every((it) => ageOf(it) >= MIN_WINDOW_MS) ? [...kept, present] : kept;
    return kept[0] ?? present;
  }
}

function rateOf({ path, cpuNanos, startedMs }: GroupUsage, now: Snapshot, baseline: Baseline): ReturnType<RateOf> {
  const before = baseline.cpuNanos.get(path);
  const spanMs = now.monotonicMs - baseline.monotonicMs;
  // A group that is newer than the baseline has spent all its CPU time since it started.
  const isNew = before === undefined || before > cpuNanos;
  const windowMs = isNew ? Math.max(MIN_WINDOW_MS, now.atMs - startedMs) : spanMs;
  const usageNanoCores = Math.round(((cpuNanos - (isNew ? 0 : before)) * 1000) / windowMs);
  return { usageNanoCores, windowMs: Math.round(windowMs) };
}
