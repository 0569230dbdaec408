import { EVENTS, type Event, type EventSource, type ObjectReference } from "../api/generated/core-v1.ts";
import { pathSegmentErrors } from "../api/names.ts";
import { apiVersionOf, type Draft, type KubeObject, type Resource } from "../api/object.ts";
import { hasCause, ignoring, StatusError } from "../api/status.ts";
import { formatTime } from "../api/time.ts";
import type { InformerDeps } from "./informer.ts";

export interface Occurrence {
  type: "Normal" | "Warning";
  reason: string;
  message: string;
}

export function referenceTo(resource: Resource<unknown>, object: KubeObject, fieldPath?: string): ObjectReference {
  const { namespace, name, uid, resourceVersion } = object.metadata;
  return { kind: resource.kind, namespace, name, uid, apiVersion: apiVersionOf(resource), resourceVersion, fieldPath };
}

// Events are a courtesy: past these bounds they are dropped, so that a crash loop cannot flood the store.
const MAX_PENDING = 1000;
const MAX_REMEMBERED = 1024;
const BURST_PER_OBJECT = 25;
const REFILL_MS = 300_000;

/** Writes Events in the background, in order. A repeat raises the first one's count. */
export class EventRecorder {
  readonly #deps: InformerDeps;
  readonly #source: EventSource;
  readonly #signal: AbortSignal;
  readonly #series = new Map<string, { name: string; count: number; firstTimestamp: string }>();
  readonly #allowances = new Map<string, { tokens: number; atMs: number }>();
  #tail: Promise<void> = Promise.resolve();
  #pending = 0;
  #lastNanos = 0n;

  constructor(deps: InformerDeps, source: EventSource, signal: AbortSignal) {
    this.#deps = deps;
    this.#source = source;
    this.#signal = signal;
  }

  record(about: ObjectReference, occurrence: Occurrence, annotations?: Record<string, string>): void {
    const objectId = JSON.stringify([about.kind, about.namespace, about.name, about.uid, occurrence.type]);
    const seriesId = JSON.stringify([objectId, about.fieldPath, occurrence.reason, occurrence.message]);
    const nowMs = this.#deps.clock.nowMs();
    const lastTimestamp = formatTime(nowMs);
    const known = this.#series.get(seriesId) ?? {
      name: this.#nameFor(about, nowMs),
      count: 0,
      firstTimestamp: lastTimestamp,
    };
    const { name, count, firstTimestamp } = remember(this.#series, seriesId, { ...known, count: known.count + 1 });
    if (this.#pending >= MAX_PENDING || !this.#allow(objectId)) return;
    const key = { namespace: about.namespace || "default", name };
    const event = {
      ...occurrence,
      metadata: { ...key, annotations },
      involvedObject: about,
      source: this.#source,
      reportingComponent: this.#source.component,
      reportingInstance: this.#source.host,
      firstTimestamp,
      lastTimestamp,
      count,
    };
    this.#pending++;
    this.#tail = this.#tail.then(() => this.#write(key, event));
  }

  async #write(key: { namespace: string; name: string }, event: Draft<Event>): Promise<void> {
    const { client, log } = this.#deps;
    const options = { signal: this.#signal };
    try {
      if (this.#signal.aborted) return;
      const repeat = { type: "strategic", body: { count: event.count, lastTimestamp: event.lastTimestamp } } as const;
      const counted = event.count !== 1 && (await ignoring("NotFound", client.patch(EVENTS, key, repeat, options)));
      if (!counted) await client.create(EVENTS, event, options);
    } catch (error) {
      const namespaceIsGoing =
        hasCause(error, "NamespaceTerminating") || (error instanceof StatusError && error.code === 404);
      log[namespaceIsGoing || this.#signal.aborted ? "debug" : "warn"]("cannot record an event", { ...key, error });
    } finally {
      this.#pending--;
    }
  }

  #allow(objectId: string): boolean {
    const atMs = this.#deps.clock.monotonicMs();
    const last = this.#allowances.get(objectId) ?? { tokens: BURST_PER_OBJECT, atMs };
    const tokens = Math.min(BURST_PER_OBJECT, last.tokens + (atMs - last.atMs) / REFILL_MS);
    remember(this.#allowances, objectId, { tokens: tokens >= 1 ? tokens - 1 : tokens, atMs });
    return tokens >= 1;
  }

  // Names rise with time, so that a list shows one object's Events in order.
  #nameFor({ name = "" }: ObjectReference, nowMs: number): string {
    const nanos = BigInt(nowMs) * 1_000_000n + BigInt(Math.floor(Math.random() * 1000) * 1000);
    this.#lastNanos = nanos > this.#lastNanos ? nanos : this.#lastNanos + 1n;
    const stem = pathSegmentErrors(name).length > 0 ? "event" : name.slice(0, 236);
    return `${stem}.${this.#lastNanos.toString(16)}`;
  }
}

function remember<T>(recent: Map<string, T>, key: string, value: T): T {
  recent.delete(key);
  recent.set(key, value);
  for (const oldest of recent.keys()) {
    if (recent.size <= MAX_REMEMBERED) break;
    recent.delete(oldest);
  }
  return value;
}
