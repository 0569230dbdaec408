import { formatUnits } from "../../../api/quantity.ts";
import { type Amount, amountOf, type EvictionSignal } from "../../../config/eviction-arguments.ts";
import type { KubeletSettings } from "../../../config/kubelet-arguments.ts";

export type Pressure = "MemoryPressure" | "DiskPressure" | "PIDPressure";
/** The one that cannot be set is what is left to pods once the host's share is reserved. */
export type Signal = EvictionSignal | "allocatableMemory.available";
export type Starved = "memory" | "ephemeral-storage" | "inodes" | "pids";

/** In the order in which shortages are dealt with. */
export const SIGNALS: Record<Signal, { pressure: Pressure; resource: Starved }> = {
  "memory.available": { pressure: "MemoryPressure", resource: "memory" },
  "allocatableMemory.available": { pressure: "MemoryPressure", resource: "memory" },
  "nodefs.available": { pressure: "DiskPressure", resource: "ephemeral-storage" },
  "nodefs.inodesFree": { pressure: "DiskPressure", resource: "inodes" },
  "imagefs.available": { pressure: "DiskPressure", resource: "ephemeral-storage" },
  "imagefs.inodesFree": { pressure: "DiskPressure", resource: "inodes" },
  "pid.available": { pressure: "PIDPressure", resource: "pids" },
};

export interface Threshold {
  signal: Signal;
  amount: Amount;
  minimumReclaim: Amount | undefined;
  /** Unset for a hard one. */
  graceMs?: number;
}

/** A signal that could not be read is absent, and meets no threshold. */
export type Observations = Partial<Record<Signal, { available: number; capacity: number }>>;

export interface PressureState {
  /** Each threshold that is met, and since when. */
  metSinceMs: ReadonlyMap<Threshold, number>;
  /** Those that have been met for their whole grace period, the most urgent first. */
  due: readonly Threshold[];
  /** The Node's conditions, and when each ends unless it is seen again. */
  pressures: ReadonlyMap<Pressure, number>;
}

export const CALM: PressureState = { metSinceMs: new Map(), due: [], pressures: new Map() };

export function thresholdsOf(settings: KubeletSettings): Threshold[] {
  const { evictionHard, evictionSoft, evictionSoftGraceMs, evictionMinimumReclaim } = settings;
  return (Object.keys(SIGNALS) as Signal[]).flatMap((signal) => {
    const setting = signal === "allocatableMemory.available" ? "memory.available" : signal;
    const shared = { signal, minimumReclaim: evictionMinimumReclaim[setting] };
    const [hard, soft] = [evictionHard[setting], setting === signal ? evictionSoft[setting] : undefined];
    return [
      ...(hard ? [{ ...shared, amount: hard }] : []),
      ...(soft ? [{ ...shared, amount: soft, graceMs: evictionSoftGraceMs[setting] ?? 0 }] : []),
    ];
  });
}

/** `nowMs` is monotonic. Once a threshold is due, it stays so until its minimum has been reclaimed as well. */
export function stepPressure(
  before: PressureState,
  { thresholds, transitionMs }: { thresholds: readonly Threshold[]; transitionMs: number },
  observations: Observations,
  nowMs: number,
): PressureState {
  const met = thresholds.filter((threshold) => {
    const { available = Infinity, capacity = 0 } = observations[threshold.signal] ?? {};
    const margin = before.due.includes(threshold) ? amountOf(threshold.minimumReclaim, capacity) : 0;
    return available < amountOf(threshold.amount, capacity) + margin;
  });
  const metSinceMs = new Map(met.map((threshold) => [threshold, before.metSinceMs.get(threshold) ?? nowMs]));
  const pressures = new Map([...before.pressures].filter(([, untilMs]) => untilMs > nowMs));
  for (const { signal } of met) pressures.set(SIGNALS[signal].pressure, nowMs + transitionMs);
  const due = met.filter((threshold) => nowMs - (metSinceMs.get(threshold) ?? nowMs) >= (threshold.graceMs ?? 0));
  return { metSinceMs, due, pressures };
}

/** When a grace period or a condition runs out next. Infinite if none does. */
export function nextChangeMs({ metSinceMs, due, pressures }: PressureState): number {
  const graceEnds = [...metSinceMs].flatMap(([it, sinceMs]) => (due.includes(it) ? [] : sinceMs + (it.graceMs ?? 0)));
  const seen = new Set(metSinceMs.keys().map(({ signal }) => SIGNALS[signal].pressure));
  return Math.min(
    ...graceEnds,
    ...[...pressures].flatMap(([pressure, untilMs]) => (seen.has(pressure) ? [] : untilMs)),
  );
}

/** How every eviction under this threshold is explained. */
export function describeShortage({ signal, amount }: Threshold, observations: Observations): string {
  const { resource } = SIGNALS[signal];
  const { available = 0, capacity = 0 } = observations[signal] ?? {};
  const wanted = "units" in amount ? amount.text : formatUnits(amountOf(amount, capacity), "binary");
  const left = formatUnits(available, resource === "memory" || resource === "ephemeral-storage" ? "binary" : "decimal");
  return `The node was low on resource: ${resource}. Threshold quantity: ${wanted}, available: ${left}. `;
}
