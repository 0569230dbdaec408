import { Client, credentials, type CallOptions as GrpcCallOptions, Metadata, type ServiceError } from "@grpc/grpc-js";
import { decodeMessage, encodeMessage } from "./codec.ts";
import { GrpcError } from "./error.ts";
import type { Init, Method, Rpc, Schema, Service } from "./schema.ts";

export interface CallOptions {
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** The peer is told of it too. By default a single call has two minutes, and a stream has no limit. */
  timeoutMs?: number;
}

/** A function for each method that takes a single request. Failures are `GrpcError`s. */
export type ServiceClient<Rpcs> = {
  [Name in keyof Rpcs]: Rpcs[Name] extends Rpc<"unary", infer Request, infer Response>
    ? (request: Init<Request>, options?: CallOptions) => Promise<Response>
    : Rpcs[Name] extends Rpc<"serverStream", infer Request, infer Response>
      ? (request: Init<Request>, options?: CallOptions) => AsyncIterable<Response>
      : never;
};

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;

/** A connection without TLS, made at the first call and again after each loss. Load this module on first use. */
export class Channel implements Disposable {
  readonly #client: Client;
  readonly #headers = new Metadata();

  /** The target is `unix:///PATH` or `HOST:PORT`. The headers go with every call. */
  constructor(target: string, headers: Record<string, string> = {}) {
    for (const [name, value] of Object.entries(headers)) this.#headers.set(name, value);
    this.#client = new Client(target, credentials.createInsecure(), {
      "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
      "grpc.initial_reconnect_backoff_ms": 20,
      "grpc.max_reconnect_backoff_ms": 1000,
      // Left on, each of these loads a protobuf compiler, keeps requests in memory, or sends local calls to a proxy.
      "grpc.enable_channelz": 0,
      "grpc.enable_retries": 0,
      "grpc.enable_http_proxy": 0,
      "grpc.use_local_subchannel_pool": 1,
    });
  }

  clientOf<Rpcs>({ schema, methods }: Service<Rpcs>): ServiceClient<Rpcs> {
    const calls = Object.entries<Method>(methods)
      .filter(([, { kind }]) => kind === "unary" || kind === "serverStream")
      .map(([name, method]) => [
        name,
        (request: object, options: CallOptions = {}) =>
          method.kind === "unary"
            ? this.#call(schema, method, request, options)
            : this.#stream(schema, method, request, options),
      ]);
    return Object.fromEntries(calls);
  }

  [Symbol.dispose](): void {
    this.#client.close();
  }

  async #call(schema: Schema, method: Method, request: object, options: CallOptions): Promise<unknown> {
    const { signal, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
    signal?.throwIfAborted();
    const body = encodeMessage(schema, method.request, request);
    const { promise, resolve, reject } = Promise.withResolvers<Buffer>();
    const call = this.#client.makeUnaryRequest(
      method.path,
      same,
      same,
      body,
      this.#headers,
      within(timeoutMs),
      (error, answer) => {
        if (answer !== undefined) resolve(answer);
        else reject(explain(error, signal));
      },
    );
    using _ = cancelOnAbort(call, signal);
    return decodeMessage(schema, method.response, await promise);
  }

  async *#stream(schema: Schema, method: Method, request: object, options: CallOptions): AsyncGenerator<unknown> {
    const { signal, timeoutMs = Number.POSITIVE_INFINITY } = options;
    signal?.throwIfAborted();
    const body = encodeMessage(schema, method.request, request);
    const call = this.#client.makeServerStreamRequest(method.path, same, same, body, this.#headers, within(timeoutMs));
    // Cancelling raises an error after the reader has gone.
    call.on("error", () => {});
    using _ = cancelOnAbort(call, signal);
    try {
      for await (const answer of call) yield decodeMessage(schema, method.response, answer);
    } catch (error) {
      throw explain(error, signal);
    } finally {
      call.cancel();
    }
  }
}

function same(bytes: Buffer): Buffer {
  return bytes;
}

function within(timeoutMs: number): GrpcCallOptions {
  return { deadline: Date.now() + timeoutMs };
}

function cancelOnAbort(call: { cancel(): void }, signal: AbortSignal | undefined): Disposable {
  const cancel = (): void => call.cancel();
  signal?.addEventListener("abort", cancel, { once: true });
  return { [Symbol.dispose]: () => signal?.removeEventListener("abort", cancel) };
}

function explain(error: unknown, signal: AbortSignal | undefined): unknown {
  if (signal?.aborted) return signal.reason;
  return isServiceError(error) ? new GrpcError(error.code, error.details) : error;
}

function isServiceError(error: unknown): error is ServiceError {
  return error instanceof Error && "details" in error;
}
