import { sleep } from "../../clock/clock.ts";
import type * as etcd from "../../grpc/generated/etcd.ts";
import type { Init } from "../../grpc/schema.ts";
import type { DuplexCall } from "../../grpc/server.ts";
import { untilAborted } from "../../lifecycle/run.ts";
import { UNBOUNDED } from "../keys.ts";
import { etcdError } from "../remote/etcd-errors.ts";
import { isStoreError, type WatchBatch, type WatchEvent } from "../store.ts";
import { type Context, MAX_REQUEST_BYTES, toGrpcError, toNumber } from "./context.ts";
import { entryMessage, toKeyRange } from "./range.ts";

const MAX_WATCHES = 4096;
/** What kubeadm sets for etcd. */
const PROGRESS_INTERVAL_MS = 5000;
/** In an answer: all the stream's watches, or none. */
const NO_ID = -1n;
const EVENT_OVERHEAD_BYTES = 128;

type Call = DuplexCall<etcd.WatchRequest, etcd.WatchResponse>;

interface Watcher {
  id: bigint;
  request: etcd.WatchCreateRequest;
  stop: AbortController;
  /** Every change up to here has been sent. */
  position: number;
  /** The client would go on from after here. Telling it of an earlier revision would make it see events twice. */
  floor: number;
  /** Whether no event has been sent since the last interval. */
  isQuiet: boolean;
}

export async function serveWatches(context: Context, call: Call): Promise<void> {
  try {
    await context.prepare();
    await new WatchStream(context, call).run();
  } catch (error) {
    throw toGrpcError(error);
  }
}

/** The watches of one stream. Each has one batch on its way at most, so a slow client falls behind in history. */
class WatchStream {
  readonly #context: Context;
  readonly #call: Call;
  readonly #watchers = new Map<bigint, Watcher>();
  readonly #failed = Promise.withResolvers<never>();
  #nextId = 0n;
  /** The store is known to have come this far. */
  #revision = 0;
  /** Progress was asked for at this revision, and is owed. */
  #owedRevision: number | undefined;

  constructor(context: Context, call: Call) {
    this.#context = context;
    this.#call = call;
  }

