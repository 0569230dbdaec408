import { type ConnectionOptions, connect, type TLSSocket } from "node:tls";
import { HeaderReader, HeaderWriter } from "./lean-headers.ts";

const PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const FRAME = { data: 0, headers: 1, reset: 3, settings: 4, ping: 6, goAway: 7, window: 8 };
const FLAG = { endStream: 1, ack: 1, endHeaders: 4 };
const HEAD_BYTES = 9;
const MAX_FRAME_BYTES = 16_384;
// The windows that Go's client offers.
const STREAM_WINDOW_BYTES = 4 * 2 ** 20;
const CONNECTION_WINDOW_BYTES = 2 ** 30;
const INITIAL_WINDOW_SETTING = Buffer.concat([Buffer.of(0, 4), uint32(STREAM_WINDOW_BYTES)]);

export interface Answer {
  onStart(isSuccess: boolean): void;
  onData(piece: Buffer): void;
  /** With an error if the answer was cut off. */
  onEnd(error?: Error): void;
}

/**
 * As little of an HTTP/2 client as the load generator needs. Node's own spends more on a call or an event than the
 * servers do, on the same cores, and would be what is measured.
 */
export class LeanConnection {
  readonly #socket: TLSSocket;
  readonly #reader = new HeaderReader();
  readonly #writer = new HeaderWriter();
  readonly #streams = new Map<number, { answer: Answer; hasStarted: boolean; unreturned: number }>();
  /** Requests that wait for room in the server's window. */
  readonly #unsent: { frames: Buffer; bodyBytes: number }[] = [];
  readonly #authority: string;
  #room = 65_535;
  #unreturned = 0;
  #nextId = 1;
  #rest: Buffer | undefined;

  constructor(url: string, tls: ConnectionOptions) {
    const { host, hostname, port } = new URL(url);
    this.#authority = host;
    this.#socket = connect({ ...tls, host: hostname, port: Number(port), ALPNProtocols: ["h2"] }).setNoDelay();
    this.#socket.on("data", (piece: Buffer) => this.#read(piece));
    this.#socket.on("error", (error) => this.#fail(error)).on("close", () => this.#fail(new Error("it was closed")));
    this.#socket.write(PREFACE);
    this.#socket.write(frame(FRAME.settings, 0, 0, INITIAL_WINDOW_SETTING));
    this.#socket.write(frame(FRAME.window, 0, 0, uint32(CONNECTION_WINDOW_BYTES)));
  }

  request(headers: Record<string, string>, body: Buffer | undefined, answer: Answer): void {
    if (body !== undefined && body.length > MAX_FRAME_BYTES) throw new Error("a body must fit one frame");
    const id = this.#nextId;
    this.#nextId += 2;
    this.#streams.set(id, { answer, hasStarted: false, unreturned: 0 });
    const block = this.#writer.write({ ":scheme": "https", ":authority": this.#authority, ...headers });
    const head = frame(FRAME.headers, FLAG.endHeaders | (body ? 0 : FLAG.endStream), id, block);
    const frames = body ? Buffer.concat([head, frame(FRAME.data, FLAG.endStream, id, body)]) : head;
    this.#unsent.push({ frames, bodyBytes: body?.length ?? 0 });
    this.#send();
  }

  /** Resolves with the answer's pieces, and rejects on a refusal. */
  call(headers: Record<string, string>, body?: Buffer): Promise<Buffer[]> {
    return new Promise((resolve, reject) => {
      const pieces: Buffer[] = [];
      let succeeded = false;
      this.request(headers, body, {
        onStart: (isSuccess) => (succeeded = isSuccess),
        onData: (piece) => pieces.push(piece),
        onEnd(cause) {
          if (succeeded && cause === undefined) resolve(pieces);
          else reject(new Error(`${headers[":method"]} ${headers[":path"]}: ${cause ?? Buffer.concat(pieces)}`));
        },
      });
    });
  }

  close(): void {
    this.#socket.destroy();
  }

  #send(): void {
    for (let next = this.#unsent[0]; next !== undefined && next.bodyBytes <= this.#room; next = this.#unsent[0]) {
      this.#room -= next.bodyBytes;
      this.#socket.write(next.frames);
      this.#unsent.shift();
    }
  }

  #read(piece: Buffer): void {
    const bytes = this.#rest === undefined ? piece : Buffer.concat([this.#rest, piece]);
    let at = 0;
    while (at + HEAD_BYTES <= bytes.length) {
      const end = at + HEAD_BYTES + bytes.readUIntBE(at, 3);
      if (end > bytes.length) break;
      const payload = bytes.subarray(at + HEAD_BYTES, end);
      this.#take(bytes.readUInt8(at + 3), bytes.readUInt8(at + 4), bytes.readUInt32BE(at + 5), payload);
      at = end;
    }
    this.#rest = at < bytes.length ? bytes.subarray(at) : undefined;
  }

  #take(type: number, flags: number, id: number, payload: Buffer): void {
    if (type === FRAME.data || type === FRAME.headers) {
      if (type === FRAME.data) this.#takeData(id, payload);
      else this.#takeHeaders(id, payload);
      if (flags & FLAG.endStream) this.#end(id);
    } else if (type === FRAME.reset) {
      this.#end(id, new Error(`it was reset with the code ${payload.readUInt32BE()}`));
    } else if (type === FRAME.goAway) {
      this.#fail(new Error(`the server hung up with the code ${payload.readUInt32BE(4)}`));
    } else if (type === FRAME.window && id === 0) {
      this.#room += payload.readUInt32BE();
      this.#send();
    } else if ((type === FRAME.settings || type === FRAME.ping) && !(flags & FLAG.ack)) {
      this.#socket.write(frame(type, FLAG.ack, 0, type === FRAME.ping ? payload : Buffer.alloc(0)));
    }
  }

  #takeHeaders(id: number, block: Buffer): void {
    const isSuccess = this.#reader.isSuccess(block);
    const stream = this.#streams.get(id);
    if (stream === undefined || stream.hasStarted) return;
    stream.hasStarted = true;
    stream.answer.onStart(isSuccess);
  }

  #takeData(id: number, piece: Buffer): void {
    this.#unreturned = this.#giveBack(0, this.#unreturned + piece.length);
    const stream = this.#streams.get(id);
    if (stream === undefined || piece.length === 0) return;
    stream.unreturned = this.#giveBack(id, stream.unreturned + piece.length);
    stream.answer.onData(piece);
  }

  /** Opens a window again once much of it is used. Returns what is still to be given back. */
  #giveBack(id: number, bytes: number): number {
    if (bytes < STREAM_WINDOW_BYTES / 4) return bytes;
    this.#socket.write(frame(FRAME.window, 0, id, uint32(bytes)));
    return 0;
  }

  #end(id: number, error?: Error): void {
    const stream = this.#streams.get(id);
    this.#streams.delete(id);
    stream?.answer.onEnd(error);
  }

  #fail(error: Error): void {
    for (const id of [...this.#streams.keys()]) this.#end(id, error);
  }
}

function frame(type: number, flags: number, id: number, payload: Buffer): Buffer {
  const bytes = Buffer.allocUnsafe(HEAD_BYTES + payload.length);
  bytes.writeUInt32BE(payload.length * 256 + type);
  bytes.writeUInt8(flags, 4);
  bytes.writeUInt32BE(id, 5);
  payload.copy(bytes, HEAD_BYTES);
  return bytes;
}

function uint32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
