import { gunzipSync, inflateSync } from "node:zlib";
import { GrpcError } from "./error.ts";

export const MEDIA_TYPE = "application/grpc";

// Each message follows a byte that says whether it is compressed, and its length.
const PREFIX_BYTES = 5;
const DECOMPRESSORS = new Map([
  ["gzip", gunzipSync],
  ["deflate", inflateSync],
]);

export function framed(message: Buffer): Buffer {
  const frame = Buffer.allocUnsafe(PREFIX_BYTES + message.length);
  frame.writeUInt32BE(message.length, frame.writeUInt8(0));
  frame.set(message, PREFIX_BYTES);
  return frame;
}

/** Cuts a call's bytes into messages. One that is too large is refused before it is read. */
export class MessageSplitter {
  readonly #maxBytes: number;
  readonly #encoding: string;
  #held: Buffer[] = [];
  #heldBytes = 0;
  #wantedBytes = PREFIX_BYTES;

  constructor(maxBytes: number, encoding = "identity") {
    this.#maxBytes = maxBytes;
    this.#encoding = encoding;
  }

  get isWithinMessage(): boolean {
    return this.#heldBytes > 0;
  }

  /** The messages that this piece completes. Throws a `GrpcError`. */
  take(piece: Buffer): Buffer[] {
    this.#held.push(piece);
    this.#heldBytes += piece.length;
    if (this.#heldBytes < this.#wantedBytes) return [];
    let rest = this.#held.length === 1 ? piece : Buffer.concat(this.#held);
    const messages: Buffer[] = [];
    for (;;) {
      this.#wantedBytes = PREFIX_BYTES + (rest.length < PREFIX_BYTES ? 0 : this.#lengthIn(rest));
      if (rest.length < this.#wantedBytes) break;
      const message = rest.subarray(PREFIX_BYTES, this.#wantedBytes);
      messages.push(rest[0] === 0 ? message : this.#decompress(message));
      rest = rest.subarray(this.#wantedBytes);
    }
    this.#held = rest.length > 0 ? [rest] : [];
    this.#heldBytes = rest.length;
    return messages;
  }

  #lengthIn(frame: Buffer): number {
    const length = frame.readUInt32BE(1);
    if (length <= this.#maxBytes) return length;
    throw new GrpcError(
      "ResourceExhausted",
      `grpc: received message larger than max (${length} vs. ${this.#maxBytes})`,
    );
  }

  #decompress(message: Buffer): Buffer {
    const decompress = DECOMPRESSORS.get(this.#encoding);
    if (decompress === undefined) throw new GrpcError("Unimplemented", "only gzip and deflate can be read");
    try {
      return decompress(message, { maxOutputLength: this.#maxBytes });
    } catch (error) {
      if (error instanceof RangeError) throw new GrpcError("ResourceExhausted", "the message is larger than max");
      throw new GrpcError("Internal", "cannot decompress the message");
    }
  }
}
