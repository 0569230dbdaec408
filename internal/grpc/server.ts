import { once, setMaxListeners } from "node:events";
import {
  constants,
  createServer,
  type Http2Server,
  type Http2Session,
  type IncomingHttpHeaders,
  type ServerHttp2Stream,
} from "node:http2";
import type { Duplex } from "node:stream";
import { messageOf } from "../errors/inspect.ts";
import { abortable } from "../lifecycle/run.ts";
import { decodeMessage, encodeMessage } from "./codec.ts";
import { GrpcError } from "./error.ts";
import type { Init, Method, Rpc, Service } from "./schema.ts";
import { ServerCall } from "./server-call.ts";
import { placeOf } from "./target.ts";

/**
 * A `GrpcError` that a handler throws reaches the caller with its code, and any other as Unknown. A method without a
 * handler is Unimplemented. A stream's signal aborts when the caller leaves, or its handler ends.
 */
export type Handlers<Rpcs> = {
  [Name in keyof Rpcs]?: Rpcs[Name] extends Rpc<"unary", infer Request, infer Response>
    ? (request: Request, call: { requestBytes: number }) => Promise<Init<Response>>
    : Rpcs[Name] extends Rpc<"serverStream", infer Request, infer Response>
      ? (request: Request, signal: AbortSignal) => AsyncIterable<Init<Response>>
      : Rpcs[Name] extends Rpc<"duplex", infer Request, infer Response>
        ? (call: DuplexCall<Request, Response>) => Promise<void>
        : never;
};

export interface DuplexCall<Request, Response> {
  /** The caller can send only as fast as these are read. */
  requests: AsyncIterable<Request>;
  /** Answers go out in the order of the calls. It resolves once the caller has had room for this one. */
  send(response: Init<Response>): Promise<void>;
  header(name: string): string | undefined;
  signal: AbortSignal;
}

export interface ServerLimits {
  maxRequestBytes?: number;
  maxCallsPerConnection?: number;
}

/** Serves without TLS at `unix:///PATH` or `HOST:PORT`. Load this module on first use. */
export async function openGrpcServer<Rpcs>(
  address: string,
  service: Service<Rpcs>,
  handlers: Handlers<Rpcs>,
): Promise<Disposable> {
  return new GrpcServer().add(service, handlers).listen(address);
}

const DEFAULT_MAX_REQUEST_BYTES = 4 * 1024 * 1024;

export class GrpcServer implements Disposable {
  readonly #server: Http2Server;
  readonly #sessions = new Set<Http2Session>();
  readonly #methods = new Map<string, (call: ServerCall) => Promise<void>>();

  constructor({ maxRequestBytes = DEFAULT_MAX_REQUEST_BYTES, maxCallsPerConnection }: ServerLimits = {}) {
    const settings = maxCallsPerConnection === undefined ? {} : { maxConcurrentStreams: maxCallsPerConnection };
    // Past its limit Node resets streams, and one answer can be larger than any limit.
    this.#server = createServer({ settings, maxSessionMemory: Number.MAX_SAFE_INTEGER });
    this.#server.on("session", (session) => {
      this.#sessions.add(session.once("close", () => this.#sessions.delete(session)));
    });
    this.#server.on("stream", (stream: ServerHttp2Stream, headers: IncomingHttpHeaders) => {
      const call = new ServerCall(stream, headers, maxRequestBytes);
      if (!call.isGrpc) return call.turnAway();
      const serve = this.#methods.get(call.path) ?? unimplemented;
      serve(call).catch((error: unknown) => call.fail(error));
    });
  }

  add<Rpcs>({ schema, methods }: Service<Rpcs>, handlers: Handlers<Rpcs>): this {
    for (const [name, { path, kind, request, response }] of Object.entries<Method>(methods)) {
      const handler = handlers[name as keyof Rpcs];
      if (handler === undefined) continue;
      const codec: Codec = {
        encode: (message) => encodeMessage(schema, response, message),
        decode(bytes) {
          try {
            return decodeMessage(schema, request, bytes);
          } catch (error) {
            throw new GrpcError("Internal", `cannot read the request: ${messageOf(error)}`);
          }
        },
      };
      if (kind === "unary") this.#methods.set(path, unary(handler as Unary, codec));
      else if (kind === "duplex") this.#methods.set(path, duplex(handler as BothWays, codec));
      else this.#methods.set(path, streaming(handler as Streaming, codec));
    }
    return this;
  }

  async listen(address: string): Promise<this> {
    await once(this.#server.listen(placeOf(address)), "listening");
    // A caller that cannot be accepted tries again.
    this.#server.on("error", () => {});
    return this;
  }

  /** Serves a connection that the caller has accepted, and secured if need be. */
  accept(connection: Duplex): void {
    this.#server.emit("connection", connection);
  }

  [Symbol.dispose](): void {
    if (this.#server.listening) this.#server.close();
    for (const session of this.#sessions) session.destroy(undefined, constants.NGHTTP2_CANCEL);
  }
}

interface Codec {
  encode(message: object): Buffer;
  decode(bytes: Buffer): object;
}

type Unary = (request: object, call: { requestBytes: number }) => Promise<object>;
type Streaming = (request: object, signal: AbortSignal) => AsyncIterable<object>;
type BothWays = (call: DuplexCall<object, object>) => Promise<void>;

async function unimplemented({ path }: ServerCall): Promise<void> {
  throw new GrpcError("Unimplemented", `unknown method ${path}`);
}

function unary(handler: Unary, { encode, decode }: Codec) {
  return async (call: ServerCall): Promise<void> => {
    const bytes = await call.onlyRequest();
    call.succeed(encode(await handler(decode(bytes), { requestBytes: bytes.length })));
  };
}

function streaming(handler: Streaming, codec: Codec) {
  return (call: ServerCall): Promise<void> =>
    serveStream(call, codec, async (send, signal) => {
      for await (const response of handler(codec.decode(await call.onlyRequest()), signal)) await send(response);
    });
}

function duplex(handler: BothWays, codec: Codec) {
  return (call: ServerCall): Promise<void> =>
    serveStream(call, codec, (send, signal) => {
      async function* requests(): AsyncGenerator<object> {
        for await (const bytes of call.requests()) yield codec.decode(bytes);
      }
      return handler({ requests: requests(), send, header: (name) => call.header(name), signal });
    });
}

async function serveStream(
  call: ServerCall,
  { encode }: Codec,
  serve: (send: (response: object) => Promise<void>, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const left = new AbortController();
  setMaxListeners(0, left.signal);
  call.onLeaving(() => left.abort());
  const send = async (response: object): Promise<void> => {
    left.signal.throwIfAborted();
    await abortable(call.send(encode(response)), left.signal);
  };
  try {
    await serve(send, left.signal);
    call.succeed();
  } finally {
    left.abort();
  }
}
