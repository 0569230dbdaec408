import { backoffMs, type Clock, sleep } from "../../clock/clock.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { type CallOptions, Channel, type ServiceClient } from "../../grpc/client.ts";
import { GrpcError, isGrpcError } from "../../grpc/error.ts";
import * as etcd from "../../grpc/generated/etcd.ts";
import type { Logger } from "../../log/logger.ts";
import { isEtcdError, SHARED_REFUSALS } from "../remote/etcd-errors.ts";
import type { TlsMaterial } from "../remote/tls-files.ts";
import { StoreError } from "../store.ts";

const CONNECT_TIMEOUT_MS = 2000;
// etcd gives up on a proposal after 7 s, and says why.
const CALL_TIMEOUT_MS = 15_000;
/** Long enough for an election. */
const PATIENCE_MS = 8000;
const ROUND_BACKOFF = { initialMs: 50, maxMs: 500 };
// etcd drops a client that pings more often than every 5 s.
const KEEP_ALIVE_MS = 6000;

export function parseEtcdEndpoints(text: string): URL[] {
  const refuse = (problem: string, fix: string) => new OperatorError(`an etcd endpoint ${problem}`, { fix });
  if (text.includes("@"))
    throw refuse("has a user, which is not supported", "use --datastore-certfile and --datastore-keyfile");
  const urls = text
    .split(",")
    .filter((part) => part.trim() !== "")
    .map((part) => {
      const url = URL.parse(part.trim());
      if (url !== null && /^https?:\/\/[^/]+\/$/.test(url.href)) return url;
      throw refuse("is not a scheme, a host and a port", "write https://HOST:2379, with commas between several");
    });
  if (new Set(urls.map(({ protocol }) => protocol)).size > 1)
    throw refuse("has http and another https", "use https for all");
  return urls;
}

/** One member, by its URL. */
export class Endpoint implements Disposable {
  readonly url: string;
  readonly channel: Channel;
  readonly kv: ServiceClient<etcd.KV>;
  readonly watch: ServiceClient<etcd.Watch>;
  readonly lease: ServiceClient<etcd.Lease>;
  readonly cluster: ServiceClient<etcd.Cluster>;
  readonly maintenance: ServiceClient<etcd.Maintenance>;

  constructor(url: URL, tls: TlsMaterial) {
    const isSecure = url.protocol === "https:";
    this.url = url.origin;
    const options = { tls: isSecure ? tls : undefined, maxMessageBytes: 2 ** 31 - 1, keepAliveMs: KEEP_ALIVE_MS };
    this.channel = new Channel(`${url.hostname}:${url.port || (isSecure ? 443 : 80)}`, {}, options);
    // A member that is cut off then refuses calls at once, and ends its watches, which would otherwise just fall silent.
    const needsLeader = { hasleader: "true" };
    this.kv = this.channel.clientOf(etcd.KV, needsLeader);
    this.watch = this.channel.clientOf(etcd.WATCH, needsLeader);
    this.lease = this.channel.clientOf(etcd.LEASE, needsLeader);
    this.cluster = this.channel.clientOf(etcd.CLUSTER);
    this.maintenance = this.channel.clientOf(etcd.MAINTENANCE);
  }

  [Symbol.dispose](): void {
    this.channel[Symbol.dispose]();
  }
}

export type Call<Result> = (endpoint: Endpoint, options: CallOptions) => Promise<Result>;

/** Sends all calls to one member, and moves on to the next when that one fails. Failures are `StoreError`s. */
export class Endpoints {
  readonly all: Endpoint[];
  readonly #context: { clock: Clock; log: Logger; closing: AbortSignal };
  #index = 0;

  constructor(all: Endpoint[], context: { clock: Clock; log: Logger; closing: AbortSignal }) {
    this.all = all;
    this.#context = context;
  }

  /** For a call that is harmless to repeat. */
  read<Result>(call: Call<Result>): Promise<Result> {
    return this.#send(call, true);
  }

  /** Repeated only where it is sure not to have been applied. */
  write<Result>(call: Call<Result>): Promise<Result> {
    return this.#send(call, false);
  }

  /** Moves on from a member, unless another call has done so. */
  leave(endpoint: Endpoint, error: unknown): void {
    if (this.all[this.#index] !== endpoint || this.all.length === 1) return;
    this.#index = (this.#index + 1) % this.all.length;
    this.#context.log.debug("trying another etcd endpoint", { failed: endpoint.url, error });
  }

  async #send<Result>(call: Call<Result>, mayRepeat: boolean): Promise<Result> {
    const { clock, closing } = this.#context;
    const deadlineMs = clock.monotonicMs() + PATIENCE_MS;
    for (let attempts = 1; ; attempts++) {
      const endpoint = this.all[this.#index] as Endpoint;
      const isSent = await endpoint.channel.isReachable(CONNECT_TIMEOUT_MS);
      try {
        if (!isSent) throw new GrpcError("Unavailable", "cannot connect");
        return await call(endpoint, { timeoutMs: CALL_TIMEOUT_MS });
      } catch (error) {
        if (!isOutage(error)) throw toStoreError(error, endpoint);
        this.leave(endpoint, error);
        const isSafe = mayRepeat || !isSent || isEtcdError(error, "NoLeader");
        const isLate = attempts >= this.all.length && clock.monotonicMs() >= deadlineMs;
        if (!isSafe || isLate) throw toStoreError(error, endpoint);
      }
      closing.throwIfAborted();
      if (attempts % this.all.length === 0)
        await sleep(clock, backoffMs(ROUND_BACKOFF, attempts / this.all.length), closing);
    }
  }
}

/** Whether another member may do better. A member that stops answers its calls as canceled, or with a reset. */
export function isOutage(error: unknown): boolean {
  return (
    isGrpcError(error, "Unavailable", "DeadlineExceeded", "Canceled", "Internal") ||
    (isGrpcError(error, "Unknown") && /^context (canceled|deadline exceeded)$/.test(error.details))
  );
}

export function toStoreError(cause: unknown, { url }: Endpoint): unknown {
  if (!(cause instanceof GrpcError)) return cause;
  const isTooLarge = cause.code === "ResourceExhausted" && /larger than max/.test(cause.details);
  const otherwise = cause.code === "InvalidArgument" || isTooLarge ? "InvalidArgument" : "Unavailable";
  const code = SHARED_REFUSALS.find((refusal) => isEtcdError(cause, refusal)) ?? otherwise;
  return new StoreError(code, `etcd at ${url}: ${cause.details || messageOf(cause)}`, { cause });
}
