export const VARINT = 0;
export const FIXED64 = 1;
export const DELIMITED = 2;
export const FIXED32 = 5;

const MAX_VARINT_BYTES = 10;

/** Reads protobuf's wire format. Input that ends early or is malformed throws a RangeError. */
export class WireReader {
  readonly #bytes: Buffer;
  #at = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  get isAtEnd(): boolean {
    return this.#at >= this.#bytes.length;
  }

  /** The low 32 bits of a varint, signed. */
  int32(): number {
    let value = 0;
    for (let index = 0; index < MAX_VARINT_BYTES; index++) {
      const byte = this.#bytes.readUInt8(this.#at++);
      if (index < 5) value |= (byte & 0x7f) << (7 * index);
      if (byte < 0x80) return value;
    }
    throw new RangeError("a protobuf integer is too long");
  }

  uint64(): bigint {
    let value = 0n;
    for (let index = 0; index < MAX_VARINT_BYTES; index++) {
      const byte = this.#bytes.readUInt8(this.#at++);
      value |= BigInt(byte & 0x7f) << BigInt(7 * index);
      if (byte < 0x80) return BigInt.asUintN(64, value);
    }
    throw new RangeError("a protobuf integer is too long");
  }

  /** A view of the input, not a copy. */
  take(length: number): Buffer {
    if (this.#at + length > this.#bytes.length) throw new RangeError("a protobuf message ends early");
    this.#at += length;
    return this.#bytes.subarray(this.#at - length, this.#at);
  }

  delimited(): Buffer {
    return this.take(this.int32() >>> 0);
  }

  skip(wireType: number): void {
    if (wireType === VARINT) this.int32();
    else if (wireType === DELIMITED) this.delimited();
    else if (wireType === FIXED64) this.take(8);
    else if (wireType === FIXED32) this.take(4);
    else throw new RangeError(`protobuf has no wire type ${wireType}`);
  }
}

/** A negative value is written as its 64-bit complement. */
export function varint(value: number | bigint): Buffer {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 0x7fn; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  bytes.push(Number(rest));
  return Buffer.from(bytes);
}

export function delimited(bytes: Uint8Array): Buffer {
  return Buffer.concat([varint(bytes.length), bytes]);
}
