import { type Duplex, PassThrough } from "node:stream";
import { type Dispatcher, Pool } from "undici";
import { systemClock } from "../../../clock/clock.ts";
import { splice } from "../../../streams/upgrade.ts";
import { type Exchange, type Outgoing, Unreached } from "./exchange.ts";
import type { HeaderMap } from "./headers.ts";
import { dial, type Upstream, type UpstreamOptions } from "./upstream.ts";

const SAFE_TO_REPEAT = ["GET", "HEAD", "OPTIONS"];

export class Http1Upstream implements Upstream {
  readonly #pool: Pool;

  constructor(options: UpstreamOptions) {
    this.#pool = new Pool(`http://${options.endpoint}`, {
      connect: (_to, done) =>
        dial(options, "http/1.1").then(
          (socket) => done(null, socket),
          (error: Error) => done(error, null),
        ),
      allowH2: false,
      // A long poll or a stream of events may be silent for as long as it likes.
      headersTimeout: 0,
      bodyTimeout: 0,
    });
  }

  send(exchange: Exchange, outgoing: Outgoing): Promise<void> {
    const { request, response, socket } = exchange;
    const { method = "GET" } = request;
    // The library destroys the body of a request that fails, and the client must still get an answer.
    const body = outgoing.hasBody ? new PassThrough().on("error", () => {}) : null;
    const options = {
      path: outgoing.path,
      method,
      headers: outgoing.headers,
      body,
      upgrade: socket && request.headers.upgrade,
    };
    return new Promise((resolve, reject) => {
      let givenUp: Error | undefined;
      outgoing.cancel = (reason) => {
        givenUp = reason;
        reject(reason);
      };
      const handler: Dispatcher.DispatchHandler = {
        onRequestStart(controller) {
          if (givenUp !== undefined) return controller.abort(givenUp);
          outgoing.cancel = (reason) => controller.abort(reason);
          if (body !== null) request.pipe(body);
        },
        onRequestUpgrade(_controller, _status, headers, backend) {
          outgoing.cancel = undefined;
          if (socket !== undefined)
            join(socket, backend, { ...outgoing.answerHeaders(headers), upgrade: headers.upgrade });
          resolve();
        },
        onResponseStart(_controller, status, headers) {
          if (status < 200) return;
          response.writeHead(status, outgoing.answerHeaders(headers));
          if (headers["content-length"] === undefined) response.flushHeaders();
        },
        onResponseData(controller, chunk) {
          if (response.write(chunk) || controller.paused) return;
          controller.pause();
          response.once("drain", () => controller.resume());
        },
        onResponseEnd(_controller, trailers) {
          outgoing.cancel = undefined;
          if (Object.keys(trailers).length > 0) response.addTrailers(trailers);
          response.end();
          resolve();
        },
        onResponseError(_controller, error) {
          // A connection that was kept open may have been closed just as it was taken.
          const mayRepeat = body === null && SAFE_TO_REPEAT.includes(method) && !response.headersSent;
          const wasCut = ["UND_ERR_SOCKET", "ECONNRESET", "EPIPE"].includes((error as { code?: string }).code ?? "");
          reject(mayRepeat && wasCut ? new Unreached(error.message) : error);
        },
      };
      this.#pool.dispatch(options, handler);
    });
  }

  close(): void {
    this.#pool.close().catch(() => {});
  }
}

function join(client: Duplex, backend: Duplex, headers: HeaderMap): void {
  const lines = Object.entries(headers).flatMap(([name, values = []]) =>
    [values].flat().map((it) => `${name}: ${it}\r\n`),
  );
  client.write(`HTTP/1.1 101 Switching Protocols\r\nconnection: Upgrade\r\n${lines.join("")}\r\n`, "latin1");
  splice(client, backend, systemClock);
}
