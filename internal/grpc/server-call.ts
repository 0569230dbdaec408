import type { IncomingHttpHeaders, OutgoingHttpHeaders, ServerHttp2Stream } from "node:http2";
import { messageOf } from "../errors/inspect.ts";
import { GrpcError } from "./error.ts";
import { framed, MEDIA_TYPE, MessageSplitter } from "./framing.ts";

const HEADERS = { ":status": 200, "content-type": MEDIA_TYPE };
const SUCCESS = { "grpc-status": "0" };
const MAX_DETAILS_LENGTH = 4096;

/** The server's end of one call. Once the caller has left, whatever is sent is dropped. */
export class ServerCall {
  readonly path: string;
  readonly #stream: ServerHttp2Stream;
  readonly #headers: IncomingHttpHeaders;
  readonly #splitter: MessageSplitter;
  #status: OutgoingHttpHeaders = SUCCESS;

  constructor(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, maxRequestBytes: number) {
    this.path = headers[":path"] ?? "";
    // A reset is reported as an error, and then as "close".
    this.#stream = stream.on("error", ignore);
    this.#headers = headers;
    this.#splitter = new MessageSplitter(maxRequestBytes, this.header("grpc-encoding"));
  }

  get isGrpc(): boolean {
    return this.#headers[":method"] === "POST" && this.header("content-type")?.startsWith(MEDIA_TYPE) === true;
  }

  header(name: string): string | undefined {
    return this.#headers[name]?.toString();
  }

  onLeaving(listener: () => void): void {
    if (this.#isOver) listener();
    else this.#stream.once("aborted", listener).once("close", listener);
  }

  /** Resolves once the caller has sent its one message, and said that it is the last. */
  onlyRequest(): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const messages: Buffer[] = [];
      const take = (piece: Buffer): void => {
        try {
          if (messages.push(...this.#splitter.take(piece)) > 1) throw notOneMessageError();
        } catch (error) {
          this.#stream.off("data", take).off("end", end);
          reject(error);
        }
      };
      const end = (): void => {
        if (messages[0] !== undefined && !this.#splitter.isWithinMessage && !this.#stream.aborted) resolve(messages[0]);
        else reject(notOneMessageError());
      };
      this.#stream.on("data", take).on("end", end);
    });
  }

  /** The caller can send only as fast as these are read. */
  async *requests(): AsyncGenerator<Buffer> {
    for await (const piece of this.#stream.iterator({ destroyOnReturn: false })) yield* this.#splitter.take(piece);
    if (this.#splitter.isWithinMessage) throw new GrpcError("Internal", "the last message was cut off");
  }

  /** Resolves once the caller has had room for it. */
  send(message: Buffer): Promise<unknown> {
    return new Promise((resolve) =>
      this.#begin() ? this.#stream.write(framed(message), resolve) : resolve(undefined),
    );
  }

  succeed(lastMessage?: Buffer): void {
    if (this.#begin()) this.#stream.end(lastMessage && framed(lastMessage));
  }

  fail(error: unknown): void {
    if (this.#isOver) return;
    const { codeNumber, details } = error instanceof GrpcError ? error : new GrpcError("Unknown", messageOf(error));
    const message = encodeURI(details.slice(0, MAX_DETAILS_LENGTH).toWellFormed());
    this.#status = { "grpc-status": String(codeNumber), "grpc-message": message };
    if (this.#stream.headersSent) this.#stream.end();
    else this.#stream.respond({ ...HEADERS, ...this.#status }, { endStream: true });
  }

  /** For a request that is not gRPC. */
  turnAway(): void {
    if (!this.#stream.closed && !this.#stream.destroyed) this.#stream.respond({ ":status": 415 }, { endStream: true });
  }

  get #isOver(): boolean {
    const { closed, destroyed, writableEnded } = this.#stream;
    return closed || destroyed || writableEnded;
  }

  /** Sends the headers unless they are out, and says whether a message can follow. */
  #begin(): boolean {
    const stream = this.#stream;
    if (this.#isOver) return false;
    if (stream.headersSent) return true;
    stream.respond(HEADERS, { waitForTrailers: true, sendDate: false } as object);
    stream.once("wantTrailers", () => stream.closed || stream.destroyed || stream.sendTrailers(this.#status));
    return true;
  }
}

function notOneMessageError(): GrpcError {
  return new GrpcError("Internal", "this method takes exactly one message");
}

function ignore(): void {}
