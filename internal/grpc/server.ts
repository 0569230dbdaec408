import { setMaxListeners } from "node:events";
import type { Duplex, Writable } from "node:stream";
import {
  Server,
  ServerCredentials,
  type ServerDuplexStream,
  type ServerUnaryCall,
  type ServerWritableStream,
  type sendUnaryData,
} from "@grpc/grpc-js";
import { messageOf } from "../errors/inspect.ts";
import { abortable } from "../lifecycle/run.ts";
import { decodeMessage, encodeMessage } from "./codec.ts";
import { GrpcError } from "./error.ts";
import type { Init, Method, Rpc, Service } from "./schema.ts";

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

export class GrpcServer implements Disposable {
  readonly #server: Server;
  #injector: ReturnType<Server["createConnectionInjector"]> | undefined;

  constructor({ maxRequestBytes, maxCallsPerConnection }: ServerLimits = {}) {
    this.#server = new Server({
      "grpc.enable_channelz": 0,
      ...(maxRequestBytes && { "grpc.max_receive_message_length": maxRequestBytes }),
      ...(maxCallsPerConnection && { "grpc.max_concurrent_streams": maxCallsPerConnection }),
    });
  }

  add<Rpcs>({ schema, methods }: Service<Rpcs>, handlers: Handlers<Rpcs>): this {
    for (const [name, { path, kind, request, response }] of Object.entries<Method>(methods)) {
      const handler = handlers[name as keyof Rpcs];
      if (handler === undefined) continue;
      const encode = (message: object): Buffer => encodeMessage(schema, response, message);
      const decode = (bytes: Buffer): Received => ({
        message: decodeMessage(schema, request, bytes),
        bytes: bytes.length,
      });
      if (kind === "unary") this.#server.register(path, unary(handler as Unary), encode, decode, kind);
      else if (kind === "duplex") this.#server.register(path, duplex(handler as BothWays), encode, decode, "bidi");
      else this.#server.register(path, streaming(handler as Streaming), encode, decode, kind);
    }
    return this;
  }

  listen(address: string): Promise<this> {
    return new Promise((resolve, reject) => {
      this.#server.bindAsync(address, ServerCredentials.createInsecure(), (error) =>
        error ? reject(error) : resolve(this),
      );
    });
  }

  /** Serves a connection that the caller has accepted, and secured if need be. */
  accept(connection: Duplex): void {
    this.#injector ??= this.#server.createConnectionInjector(ServerCredentials.createInsecure());
    this.#injector.injectConnection(connection);
  }

  [Symbol.dispose](): void {
    this.#server.forceShutdown();
  }
}

interface Received {
  message: object;
  bytes: number;
}

type Stream = ServerDuplexStream<Received, object>;
type Unary = (request: object, call: { requestBytes: number }) => Promise<object>;
type Streaming = (request: object, signal: AbortSignal) => AsyncIterable<object>;
type BothWays = (call: DuplexCall<object, object>) => Promise<void>;

function unary(handler: Unary) {
  return ({ request }: ServerUnaryCall<Received, object>, answer: sendUnaryData<object>): void => {
    handler(request.message, { requestBytes: request.bytes }).then(
      (response) => answer(null, response),
      (error: unknown) => answer(statusOf(error)),
    );
  };
}

function streaming(handler: Streaming) {
  return (stream: ServerWritableStream<Received, object>): Promise<void> =>
    serveStream(stream, async (send, signal) => {
      for await (const response of handler(stream.request.message, signal)) await send(response);
    });
}

function duplex(handler: BothWays) {
  return (stream: Stream): Promise<void> =>
    serveStream(stream, (send, signal) => {
      async function* requests(): AsyncGenerator<object> {
        for await (const { message } of stream.iterator({ destroyOnReturn: false })) yield message;
      }
      return handler({
        requests: requests(),
        send,
        header: (name) => stream.metadata.get(name)[0]?.toString(),
        signal,
      });
    });
}

async function serveStream(
  stream: Writable,
  serve: (send: (response: object) => Promise<void>, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const left = new AbortController();
  setMaxListeners(0, left.signal);
  stream.once("cancelled", () => left.abort());
  const send = async (response: object): Promise<void> => {
    left.signal.throwIfAborted();
    await abortable(new Promise((resolve) => stream.write(response, resolve)), left.signal);
  };
  try {
    await serve(send, left.signal);
    stream.end();
  } catch (error) {
    if (!left.signal.aborted) stream.emit("error", statusOf(error));
  } finally {
    left.abort();
  }
}

function statusOf(error: unknown): { code: number; details: string } {
  const { codeNumber, details } = error instanceof GrpcError ? error : new GrpcError("Unknown", messageOf(error));
  return { code: codeNumber, details };
}
