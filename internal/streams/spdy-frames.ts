import { constants, deflateRawSync } from "node:zlib";

/** What a client needs to know of SPDY/3.1. No header of a reply matters to Kubernetes, so none is inflated. */
export type Frame =
  | { kind: "data"; streamId: number; data: Buffer }
  | { kind: "reply" | "reset"; streamId: number }
  | { kind: "ping"; id: number };

const SYN_STREAM = 1;
const SYN_REPLY = 2;
const RST_STREAM = 3;
const PING = 6;
const CONTROL_VERSION_3 = 0x8003;
const FLAG_FIN = 1;
const HEADER_BYTES = 8;
const MAX_CONTROL_BYTES = 64 * 1024;
const MAX_DATA_BYTES = 32 * 1024;
const ZLIB_HEADER = Buffer.from([0x78, 0x01]);

/** Cuts a connection's bytes into frames. Data is handed on as it comes, so a large frame yields several. */
export class FrameReader {
  #pending: Buffer = Buffer.alloc(0);
  #dataStreamId = 0;
  #dataBytesLeft = 0;

  /** Throws on bytes that are not SPDY. */
  *read(chunk: Buffer): Generator<Frame> {
    this.#pending = this.#pending.length === 0 ? chunk : Buffer.concat([this.#pending, chunk]);
    while (this.#pending.length >= (this.#dataBytesLeft > 0 ? 1 : HEADER_BYTES)) {
      if (this.#dataBytesLeft > 0) {
        const data = this.#take(this.#dataBytesLeft);
        this.#dataBytesLeft -= data.length;
        yield { kind: "data", streamId: this.#dataStreamId, data };
        continue;
      }
      const length = this.#pending.readUIntBE(5, 3);
      if (this.#pending.readInt8(0) >= 0) {
        this.#dataStreamId = this.#take(HEADER_BYTES).readUInt32BE(0);
        this.#dataBytesLeft = length;
        continue;
      }
      if (this.#pending.readUInt16BE(0) !== CONTROL_VERSION_3 || length > MAX_CONTROL_BYTES) {
        throw new Error("the peer does not speak SPDY/3.1");
      }
      if (this.#pending.length < HEADER_BYTES + length) return;
      const frame = parseControl(this.#take(HEADER_BYTES + length));
      if (frame !== undefined) yield frame;
    }
  }

  #take(length: number): Buffer {
    const taken = this.#pending.subarray(0, length);
    this.#pending = this.#pending.subarray(length);
    return taken;
  }
}

// Kubernetes's SPDY has no flow control, so settings and window updates mean nothing.
function parseControl(frame: Buffer): Frame | undefined {
  const type = frame.readUInt16BE(2);
  if (type !== SYN_REPLY && type !== RST_STREAM && type !== PING) return undefined;
  if (frame.length < HEADER_BYTES + 4) throw new Error("the peer sent a SPDY frame that is cut short");
  const id = frame.readUInt32BE(HEADER_BYTES);
  return type === PING ? { kind: "ping", id } : { kind: type === SYN_REPLY ? "reply" : "reset", streamId: id };
}

/** A connection's header blocks are one zlib stream, which stream 1 begins. Blocks that stand alone need no state. */
export function renderOpen(streamId: number, headers: Record<string, string>): Buffer {
  const texts = Object.entries(headers).flatMap((pair) => pair.map((text) => Buffer.from(text)));
  const block = Buffer.concat([uint32(texts.length / 2), ...texts.flatMap((text) => [uint32(text.length), text])]);
  const deflated = deflateRawSync(block, { finishFlush: constants.Z_SYNC_FLUSH });
  const noParentOrPriority = Buffer.alloc(6);
  const parts = [uint32(streamId), noParentOrPriority, ...(streamId === 1 ? [ZLIB_HEADER] : []), deflated];
  return renderControl(SYN_STREAM, Buffer.concat(parts));
}

export function renderData(streamId: number, data: Buffer): Buffer {
  const parts: Buffer[] = [];
  for (let at = 0; at < data.length; at += MAX_DATA_BYTES) {
    const piece = data.subarray(at, at + MAX_DATA_BYTES);
    parts.push(uint32(streamId), uint32(piece.length), piece);
  }
  return Buffer.concat(parts);
}

export function renderEnd(streamId: number): Buffer {
  return Buffer.concat([uint32(streamId), uint32(FLAG_FIN << 24)]);
}

export function renderPing(id: number): Buffer {
  return renderControl(PING, uint32(id));
}

function renderControl(type: number, payload: Buffer): Buffer {
  return Buffer.concat([uint32(CONTROL_VERSION_3 * 0x10000 + type), uint32(payload.length), payload]);
}

function uint32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
