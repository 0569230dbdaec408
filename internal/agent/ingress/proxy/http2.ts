import {
  type ClientHttp2Session,
  connect,
  constants,
  type OutgoingHttpHeaders,
  type ServerHttp2Stream,
} from "node:http2";
import { type Exchange, type Outgoing, Unreached } from "./exchange.ts";
import { dial, type Upstream, type UpstreamOptions } from "./upstream.ts";

/** For gRPC and other backends that speak HTTP/2 alone: both directions stream at once, and trailers pass. */
export class Http2Upstream implements Upstream {
  readonly #options: UpstreamOptions;
  #session: Promise<ClientHttp2Session> | undefined;
  #isClosed = false;

  constructor(options: UpstreamOptions) {
    this.#options = options;
  }

  async send({ request, response }: Exchange, outgoing: Outgoing): Promise<void> {
    const outcome = Promise.withResolvers<void>();
    outgoing.cancel = outcome.reject;
    const session = await Promise.race([this.#connect(), outcome.promise]);
    if (session === undefined || session.closed || session.destroyed) throw new Unreached("the connection has closed");
    const { host, ...rest } = outgoing.headers;
    const te = request.headers.te === "trailers" ? { te: "trailers" } : {};
    const line = { ":method": request.method, ":path": outgoing.path, ":authority": String(host) };
    const stream = session.request({ ...line, ...rest, ...te }, { endStream: !outgoing.hasBody });
    if (this.#isClosed) session.close();
    outgoing.cancel = (reason) => {
      outcome.reject(reason);
      stream.close(constants.NGHTTP2_CANCEL);
    };
    const finish = (end: () => void): void => {
      outgoing.cancel = () => stream.destroy();
      end();
      outcome.resolve();
    };
    stream.on("error", outcome.reject).on("close", () => outcome.reject(new Error("the backend closed the stream")));
    stream.on("trailers", (trailers) => response.addTrailers(trailers as OutgoingHttpHeaders));
    stream.on("response", (given, flags) => {
      const [status = 502, headers] = [given[":status"], outgoing.answerHeaders({ ...given, ":status": undefined })];
      // gRPC tells of an early failure in headers that end the stream, and they must arrive so.
      if (flags & constants.NGHTTP2_FLAG_END_STREAM && "stream" in response) {
        const client = response.stream as ServerHttp2Stream;
        return finish(() => client.destroyed || client.respond({ ...headers, ":status": status }, { endStream: true }));
      }
      response.writeHead(status, headers).flushHeaders();
      stream.pipe(response, { end: false });
      stream.on("end", () => stream.rstCode || finish(() => response.end()));
    });
    if (outgoing.hasBody) request.pipe(stream);
    await outcome.promise;
  }

  close(): void {
    this.#isClosed = true;
    this.#session?.then((session) => session.close()).catch(() => {});
  }

  #connect(): Promise<ClientHttp2Session> {
    if (this.#session !== undefined) return this.#session;
    const forget = (): void => {
      if (this.#session === opening) this.#session = undefined;
    };
    const { endpoint, tls } = this.#options;
    const opening = dial(this.#options, "h2").then((socket) =>
      connect(`${tls ? "https" : "http"}://${endpoint}`, { createConnection: () => socket, maxSessionMemory: 64 })
        .on("error", forget)
        .on("goaway", forget)
        .on("close", forget),
    );
    opening.catch(forget);
    this.#session = opening;
    return opening;
  }
}