  /** The watches go on after the client's last request, until it leaves. */
  async run(): Promise<void> {
    this.#readRequests().catch(this.#failed.reject);
    this.#keepInformed().catch(this.#failed.reject);
    await Promise.race([this.#failed.promise, untilAborted(this.#call.signal)]);
  }

  async #readRequests(): Promise<void> {
    for await (const { createRequest, cancelRequest, progressRequest } of this.#call.requests) {
      const canceled = cancelRequest && this.#watchers.get(cancelRequest.watchId);
      if (createRequest) await this.#create(createRequest);
      else if (canceled) {
        this.#remove(canceled);
        await this.#send(await this.#readRevision(), { watchId: canceled.id, canceled: true });
      } else if (progressRequest && this.#watchers.size > 0) this.#owedRevision = await this.#readRevision();
      await this.#answerProgress();
    }
  }

  async #create(request: etcd.WatchCreateRequest): Promise<void> {
    const revision = await this.#readRevision();
    const { key, end } = toKeyRange(request);
    const range = { key: key || UNBOUNDED, end };
    const refuse = (cancelReason: string) =>
      this.#send(revision, { watchId: NO_ID, created: true, canceled: true, cancelReason });
    if (request.startRevision < 0n) return refuse(etcdError("Compacted").details);
    if (end !== undefined && end !== UNBOUNDED && end <= range.key) return refuse("mvcc: watcher range is empty");
    if (request.watchId !== 0n && (this.#watchers.has(request.watchId) || request.watchId === NO_ID)) {
      return refuse("mvcc: duplicate watch ID provided on the WatchStream");
    }
    if (this.#watchers.size >= MAX_WATCHES) return refuse(`a stream has at most ${MAX_WATCHES} watches`);
    while (this.#watchers.has(this.#nextId)) this.#nextId++;
    const id = request.watchId || this.#nextId++;
    const fromRevision = toNumber(request.startRevision) || revision + 1;
    const stop = new AbortController();
    const watcher = { id, request, stop, position: fromRevision - 1, floor: fromRevision - 1, isQuiet: true };
    const batches = this.#context.backend.watch(
      { ...range, fromRevision, previous: request.prevKv, progress: true },
      AbortSignal.any([stop.signal, this.#call.signal]),
    );
    this.#watchers.set(id, watcher);
    const created = this.#send(revision, { watchId: id, created: true });
    this.#follow(watcher, batches).catch(this.#failed.reject);
    await created;
  }

  async #follow(watcher: Watcher, batches: AsyncIterable<WatchBatch>): Promise<void> {
    try {
      for await (const batch of batches) {
        if (watcher.stop.signal.aborted) return;
        await Promise.all([...this.#sendBatch(watcher, batch), this.#answerProgress()]);
      }
    } catch (error) {
      if (watcher.stop.signal.aborted) return;
      if (!isStoreError(error, "Compacted")) throw error;
      this.#remove(watcher);
      const compactRevision = error.compactedRevision ?? this.#revision;
      await Promise.all([
        this.#send(0, { watchId: watcher.id, canceled: true, compactRevision }),
        this.#answerProgress(),
      ]);
    }
  }

  /** All in one go, since clients take no other answer between two fragments. */
  #sendBatch(watcher: Watcher, { revision, events }: WatchBatch): Promise<void>[] {
    const { filters, fragment } = watcher.request;
    const wanted = events.filter(({ kind }) => !filters.includes(kind === "put" ? "NOPUT" : "NODELETE"));
    watcher.position = revision;
    this.#revision = Math.max(this.#revision, revision);
    if (wanted.length === 0) return [];
    watcher.floor = wanted.at(-1)?.entry.modRevision ?? revision;
    watcher.isQuiet = false;
    return (fragment ? inFragments(wanted) : [wanted]).map((part, index, parts) =>
      this.#send(revision, { watchId: watcher.id, events: part.map(eventMessage), fragment: index < parts.length - 1 }),
    );
  }

  /** The answer speaks for every watch of the stream, so it waits for a moment at which it is true of all. */
  #answerProgress(): Promise<void> | undefined {
    if (this.#owedRevision === undefined) return undefined;
    let [reached, needed] = [this.#revision, this.#owedRevision];
    for (const { position, floor } of this.#watchers.values()) {
      reached = Math.min(reached, position);
      needed = Math.max(needed, floor);
    }
    if (reached < needed) return undefined;
    this.#owedRevision = undefined;
    return this.#send(reached, { watchId: NO_ID });
  }

  async #keepInformed(): Promise<void> {
    const needsLeader = this.#call.header("hasleader") === "true";
    for (let hadLeader = true; ; hadLeader = this.#context.hasLeader) {
      await sleep(this.#context.clock, PROGRESS_INTERVAL_MS, this.#call.signal);
      // A member that is cut off has nothing to report. Told so, the client goes to another.
      if (needsLeader) await this.#context.prepare();
      if (needsLeader && !hadLeader && !this.#context.hasLeader) throw etcdError("NoLeader");
      for (const watcher of this.#watchers.values()) {
        const { id, request, position, isQuiet } = watcher;
        watcher.isQuiet = true;
        if (!request.progressNotify || !isQuiet || position > this.#revision) continue;
        watcher.floor = position;
        await this.#send(position, { watchId: id });
      }
    }
  }

  async #readRevision(): Promise<number> {
    const revision = await this.#context.backend.currentRevision();
    this.#revision = Math.max(this.#revision, revision);
    return revision;
  }

  #remove({ id, stop }: Watcher): void {
    stop.abort();
    this.#watchers.delete(id);
  }

  #send(revision: number, response: Init<etcd.WatchResponse>): Promise<void> {
    return this.#call.send({ ...response, header: this.#context.header(revision) });
  }
}

function eventMessage({ kind, entry, previous }: WatchEvent): Init<etcd.Event> {
  return {
    type: kind === "put" ? "PUT" : "DELETE",
    kv: entryMessage(entry),
    prevKv: previous && entryMessage(previous),
  };
}

/** Each is no larger than a request may be, unless it is a single event. */
function inFragments(events: WatchEvent[]): WatchEvent[][] {
  const fragments: WatchEvent[][] = [];
  let room = 0;
  for (const event of events) {
    const { entry, previous } = event;
    const bytes = EVENT_OVERHEAD_BYTES + 2 * entry.key.length + entry.value.length + (previous?.value.length ?? 0);
    if (bytes > room) {
      fragments.push([]);
      room = MAX_REQUEST_BYTES;
    }
    fragments.at(-1)?.push(event);
    room -= bytes;
  }
  return fragments;
}
