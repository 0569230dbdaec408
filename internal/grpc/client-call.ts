import { type ClientHttp2Stream, constants, type IncomingHttpHeaders } from "node:http2";
import { unescape as unescapeQuery } from "node:querystring";
import { systemClock } from "../clock/clock.ts";
import { messageOf } from "../errors/inspect.ts";
import type { CallOptions } from "./client.ts";
import type { Connection } from "./connection.ts";
import { type GrpcCode, GrpcError } from "./error.ts";
import { framed, MEDIA_TYPE, MessageSplitter } from "./framing.ts";

export interface CallParts extends CallOptions {
  path: string;
  headers: Record<string, string>;
  maxMessageBytes: number;
}

// The header takes eight digits.
const MAX_TIMEOUT_DIGITS = 99_999_999;

// What gRPC makes of an answer that has no status of its own.
const CODE_BY_HTTP_STATUS = new Map<unknown, GrpcCode>([
  [400, "Internal"],
  [401, "Unauthenticated"],
  [403, "PermissionDenied"],
  [404, "Unimplemented"],
  ...[429, 502, 503, 504].map((status): [number, GrpcCode] => [status, "Unavailable"]),
]);

/** The caller's end of one call. Disposal cancels it. */
export class ClientCall implements Disposable {
  readonly #stream: ClientHttp2Stream | undefined;
  readonly #answers: Buffer[] = [];
  readonly #cleanup = new DisposableStack();
  #ending: { error?: unknown } | undefined;
  #wake: (() => void) | undefined;

  constructor(connection: Connection, { path, headers, signal, timeoutMs = Infinity, maxMessageBytes }: CallParts) {
    const cancel = (): void => this.#abandon(signal?.reason);
    if (signal?.aborted) {
      cancel();
      return;
    }
    try {
      const limit = Number.isFinite(timeoutMs) && { "grpc-timeout": formatTimeout(timeoutMs) };
      const fixed = { ":method": "POST", ":path": path, "content-type": MEDIA_TYPE, te: "trailers" };
      this.#stream = connection.request({ ...fixed, ...limit, ...headers });
    } catch (error) {
      this.#end({ error: new GrpcError("Unavailable", messageOf(error)) });
      return;
    }
    this.#follow(this.#stream, new MessageSplitter(maxMessageBytes));
    signal?.addEventListener("abort", cancel);
    this.#cleanup.defer(() => signal?.removeEventListener("abort", cancel));
    if (!Number.isFinite(timeoutMs)) return;
    const expire = (): void => this.#abandon(new GrpcError("DeadlineExceeded", "context deadline exceeded"));
    this.#cleanup.defer(systemClock.after(timeoutMs, expire));
  }

  send(message: Buffer, { isLast = false } = {}): void {
    if (this.#ending !== undefined || this.#stream?.writableEnded !== false) return;
    if (isLast) this.#stream.end(framed(message));
    else this.#stream.write(framed(message));
  }

  /** The next answer, or undefined after the last. The peer can send only as fast as these are read. */
  async next(): Promise<Buffer | undefined> {
    while (this.#answers.length === 0 && this.#ending === undefined) {
      this.#stream?.resume();
      await new Promise<void>((resolve) => (this.#wake = resolve));
      this.#wake = undefined;
    }
    if (this.#answers.length === 0 && this.#ending !== undefined && "error" in this.#ending) throw this.#ending.error;
    return this.#answers.shift();
  }

  [Symbol.dispose](): void {
    this.#end({});
  }

  #follow(stream: ClientHttp2Stream, splitter: MessageSplitter): void {
    let last: IncomingHttpHeaders = {};
    let cause: unknown;
    const note = (headers: IncomingHttpHeaders): void => {
      last = { ...last, ...headers };
    };
    const finish = (): void => {
      const error = failureOf(last, stream, cause);
      if (error !== undefined) this.#end({ error });
      else
        this.#end(splitter.isWithinMessage ? { error: new GrpcError("Internal", "the last answer was cut off") } : {});
    };
    const take = (piece: Buffer): void => {
      if (this.#ending !== undefined || Number(last[":status"]) !== 200) return;
      try {
        for (const answer of splitter.take(piece)) this.#answers.push(answer);
      } catch (error) {
        this.#end({ error });
      }
      if (this.#answers.length === 0) return;
      if (this.#wake === undefined) stream.pause();
      else this.#wake();
    };
    // Where TLS reads in the middle of a write, Node tells of the data before it tells of the headers.
    const early: Buffer[] = [];
    stream.on("data", (piece: Buffer) => (last[":status"] === undefined ? early.push(piece) : take(piece)));
    stream.on("trailers", note).on("response", (headers) => {
      note(headers);
      for (const piece of early.splice(0)) take(piece);
    });
    // Where a stream was cut off, the cause is known only once it has closed.
    const isCutOff = (): boolean => last["grpc-status"] === undefined && (stream.closed || !last[":status"]);
    stream.on("end", () => isCutOff() || finish());
    stream.on("error", (error) => (cause = error)).on("close", finish);
  }

  /** What has come and not been read is dropped. */
  #abandon(error: unknown): void {
    if (this.#ending === undefined) this.#answers.length = 0;
    this.#end({ error });
  }

  #end(ending: { error?: unknown }): void {
    if (this.#ending !== undefined) return;
    this.#ending = ending;
    this.#cleanup.dispose();
    const stream = this.#stream;
    if (stream?.closed === false) stream.close(constants.NGHTTP2_CANCEL);
    // A stream that is not read to its end, or whose connection is still being made, would linger.
    if (stream?.pending) stream.destroy();
    else stream?.resume();
    this.#wake?.();
  }
}

function formatTimeout(ms: number): string {
  if (ms <= MAX_TIMEOUT_DIGITS) return `${Math.max(1, Math.ceil(ms))}m`;
  return `${Math.min(MAX_TIMEOUT_DIGITS, Math.ceil(ms / 1000))}S`;
}

function failureOf(headers: IncomingHttpHeaders, stream: ClientHttp2Stream, cause: unknown): GrpcError | undefined {
  const { "grpc-status": status, "grpc-message": message = "", ":status": httpStatus = 200 } = headers;
  if (status === "0") return undefined;
  if (status !== undefined) return new GrpcError(Number(status), unescapeQuery(String(message)));
  if (Number(httpStatus) !== 200) {
    return new GrpcError(CODE_BY_HTTP_STATUS.get(httpStatus) ?? "Unknown", `the peer answered with HTTP ${httpStatus}`);
  }
  // A stream that never started has the connection's error as the cause of its own.
  const why =
    cause instanceof Error ? messageOf(cause.cause ?? cause) : `it ended early, with the code ${stream.rstCode}`;
  return new GrpcError("Unavailable", `connection error: ${why}`);
}
