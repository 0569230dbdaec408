import type { Clock } from "../../clock/clock.ts";
import { GrpcError } from "../../grpc/error.ts";
import type { ResponseHeader } from "../../grpc/generated/etcd.ts";
import type { Init } from "../../grpc/schema.ts";
import type { Backend, BackendStatus } from "../backend.ts";
import { etcdError, SHARED_REFUSALS } from "../remote/etcd-errors.ts";
import { StoreError } from "../store.ts";

/** etcd's default. */
export const MAX_REQUEST_BYTES = 1.5 * 1024 * 1024;
const MAX_WAITING_CALLS = 5000;
const MAX_WAITING_BYTES = 64 * 1024 * 1024;
const STATUS_FRESH_MS = 1000;

/** What all calls of one server share. */
export class Context {
  readonly backend: Backend;
  readonly clock: Clock;
  readonly #waiting = { calls: 0, bytes: 0 };
  #status: BackendStatus | undefined;
  #askedMs = Number.NEGATIVE_INFINITY;

  constructor(backend: Backend, clock: Clock) {
    this.backend = backend;
    this.clock = clock;
  }

  /** A handler for single calls, with etcd's bounds and errors. Callers who outrun the backend are turned away. */
  handler<Request, Response>(serve: (request: Request) => Promise<Response>) {
    return async (request: Request, { requestBytes }: { requestBytes: number }): Promise<Response> => {
      const waiting = this.#waiting;
      if (requestBytes > MAX_REQUEST_BYTES) throw etcdError("RequestTooLarge");
      if (waiting.calls >= MAX_WAITING_CALLS || waiting.bytes >= MAX_WAITING_BYTES) throw etcdError("TooManyRequests");
      waiting.calls++;
      waiting.bytes += requestBytes;
      try {
        await this.prepare();
        return await serve(request);
      } catch (error) {
        throw toGrpcError(error);
      } finally {
        waiting.calls--;
        waiting.bytes -= requestBytes;
      }
    };
  }

  /** Must come before a call's first header. Only the very first call waits, so a header's term may trail. */
  async prepare(): Promise<void> {
    if (this.#status === undefined) await this.status();
    else if (this.clock.monotonicMs() - this.#askedMs >= STATUS_FRESH_MS) this.status().catch(() => {});
  }

  async status(): Promise<BackendStatus> {
    this.#askedMs = this.clock.monotonicMs();
    this.#status = await this.backend.maintenance.status();
    return this.#status;
  }

  /** Of the last status. */
  get hasLeader(): boolean {
    return this.#status?.leaderId !== 0n;
  }

  header(revision: number): Init<ResponseHeader> {
    return {
      clusterId: this.#status?.clusterId,
      memberId: this.#status?.memberId,
      raftTerm: this.#status?.term,
      revision,
    };
  }

  /** For a call whose outcome has no revision. Having succeeded, it must not fail for want of one. */
  async currentHeader(): Promise<Init<ResponseHeader>> {
    return this.header(await this.backend.currentRevision().catch(() => this.#status?.revision ?? 0));
  }
}

export function toGrpcError(error: unknown): unknown {
  if (!(error instanceof StoreError)) return error;
  const refusal = SHARED_REFUSALS.find((each) => each === error.code);
  if (refusal !== undefined) return etcdError(refusal);
  return new GrpcError(
    error.code === "InvalidArgument" ? "InvalidArgument" : "Unavailable",
    `etcdserver: ${error.message}`,
  );
}

/** No revision, count or time comes near the bounds, so one beyond them means the same as one at them. */
export function toNumber(value: bigint): number {
  return Math.max(-Number.MAX_SAFE_INTEGER, Math.min(Number.MAX_SAFE_INTEGER - 1, Number(value)));
}
