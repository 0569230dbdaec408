import type { Pod } from "../../api/generated/core-v1.ts";
import { semanticEqual } from "../../api/json.ts";
import { type Backoff, backoffMs, type Clock } from "../../clock/clock.ts";
import type { ClusterEvent, Plugin } from "./framework.ts";

interface Entry {
  pod: Pod;
  attempts: number;
  backoffEndsMs: number;
  wakesOn: ReadonlySet<ClusterEvent>;
  /** The set that holds it. A pod that is gated or being placed is in none. */
  place?: Set<Entry>;
  isGated: boolean;
  cancelTimer?: () => void;
}

const BACKOFF: Backoff = { initialMs: 1000, maxMs: 10_000 };

/**
 * The pods that have no node yet. One that was popped stays out of line until `park` or `retry`, so that an informer
 * which still shows it without a node cannot have it placed twice.
 */
export class SchedulingQueue {
  readonly #clock: Clock;
  readonly #plugins: readonly Plugin[];
  readonly #onReady: () => void;
  readonly #entries = new Map<string, Entry>();
  readonly #active = new PriorityLines();
  /** Woken before their back-off ended. They go early when nothing else waits. */
  readonly #backingOff = new PriorityLines();
  /** After an error, the back-off is served in full: it protects the API server. */
  readonly #failed = new Set<Entry>();
  readonly #unschedulable = new Set<Entry>();

  constructor(clock: Clock, plugins: readonly Plugin[], onReady: () => void) {
    this.#clock = clock;
    this.#plugins = plugins;
    this.#onReady = onReady;
  }

  has(pod: Pod): boolean {
    return this.#entries.has(pod.metadata.uid);
  }

  /** Adds a pod, or takes note of its new version. */
  set(pod: Pod): void {
    const entry: Entry = this.#entries.get(pod.metadata.uid) ?? {
      pod,
      attempts: 0,
      backoffEndsMs: 0,
      wakesOn: new Set(),
      isGated: true,
    };
    this.#entries.set(pod.metadata.uid, entry);
    const old = entry.pod;
    entry.pod = pod;
    if (entry.isGated) {
      entry.isGated = this.#plugins.some((plugin) => plugin.preEnqueue?.(pod) === false);
      if (!entry.isGated) this.#activate(entry);
    } else if (entry.place === this.#unschedulable && asksForSomethingElse(old, pod)) {
      this.#wake(entry);
    }
  }

  remove({ metadata: { uid } }: Pod): void {
    const entry = this.#entries.get(uid);
    if (entry !== undefined) move(entry, undefined);
    this.#entries.delete(uid);
  }

  pop(): Pod | undefined {
    const entry = this.#active.first() ?? this.#backingOff.first();
    if (entry !== undefined) move(entry, undefined);
    return entry?.pod;
  }

  /** Sets a popped pod aside until something happens that may change these plugins' minds. */
  park(pod: Pod, refusedBy: Iterable<Plugin>): void {
    const entry = this.#countFailure(pod);
    if (entry === undefined) return;
    entry.wakesOn = new Set(["nodeAdded", ...[...refusedBy].flatMap(({ wakesOn = [] }) => wakesOn)]);
    move(entry, this.#unschedulable);
  }

  /** Puts a popped pod back in line after a back-off. */
  retry(pod: Pod): void {
    const entry = this.#countFailure(pod);
    if (entry !== undefined) this.#backOff(entry, this.#failed);
  }

  notify(event: ClusterEvent): void {
    for (const entry of this.#unschedulable) {
      if (entry.wakesOn.has(event)) this.#wake(entry);
    }
  }

  [Symbol.dispose](): void {
    for (const entry of this.#entries.values()) move(entry, undefined);
    this.#entries.clear();
  }

  #countFailure(pod: Pod): Entry | undefined {
    const entry = this.#entries.get(pod.metadata.uid);
    if (entry !== undefined) entry.backoffEndsMs = this.#clock.monotonicMs() + backoffMs(BACKOFF, ++entry.attempts);
    return entry;
  }

  #wake(entry: Entry): void {
    if (entry.backoffEndsMs <= this.#clock.monotonicMs()) move(entry, this.#active.lineOf(entry));
    else this.#backOff(entry, this.#backingOff.lineOf(entry));
    this.#onReady();
  }

  #backOff(entry: Entry, place: Set<Entry>): void {
    move(entry, place);
    const delayMs = entry.backoffEndsMs - this.#clock.monotonicMs();
    entry.cancelTimer = this.#clock.after(delayMs, () => this.#activate(entry));
  }

  #activate(entry: Entry): void {
    move(entry, this.#active.lineOf(entry));
    this.#onReady();
  }
}

function move(entry: Entry, place: Set<Entry> | undefined): void {
  entry.cancelTimer?.();
  entry.cancelTimer = undefined;
  entry.place?.delete(entry);
  entry.place = place?.add(entry);
}

// The scheduler's own write of the pod's status must not wake it.
function asksForSomethingElse(old: Pod, pod: Pod): boolean {
  return !semanticEqual(old.spec, pod.spec) || !semanticEqual(old.metadata.labels, pod.metadata.labels);
}

/** First come, first served within each priority. A cluster has few priorities, so no heap is needed. */
class PriorityLines {
  readonly #lines = new Map<number, Set<Entry>>();

  lineOf({ pod }: Entry): Set<Entry> {
    const { priority = 0 } = pod.spec;
    const line = this.#lines.get(priority) ?? new Set();
    this.#lines.set(priority, line);
    return line;
  }

  first(): Entry | undefined {
    for (const [priority, line] of this.#lines) {
      if (line.size === 0) this.#lines.delete(priority);
    }
    const [entry] = this.#lines.get(Math.max(...this.#lines.keys())) ?? [];
    return entry;
  }
}
