import type { SecureContextOptions } from "node:tls";
import { ClientCall } from "./client-call.ts";
import { decodeMessage, encodeMessage } from "./codec.ts";
import { Connection } from "./connection.ts";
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

type BoundMethod = Method & { schema: Schema; headers: Record<string, string> };

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;

/** A connection, made at the first call and again after each loss. */
export class Channel implements Disposable {
  readonly #connection: Connection;
  readonly #headers: Record<string, string>;
  readonly #maxMessageBytes: number;

  /** The target is `unix:///PATH` or `HOST:PORT`. The headers go with every call. */
  constructor(target: string, headers: Record<string, string> = {}, options: ChannelOptions = {}) {
    this.#connection = new Connection(target, options);
    this.#headers = headers;
    this.#maxMessageBytes = options.maxMessageBytes ?? MAX_MESSAGE_BYTES;
  }

  /** These headers go with this client's calls, beside the channel's. */
  clientOf<Rpcs>({ schema, methods }: Service<Rpcs>, moreHeaders: Record<string, string> = {}): ServiceClient<Rpcs> {
    const headers = { ...this.#headers, ...moreHeaders };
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
  isReachable(timeoutMs: number): Promise<boolean> {
    return this.#connection.isReachable(timeoutMs);
  }

  /** Calls that are under way go on. */
  [Symbol.dispose](): void {
    this.#connection[Symbol.dispose]();
  }

  async #call(method: BoundMethod, request: object, options: CallOptions): Promise<unknown> {
    const { signal, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
    using call = this.#start(method, request, { signal, timeoutMs });
    const [answer, more] = [await call.next(), await call.next()];
    if (answer === undefined || more !== undefined) throw new GrpcError("Internal", "the peer did not answer once");
    return decodeMessage(method.schema, method.response, answer);
  }

  /** The call starts when it is first read or sent to. */
  #stream(method: BoundMethod, first: object, options: CallOptions): Exchange<object, unknown> {
    let started: ClientCall | undefined;
    const start = (): ClientCall => (started ??= this.#start(method, first, options));
    async function* answers(): AsyncGenerator<unknown> {
      using call = start();
      for (let answer = await call.next(); answer !== undefined; answer = await call.next()) {
        yield decodeMessage(method.schema, method.response, answer);
      }
    }
    const send = (request: object): void => start().send(encodeMessage(method.schema, method.request, request));
    return Object.assign(answers(), { send });
  }

  #start({ schema, path, kind, request, headers }: BoundMethod, first: object, options: CallOptions): ClientCall {
    const message = encodeMessage(schema, request, first);
    const call = new ClientCall(this.#connection, {
      ...options,
      path,
      headers,
      maxMessageBytes: this.#maxMessageBytes,
    });
    call.send(message, { isLast: kind !== "duplex" });
    return call;
  }
}
