import { type Clock, sleep } from "../../../clock/clock.ts";
import type { AuditDelivery } from "../../../config/audit-arguments.ts";
import type { Logger } from "../../../log/logger.ts";
import type { AuditEvent } from "./record.ts";

/** Takes events as JSON text. */
export type Sink = (events: string[], signal: AbortSignal) => Promise<void>;

interface DeliveryDeps {
  clock: Clock;
  log: Logger;
  plugin: string;
  onLost(count: number): void;
}

const MAX_BUFFERED_BYTES = 64 * 1024 * 1024;
const CLOSING_MS = 5000;
const COMPLAINT_PERIOD_MS = 60_000;

/** Brings events to one backend: at once, or in batches from a bounded buffer. */
export class Delivery implements AsyncDisposable {
  readonly #sink: Sink;
  readonly #settings: AuditDelivery;
  readonly #deps: DeliveryDeps;
  readonly #buffer: string[] = [];
  readonly #closed = new AbortController();
  #bufferedBytes = 0;
  #isClosing = false;
  #sending: Promise<void> | undefined;
  #endWait: (() => void) | undefined;
  #nextBatchMs = -Infinity;
  #complainedMs = -Infinity;

  constructor(sink: Sink, settings: AuditDelivery, deps: DeliveryDeps) {
    this.#sink = sink;
    this.#settings = settings;
    this.#deps = deps;
  }

  /** False if the event is lost and the mode does not let its request go on. */
  async take(event: AuditEvent): Promise<boolean> {
    const { mode, bufferSize, maxBatchSize } = this.#settings;
    const text = this.#render(event);
    if (text === undefined) this.#lose(1, "the event is too large");
    else if (mode !== "batch") return (await this.#send([text])) || mode === "blocking";
    else if (this.#buffer.length >= bufferSize || this.#bufferedBytes > MAX_BUFFERED_BYTES) {
      this.#lose(1, "the buffer is full");
    } else {
      this.#bufferedBytes += text.length;
      if (this.#buffer.push(text) >= maxBatchSize) this.#endWait?.();
      this.#sending ??= this.#drain();
    }
    return text !== undefined || mode !== "blocking-strict";
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosing = true;
    this.#endWait?.();
    const cancel = this.#deps.clock.after(CLOSING_MS, () => this.#closed.abort());
    await this.#sending;
    cancel();
    this.#closed.abort();
  }

  #render(event: AuditEvent): string | undefined {
    const { maxEventBytes = Infinity } = this.#settings.truncation ?? {};
    const annotations = { ...event.annotations, "audit.k8s.io/truncated": "true" };
    return [event, { ...event, requestObject: undefined, responseObject: undefined, annotations }]
      .values()
      .map((it) => JSON.stringify(it))
      .find((text) => maxEventBytes === Infinity || Buffer.byteLength(text) <= maxEventBytes);
  }

  async #drain(): Promise<void> {
    const { maxBatchSize, maxWaitMs } = this.#settings;
    while (this.#buffer.length > 0) {
      if (this.#buffer.length < maxBatchSize && !this.#isClosing) {
        const { promise, resolve } = Promise.withResolvers<void>();
        this.#endWait = resolve;
        await promise.then(this.#deps.clock.after(maxWaitMs, resolve));
      }
      await this.#throttle();
      await this.#send(this.#nextBatch());
    }
    this.#sending = undefined;
  }

  async #throttle(): Promise<void> {
    const { throttle } = this.#settings;
    if (throttle === undefined || this.#isClosing) return;
    const [nowMs, gapMs] = [this.#deps.clock.monotonicMs(), 1000 / throttle.rate];
    this.#nextBatchMs = Math.max(this.#nextBatchMs, nowMs - gapMs * throttle.burst) + gapMs;
    if (this.#nextBatchMs > nowMs)
      await sleep(this.#deps.clock, this.#nextBatchMs - nowMs, this.#closed.signal).catch(() => {});
  }

  #nextBatch(): string[] {
    const { maxBatchSize, truncation } = this.#settings;
    let [count, bytes] = [0, 0];
    for (const text of this.#buffer.slice(0, maxBatchSize)) {
      bytes += Buffer.byteLength(text);
      if (count > 0 && bytes > (truncation?.maxBatchBytes ?? Infinity)) break;
      count++;
      this.#bufferedBytes -= text.length;
    }
    return this.#buffer.splice(0, Math.max(1, count));
  }

  async #send(events: string[]): Promise<boolean> {
    try {
      await this.#sink(events, this.#closed.signal);
      return true;
    } catch (error) {
      this.#lose(events.length, error);
      return false;
    }
  }

  #lose(count: number, why: unknown): void {
    const { clock, log, plugin, onLost } = this.#deps;
    onLost(count);
    if (clock.monotonicMs() - this.#complainedMs < COMPLAINT_PERIOD_MS) return;
    this.#complainedMs = clock.monotonicMs();
    log.error("audit events are being lost: apiserver_audit_error_total counts them", { backend: plugin, why });
  }
}
