import type { TokenRequest } from "../../api/generated/authentication-v1.ts";
import type { Pod } from "../../api/generated/core-v1.ts";
import type { EndpointSlice } from "../../api/generated/discovery-v1.ts";
import type { KubeList, KubeObject } from "../../api/object.ts";
import { expiredError, StatusError } from "../../api/status.ts";
import type { Call, Transport, WatchEvent } from "../../client/transport.ts";
import { type Clock, sleep } from "../../clock/clock.ts";
import { abortable } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { mayRunTwice } from "./eligibility.ts";
import type { LocalEndpoints } from "./local-endpoints.ts";
import type { OfflineRecord } from "./record.ts";

export interface RecordingDeps {
  live: Transport;
  record: OfflineRecord;
  local: LocalEndpoints;
  /** Keeps this client's part of the record apart from the others'. */
  name: string;
  clock: Clock;
  log: Logger;
}

type List = KubeList<KubeObject>;

// A server that boots with its nodes gets this long, since its word is better than the record's.
const PATIENCE_MS = 10_000;
const PROBE_INTERVAL_MS = 1000;
const PROBE_TIMEOUT_MS = 5000;
// A recorded token may have expired, so it is asked for again this soon.
const RECORDED_TOKEN_SECONDS = 15;
// By then, every pod that the server has sent has asked for all that it needs.
const FORGET_AFTER_MS = 600_000;

/**
 * Keeps what an agent needs in order to start its pods and Services: its informers' collections, tokens and
 * RuntimeClasses. If the server does not answer at start, the record does, until the server is back.
 */
export class RecordingTransport implements Transport {
  readonly #deps: RecordingDeps;
  readonly #stop: AbortSignal;
  readonly #contact = Promise.withResolvers<void>();
  readonly #decided: Promise<unknown>;
  /** Collections that were last listed from the record. */
  readonly #replayed = new Set<string>();
  readonly #used = new Set<string>();
  #hasContact = false;

  constructor(deps: RecordingDeps, stop: AbortSignal) {
    this.#deps = deps;
    this.#stop = stop;
    const timeUp = sleep(deps.clock, PATIENCE_MS, stop).then(() => {
      if (!this.#hasContact)
        deps.log.warn("no server is in reach: starting from the offline record", { part: deps.name });
    });
    this.#decided = Promise.race([this.#contact.promise, timeUp]).catch(() => {});
    // Only the signal makes it reject.
    this.#seekServer().catch(() => {});
  }

  async call(call: Call): Promise<unknown> {
    if (!this.#hasContact) await abortable(this.#decided, call.signal ?? this.#stop);
    const key = this.#keyOf(call);
    if (!this.#hasContact) return this.#replay(call, key);
    const answer = await this.#deps.live.call(call);
    if (key === undefined) return answer;
    this.#replayed.delete(key);
    this.#used.add(key);
    this.#keep(call, key, answer);
    return answer;
  }

  async watch(call: Call, onEvent: (event: WatchEvent<unknown>) => void): Promise<void> {
    const { live, record } = this.#deps;
    const key = this.#keyOf(call);
    if (key === undefined) return await live.watch(call, onEvent);
    if (this.#replayed.has(key)) {
      using _following = this.#deps.local.subscribe(() => {
        if (call.resource.plural !== "endpointslices") return;
        for (const object of (this.#replay(call, key) as List).items) onEvent({ type: "MODIFIED", object });
      });
      await abortable(this.#contact.promise, call.signal ?? this.#stop);
      throw expiredError("the list came from the offline record");
    }
    // A watch is given up when no pod needs its ConfigMap or Secret any more.
    const forget = (): void => void (this.#stop.aborted || record.set(key, undefined));
    call.signal?.addEventListener("abort", forget);
    try {
      await live.watch(call, (event) => {
        const { type, object } = event as WatchEvent<KubeObject>;
        const items = (record.get(key) as List | undefined)?.items ?? [];
        const others = items.filter(({ metadata }) => metadata.uid !== object.metadata.uid);
        if (type !== "BOOKMARK") this.#keep(call, key, { items: type === "DELETED" ? others : [...others, object] });
        onEvent(event);
      });
    } finally {
      call.signal?.removeEventListener("abort", forget);
    }
  }

  discover(signal?: AbortSignal): ReturnType<Transport["discover"]> {
    return this.#deps.live.discover(signal);
  }

  /** Unset for a call that is not recorded. A list and its watch have the same key. */
  #keyOf({ verb, resource, namespace, name, subresource, query, metadataOnly, body }: Call): string | undefined {
    const prefix = `${this.#deps.name}/${resource.plural}/${namespace ?? ""}`;
    if (verb === "list" || verb === "watch") {
      return metadataOnly
        ? undefined
        : `${prefix}?${query.get("fieldSelector") ?? ""}&${query.get("labelSelector") ?? ""}`;
    }
    if (subresource === "token") return `${prefix}/${name}/token${JSON.stringify((body as TokenRequest).spec)}`;
    return verb === "get" && resource.plural === "runtimeclasses" ? `${prefix}/${name}` : undefined;
  }

  #keep({ resource, verb }: Call, key: string, answer: unknown): void {
    const { record } = this.#deps;
    const isList = verb === "list" || verb === "watch";
    record.set(key, isList ? { metadata: {}, items: (answer as List).items } : answer);
    if (!isList || resource.plural !== "pods") return;
    const uids = new Set((answer as List).items.map(({ metadata }) => metadata.uid));
    for (const other of record.keys()) {
      const owner = (record.get(other) as Partial<TokenRequest>).spec?.boundObjectRef?.uid;
      if (owner !== undefined && !uids.has(owner)) record.set(other, undefined);
    }
  }

  #replay({ verb, resource, subresource, body }: Call, key: string | undefined): unknown {
    const { record, local } = this.#deps;
    if (resource.plural === "pods" && subresource === "status") local.note(body as Pod);
    const answer = key === undefined ? undefined : record.get(key);
    if (key === undefined || answer === undefined) throw new Error("the API server is out of reach");
    if (subresource === "token") return { ...answer, spec: { expirationSeconds: RECORDED_TOKEN_SECONDS } };
    if (verb === "list") this.#replayed.add(key);
    if (resource.plural === "pods") return { ...answer, items: (answer as KubeList<Pod>).items.filter(mayRunTwice) };
    if (resource.plural !== "endpointslices") return answer;
    return { ...answer, items: (answer as KubeList<EndpointSlice>).items.map((slice) => local.correct(slice)) };
  }

  async #seekServer(): Promise<void> {
    const { clock, record, name } = this.#deps;
    while (!(await this.#isServerThere())) await sleep(clock, PROBE_INTERVAL_MS, this.#stop);
    this.#hasContact = true;
    this.#contact.resolve();
    await sleep(clock, FORGET_AFTER_MS, this.#stop);
    for (const key of record.keys()) if (key.startsWith(`${name}/`) && !this.#used.has(key)) record.set(key, undefined);
  }

  // A refusal is the server's word too: a node that it has shut out starts nothing.
  #isServerThere(): Promise<boolean> {
    return this.#deps.live.discover(AbortSignal.any([this.#stop, AbortSignal.timeout(PROBE_TIMEOUT_MS)])).then(
      () => true,
      (error: unknown) => error instanceof StatusError && error.code < 500,
    );
  }
}
