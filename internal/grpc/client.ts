import { createSecureContext, type SecureContextOptions } from "node:tls";
import {
  Client,
  type ClientDuplexStream,
  connectivityState,
  credentials,
  type CallOptions as GrpcCallOptions,
  Metadata,
  type ServiceError,
} from "@grpc/grpc-js";
import { decodeMessage, encodeMessage } from "./codec.ts";
import { GrpcError } from "./error.ts";
import type { Init, Method, Rpc, Schema, Service } from "./schema.ts";

export interface CallOptions {
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** The peer is told of it too. By default a single call has two minutes, and a stream has no limit. */
  timeoutMs?: number;
}

/** A stream both ways. Leaving its answers, which must be read, cancels it. */
export interface Exchange<Request, Response> extends AsyncIterable<Response> {
  send(request: Init<Request>): void;
}

export interface ChannelOptions {
  tls?: SecureContextOptions | undefined;
  maxMessageBytes?: number;
  /** How often a peer with open calls is pinged. One that does not answer in half of that is taken for lost. */
  keepAliveMs?: number;
}

/** A function for each method. Failures are `GrpcError`s. */
export type ServiceClient<Rpcs> = {
  [Name in keyof Rpcs]: Rpcs[Name] extends Rpc<"unary", infer Request, infer Response>
    ? (request: Init<Request>, options?: CallOptions) => Promise<Response>
    : Rpcs[Name] extends Rpc<"serverStream", infer Request, infer Response>
      ? (request: Init<Request>, options?: CallOptions) => AsyncIterable<Response>
      : Rpcs[Name] extends Rpc<"duplex", infer Request, infer Response>
        ? (first: Init<Request>, options?: CallOptions) => Exchange<Request, Response>
        : never;
};

type BoundMethod = Method & { schema: Schema; headers: Metadata };

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;

/** A connection, made at the first call and again after each loss. Load this module on first use. */
export class Channel implements Disposable {
  readonly #client: Client;
  readonly #headers = new Metadata();

  /** The target is `unix:///PATH` or `HOST:PORT`. The headers go with every call. */
  constructor(target: string, headers: Record<string, string> = {}, options: ChannelOptions = {}) {
    const { tls, maxMessageBytes = MAX_MESSAGE_BYTES, keepAliveMs } = options;
    for (const [name, value] of Object.entries(headers)) this.#headers.set(name, value);
    const security = tls ? credentials.createFromSecureContext(createSecureContext(tls)) : credentials.createInsecure();
    this.#client = new Client(target, security, {
      ...(keepAliveMs && { "grpc.keepalive_time_ms": keepAliveMs, "grpc.keepalive_timeout_ms": keepAliveMs / 2 }),
      "grpc.max_receive_message_length": maxMessageBytes,
      "grpc.service_config_disable_resolution": 1,
      "grpc.initial_reconnect_backoff_ms": 20,
      "grpc.max_reconnect_backoff_ms": 1000,
      // Left on, each of these loads a protobuf compiler, keeps requests in memory, or sends local calls to a proxy.
      "grpc.enable_channelz": 0,
      "grpc.enable_retries": 0,
      "grpc.enable_http_proxy": 0,
      "grpc.use_local_subchannel_pool": 1,
    });
  }

  /** These headers go with this client's calls, beside the channel's. */
  clientOf<Rpcs>({ schema, methods }: Service<Rpcs>, moreHeaders: Record<string, string> = {}): ServiceClient<Rpcs> {
    const headers = this.#headers.clone();
    for (const [name, value] of Object.entries(moreHeaders)) headers.set(name, value);
    const calls = Object.entries<Method>(methods)
      .filter(([, { kind }]) => kind !== "clientStream")
      .map(([name, method]) => [
        name,
        (request: object, options: CallOptions = {}) =>
          method.kind === "unary"
            ? this.#call({ ...method, schema, headers }, request, options)
            : this.#stream({ ...method, schema, headers }, request, options),
      ]);
    return Object.fromEntries(calls);
  }

  /** Connects if need be. While this is false, a call has surely not reached the peer. */
  async isReachable(timeoutMs: number): Promise<boolean> {
    const channel = this.#client.getChannel();
    const deadline = Date.now() + timeoutMs;
    for (;;) {
      const state = channel.getConnectivityState(channel.getConnectivityState(false) === connectivityState.IDLE);
      if (state === connectivityState.READY) return true;
      if (state === connectivityState.TRANSIENT_FAILURE || state === connectivityState.SHUTDOWN) return false;
      if (await new Promise((resolve) => channel.watchConnectivityState(state, deadline, resolve))) return false;
    }
  }

  [Symbol.dispose](): void {
    this.#client.close();
  }

  async #call(method: BoundMethod, request: object, options: CallOptions): Promise<unknown> {
    const { signal, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
    signal?.throwIfAborted();
    const body = encodeMessage(method.schema, method.request, request);
    const { promise, resolve, reject } = Promise.withResolvers<Buffer>();
    const call = this.#client.makeUnaryRequest(
      method.path,
      same,
      same,
      body,
      method.headers,
      within(timeoutMs),
      (error, answer) => {
        if (answer !== undefined) resolve(answer);
        else reject(explain(error, signal));
      },
    );
    using _ = cancelOnAbort(call, signal);
    return decodeMessage(method.schema, method.response, await promise);
  }

  /** The call starts when it is first read or sent to. */
  #stream(method: BoundMethod, first: object, options: CallOptions): Exchange<object, unknown> {
    const { signal, timeoutMs = Number.POSITIVE_INFINITY } = options;
    let started: ClientDuplexStream<Buffer, Buffer> | undefined;
    const start = (): ClientDuplexStream<Buffer, Buffer> => {
      if (started !== undefined) return started;
      const body = encodeMessage(method.schema, method.request, first);
      started = this.#client.makeBidiStreamRequest(method.path, same, same, method.headers, within(timeoutMs));
      // Cancelling raises an error after the reader has gone.
      started.on("error", () => {});
      started.write(body);
      if (method.kind !== "duplex") started.end();
      return started;
    };
    async function* answers(): AsyncGenerator<unknown> {
      signal?.throwIfAborted();
      const call = start();
      using _ = cancelOnAbort(call, signal);
      try {
        for await (const answer of call) yield decodeMessage(method.schema, method.response, answer);
      } catch (error) {
        throw explain(error, signal);
      } finally {
        call.cancel();
      }
    }
    const send = (request: object): void => void start().write(encodeMessage(method.schema, method.request, request));
    return Object.assign(answers(), { send });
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
