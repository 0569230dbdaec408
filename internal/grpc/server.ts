import {
  Server,
  ServerCredentials,
  type ServerUnaryCall,
  type ServerWritableStream,
  type sendUnaryData,
} from "@grpc/grpc-js";
import { messageOf } from "../errors/inspect.ts";
import { decodeMessage, encodeMessage } from "./codec.ts";
import type { Init, Method, Rpc, Service } from "./schema.ts";

/** What a handler throws reaches the caller as the code Unknown. A stream's signal aborts when the caller leaves. */
export type Handlers<Rpcs> = {
  [Name in keyof Rpcs]?: Rpcs[Name] extends Rpc<"unary", infer Request, infer Response>
    ? (request: Request) => Promise<Init<Response>>
    : Rpcs[Name] extends Rpc<"serverStream", infer Request, infer Response>
      ? (request: Request, signal: AbortSignal) => AsyncIterable<Init<Response>>
      : never;
};

const UNKNOWN = 2;

/** Serves without TLS at `unix:///PATH` or `HOST:PORT`. Load this module on first use. */
export async function openGrpcServer<Rpcs>(
  address: string,
  { schema, methods }: Service<Rpcs>,
  handlers: Handlers<Rpcs>,
): Promise<Disposable> {
  const server = new Server({ "grpc.enable_channelz": 0 });
  for (const [name, { path, kind, request, response }] of Object.entries<Method>(methods)) {
    const handler = handlers[name as keyof Rpcs];
    if (handler === undefined) continue;
    const encode = (message: object): Buffer => encodeMessage(schema, response, message);
    const decode = (bytes: Buffer): object => decodeMessage(schema, request, bytes);
    server.register(
      path,
      kind === "unary" ? unary(handler as Unary) : streaming(handler as Streaming),
      encode,
      decode,
      kind,
    );
  }
  await new Promise((resolve, reject) => {
    server.bindAsync(address, ServerCredentials.createInsecure(), (error, port) =>
      error ? reject(error) : resolve(port),
    );
  });
  return { [Symbol.dispose]: () => server.forceShutdown() };
}

type Unary = (request: object) => Promise<object>;
type Streaming = (request: object, signal: AbortSignal) => AsyncIterable<object>;

function unary(handler: Unary) {
  return ({ request }: ServerUnaryCall<object, object>, answer: sendUnaryData<object>): void => {
    handler(request).then(
      (response) => answer(null, response),
      (error: unknown) => answer({ code: UNKNOWN, details: messageOf(error) }),
    );
  };
}

function streaming(handler: Streaming) {
  return async (call: ServerWritableStream<object, object>): Promise<void> => {
    const left = new AbortController();
    call.once("cancelled", () => left.abort());
    try {
      for await (const response of handler(call.request, left.signal)) {
        await new Promise((resolve) => call.write(response, resolve));
      }
      call.end();
    } catch (error) {
      if (!left.signal.aborted) call.emit("error", { code: UNKNOWN, details: messageOf(error) });
    }
  };
}
