import type { Pod } from "../../api/generated/core-v1.ts";
import { semanticEqual } from "../../api/json.ts";
import { type Backoff, backoffMs, type Clock } from "../../clock/clock.ts";
import { type ClusterEvent, changedNode, type Plugin, type Profile } from "./framework.ts";
import type { PodInfo } from "./pod-info.ts";

/** A pod that has no node yet. */
export interface Waiting {
  info: PodInfo;
  readonly profile: Profile;
  /** How often it has been popped. */
  attempts: number;
  /** Monotonic. Time behind a gate does not count. */
  queuedMs: number;
  refusedBy: readonly Plugin[];
}

interface Entry extends Waiting {
  state: "gated" | "active" | "backoff" | "unschedulable" | "placing";
  backoffEndsMs: number;
  /** The set that holds it, if it is in one. */
  line?: Set<Entry>;
  cancelTimer?: () => void;
}

/**
 * The pods that have no node yet. One that was popped stays out of line until `park` or `retry`, so that an informer
 * which still shows it without a node cannot have it placed twice.
 */
export class SchedulingQueue {
  readonly #clock: Clock;
  readonly #backoff: Backoff;
  readonly #onReady: () => void;
  readonly #entries = new Map<string, Entry>();
  readonly #active = new RankedLines();
  /** Woken before their back-off ended. They go early when nothing else waits. */
  readonly #backingOff = new RankedLines();
  readonly #unschedulable = new Set<Entry>();

  constructor(clock: Clock, backoff: Backoff, onReady: () => void) {
    this.#clock = clock;
    this.#backoff = backoff;
    this.#onReady = onReady;
  }

  has(pod: Pod): boolean {
    return this.#entries.has(pod.metadata.uid);
  }

  list(): readonly Readonly<Entry>[] {
    return [...this.#entries.values()];
  }

  /** Adds a pod, or takes note of its new version. */
  set(info: PodInfo, profile: Profile): void {
    const { pod } = info;
    const fresh: Entry = { info, profile, state: "gated", attempts: 0, queuedMs: 0, backoffEndsMs: 0, refusedBy: [] };
    const entry = this.#entries.get(pod.metadata.uid) ?? fresh;
    this.#entries.set(pod.metadata.uid, entry);
    const old = entry.info.pod;
    entry.info = info;
    if (entry.state === "gated" && profile.plugins.preEnqueue.every((plugin) => plugin.preEnqueue?.(pod) !== false)) {
      entry.queuedMs = this.#clock.monotonicMs();
      this.#activate(entry);
    } else if (entry.state === "unschedulable" && asksForSomethingElse(old, pod)) {
      this.#wake(entry);
    }
  }

  remove({ metadata: { uid } }: Pod): void {
    const entry = this.#entries.get(uid);
    if (entry !== undefined) leaveLine(entry);
    this.#entries.delete(uid);
  }

  pop(): Waiting | undefined {
    const entry = this.#active.first() ?? this.#backingOff.first();
    if (entry === undefined) return undefined;
    move(entry, "placing");
    entry.attempts++;
    return entry;
  }

  /** Sets a popped pod aside until something happens that may change these plugins' minds. With none, any new node. */
  park(pod: Pod, refusedBy: Iterable<Plugin>): void {
    const entry = this.#countFailure(pod);
    if (entry === undefined) return;
    entry.refusedBy = [...refusedBy];
    move(entry, "unschedulable", this.#unschedulable);
  }

  /** Puts a popped pod back in line after an error. The back-off is served in full: it protects the API server. */
  retry(pod: Pod): void {
    const entry = this.#countFailure(pod);
    if (entry !== undefined) this.#backOff(entry);
  }

  /** Has a parked pod tried again, at once or after its back-off. */
  wake({ metadata: { uid } }: Pod, { afterError = false } = {}): void {
    const entry = this.#entries.get(uid);
    if (entry?.state !== "unschedulable") return;
    if (afterError) this.#backOff(entry);
    else this.#wake(entry);
  }

  notify(event: ClusterEvent): void {
    for (const entry of this.#unschedulable) {
      const { info, refusedBy } = entry;
      // The room that a pod gives up is no news to itself.
      if (event.of === "pod" && event.pod.metadata.uid === info.pod.metadata.uid) continue;
      const isFirstNode = refusedBy.length === 0 && changedNode(event, "added") !== undefined;
      if (isFirstNode || refusedBy.some((plugin) => plugin.mayHelp?.(info, event))) this.#wake(entry);
    }
  }

  [Symbol.dispose](): void {
    for (const entry of this.#entries.values()) leaveLine(entry);
    this.#entries.clear();
  }

  #countFailure(pod: Pod): Entry | undefined {
    const entry = this.#entries.get(pod.metadata.uid);
    if (entry !== undefined) entry.backoffEndsMs = this.#clock.monotonicMs() + backoffMs(this.#backoff, entry.attempts);
    return entry;
  }

  #wake(entry: Entry): void {
    if (entry.backoffEndsMs <= this.#clock.monotonicMs()) move(entry, "active", this.#active.lineOf(entry));
    else this.#backOff(entry, this.#backingOff.lineOf(entry));
    this.#onReady();
  }

  #backOff(entry: Entry, line?: Set<Entry>): void {
    move(entry, "backoff", line);
    const delayMs = entry.backoffEndsMs - this.#clock.monotonicMs();
    entry.cancelTimer = this.#clock.after(delayMs, () => this.#activate(entry));
  }

  #activate(entry: Entry): void {
    move(entry, "active", this.#active.lineOf(entry));
    this.#onReady();
  }
}

function move(entry: Entry, state: Entry["state"], line?: Set<Entry>): void {
  leaveLine(entry);
  entry.state = state;
  entry.line = line?.add(entry);
}

function leaveLine(entry: Entry): void {
  entry.cancelTimer?.();
  entry.cancelTimer = undefined;
  entry.line?.delete(entry);
}

// The scheduler's own write of the pod's status must not wake it.
function asksForSomethingElse(old: Pod, pod: Pod): boolean {
  const wishesOf = ({ metadata, spec, status }: Pod) => [spec, metadata.labels, status.resourceClaimStatuses];
  return !semanticEqual(wishesOf(old), wishesOf(pod));
}

/** First come, first served within each rank. A cluster has few priorities, so no heap is needed. */
class RankedLines {
  readonly #lines = new Map<number, Set<Entry>>();

  lineOf({ info, profile }: Entry): Set<Entry> {
    const rank = profile.plugins.queueSort[0]?.queueSort?.(info.pod) ?? 0;
    const line = this.#lines.get(rank) ?? new Set();
    this.#lines.set(rank, line);
    return line;
  }

  first(): Entry | undefined {
    for (const [rank, line] of this.#lines) {
      if (line.size === 0) this.#lines.delete(rank);
    }
    const [entry] = this.#lines.get(Math.max(...this.#lines.keys())) ?? [];
    return entry;
  }
}
