import { backoffMs, type Clock, sleep } from "../../clock/clock.ts";
import { GrpcError } from "../../grpc/error.ts";
import type { WatchResponse } from "../../grpc/generated/etcd.ts";
import { abortable } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { prefixRange, rangeContains } from "../keys.ts";
import { RECONNECT_BACKOFF, wentBackError } from "../remote/errors.ts";
import { isStoreError, StoreError, type WatchBatch, type WatchEvent, type WatchRequest } from "../store.ts";
import { compactedError } from "../validate.ts";
import { type Endpoint, type Endpoints, isOutage, toStoreError } from "./endpoints.ts";
import { keysMessage, revisionOf, toEvents } from "./messages.ts";

const BATCH_BYTES = 1024 * 1024;

export interface WatchContext {
  endpoints: Endpoints;
  clock: Clock;
  log: Logger;
  closing: AbortSignal;
}

interface Stream {
  endpoint: Endpoint;
  responses: AsyncIterable<WatchResponse>;
}

/** One watch, on one member after another. It begins when it is made. */
export class EtcdWatch implements AsyncIterable<WatchBatch> {
  /** Settles once etcd has begun the watch, or has failed to. */
  readonly begun: Promise<unknown>;
  readonly #context: WatchContext;
  readonly #request: WatchRequest;
  readonly #signal: AbortSignal;
  readonly #left = new AbortController();
  readonly #running: AbortSignal;
  readonly #first: Promise<Stream>;
  #fromRevision: number;
  #seenRevision = 0;

  constructor(context: WatchContext, request: WatchRequest, signal: AbortSignal) {
    this.#context = context;
    this.#request = request;
    this.#signal = signal;
    this.#running = AbortSignal.any([signal, context.closing, this.#left.signal]);
    this.#fromRevision = Math.max(0, request.fromRevision ?? 0);
    this.#first = this.#open();
    this.begun = this.#first.catch(() => {});
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<WatchBatch> {
    const { endpoints, clock, log } = this.#context;
    try {
      for (let failures = 1, opening = this.#first; ; failures++, opening = this.#open()) {
        let stream: Stream | undefined;
        try {
          stream = await abortable(opening, this.#running);
          failures = 1;
          yield* this.#read(stream);
        } catch (error) {
          this.#running.throwIfAborted();
          const isLost = isOutage(error) || (isStoreError(error, "Unavailable") && isOutage(error.cause));
          // Without a revision to go on from, changes since the call would be missed.
          if (!isLost || this.#fromRevision === 0) throw stream ? toStoreError(error, stream.endpoint) : error;
          if (stream) endpoints.leave(stream.endpoint, error);
          log.warn("lost a watch of etcd, and will take it up again", { endpoint: stream?.endpoint.url, error });
        }
        await sleep(clock, backoffMs(RECONNECT_BACKOFF, failures), this.#running);
      }
    } catch (error) {
      if (!this.#signal.aborted) throw error;
    } finally {
      this.#left.abort();
    }
  }

  #open(): Promise<Stream> {
    const { previous, progress } = this.#request;
    return this.#context.endpoints.read(async (endpoint, options) => {
      const signal = this.#running;
      // Unlike a watch, a read is never answered from a member's stale copy.
      const revision = revisionOf(
        await endpoint.kv.range({ key: Buffer.of(0), countOnly: true }, { ...options, signal }),
      );
      if (revision < this.#seenRevision) throw wentBackError(this.#seenRevision, revision);
      this.#seenRevision = revision;
      this.#fromRevision ||= revision + 1;
      // etcd tells of progress only when asked. But each revision changes some key, so a watch of all sees each.
      const keys = keysMessage(progress ? prefixRange("") : this.#request);
      const createRequest = { ...keys, startRevision: this.#fromRevision, prevKv: previous, fragment: true };
      const responses = endpoint.watch.watch({ createRequest }, { signal });
      const { value: created } = await responses[Symbol.asyncIterator]().next();
      if (created === undefined) throw endedError();
      // A range that holds no key is refused, though all it means is that nothing will happen.
      if (created.canceled && !/range is empty/.test(created.cancelReason)) throw refusedError(created);
      return { endpoint, responses };
    });
  }

  async *#read({ responses }: Stream): AsyncGenerator<WatchBatch> {
    if (this.#fromRevision === 1 && this.#request.progress) {
      // The one revision that changed no key.
      this.#fromRevision = 2;
      yield { revision: 1, events: [] };
    }
    let held: WatchEvent[] = [];
    for await (const response of responses) {
      if (response.compactRevision > 0n) throw compactedError(this.#fromRevision, Number(response.compactRevision));
      if (response.canceled) throw refusedError(response);
      const all = held.concat(toEvents(response));
      // The next fragment may have more of the last revision.
      const unfinished = response.fragment ? all.at(-1)?.entry.modRevision : undefined;
      held = all.filter(({ entry }) => entry.modRevision === unfinished);
      for (const batch of inBatches(all.slice(0, all.length - held.length))) {
        this.#running.throwIfAborted();
        this.#seenRevision = Math.max(this.#seenRevision, batch.revision);
        this.#fromRevision = batch.revision + 1;
        const events = batch.events.filter(({ entry }) => rangeContains(this.#request, entry.key));
        if (events.length > 0 || this.#request.progress) yield { revision: batch.revision, events };
      }
    }
    throw endedError();
  }
}

function* inBatches(events: WatchEvent[]): Generator<WatchBatch> {
  let [start, bytes] = [0, 0];
  for (const [index, { entry, previous }] of events.entries()) {
    bytes += entry.value.length + (previous?.value.length ?? 0);
    const next = events[index + 1]?.entry.modRevision;
    if (next !== undefined && (bytes < BATCH_BYTES || next === entry.modRevision)) continue;
    yield { revision: entry.modRevision, events: events.slice(start, index + 1) };
    [start, bytes] = [index + 1, 0];
  }
}

function endedError(): GrpcError {
  return new GrpcError("Unavailable", "the watch was ended");
}

function refusedError({ cancelReason }: WatchResponse): StoreError {
  return new StoreError("Unavailable", `etcd refused a watch: ${cancelReason}`);
}
