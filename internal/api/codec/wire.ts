import { fromBigInt, toBigInt } from "../json.ts";
import { DecodeError, MAX_NESTING, tooDeepError } from "./decode-error.ts";
import { MAX_SHORT_BYTES, readShortText } from "./short-texts.ts";

export const VARINT = 0;
export const FIXED_64 = 1;
export const DELIMITED = 2;
const FIXED_32 = 5;

const SCRATCH_BYTES = 16 * 1024;
let spareScratch: Buffer | undefined;

/** Builds a protobuf message from its last byte to its first, so that each length is known when it is written. */
export class Writer {
  #buffer: Buffer = spareScratch ?? Buffer.allocUnsafeSlow(SCRATCH_BYTES);
  #start = this.#buffer.length;

  constructor() {
    spareScratch = undefined;
  }

  get length(): number {
    return this.#buffer.length - this.#start;
  }

  /** The writer must not be used again. */
  finish(): Buffer {
    const written = this.#buffer.subarray(this.#start);
    if (this.#buffer.length > SCRATCH_BYTES) return written;
    spareScratch = this.#buffer;
    const copy = Buffer.allocUnsafe(written.length);
    copy.set(written);
    return copy;
  }

  tag(number: number, wireType: number): void {
    this.varint(number * 8 + wireType);
  }

  /** Closes the field whose content was written since `length` was this. */
  delimit(number: number, lengthBefore: number): void {
    this.varint(this.length - lengthBefore);
    this.tag(number, DELIMITED);
  }

  /** Any int64. */
  varint(value: number): void {
    if (value >= 0 && value < 0x80) {
      this.#reserve(1)[this.#start] = value;
      return;
    }
    if (value >= 0 && value <= 0x7fffffff) {
      const buffer = this.#reserve(Math.ceil((32 - Math.clz32(value)) / 7));
      for (let [rest, at] = [value, this.#start]; rest > 0; rest >>>= 7)
        buffer[at++] = rest < 0x80 ? rest : (rest & 0x7f) | 0x80;
      return;
    }
    const bytes: number[] = [];
    for (let rest = BigInt.asUintN(64, toBigInt(value)); rest > 0n; rest >>= 7n) bytes.push(Number(rest & 0x7fn));
    const buffer = this.#reserve(bytes.length);
    for (const [index, byte] of bytes.entries())
      buffer[this.#start + index] = index < bytes.length - 1 ? byte | 0x80 : byte;
  }

  double(value: number): void {
    this.#reserve(8).writeDoubleLE(value, this.#start);
  }

  text(value: string): void {
    if (value.length <= MAX_SHORT_BYTES) {
      // A call into Node costs more than copying this much by hand.
      const buffer = this.#reserve(value.length);
      let allBits = 0;
      for (let index = 0; index < value.length; index++) {
        const unit = value.charCodeAt(index);
        buffer[this.#start + index] = unit;
        allBits |= unit;
      }
      if (allBits < 0x80) return;
      this.#start += value.length;
    }
    this.#reserve(Buffer.byteLength(value)).write(value, this.#start);
  }

  bytes(value: Uint8Array): void {
    this.#reserve(value.length).set(value, this.#start);
  }

  textField(number: number, value: string): void {
    const before = this.length;
    this.text(value);
    this.delimit(number, before);
  }

  varintField(number: number, value: number): void {
    this.varint(value);
    this.tag(number, VARINT);
  }

  #reserve(count: number): Buffer {
    if (count > this.#start) {
      const written = this.#buffer.subarray(this.#start);
      this.#buffer = Buffer.allocUnsafe(2 * this.#buffer.length + count);
      this.#start = this.#buffer.length - written.length;
      this.#buffer.set(written, this.#start);
    }
    this.#start -= count;
    return this.#buffer;
  }
}

/** Reads a protobuf message that may be hostile. Within `enter` and `leave` it sees one field's content alone. */
export class Reader {
  readonly #buffer: Buffer;
  #at = 0;
  #end: number;
  #depth = 0;

  constructor(bytes: Uint8Array) {
    this.#buffer = Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#end = bytes.length;
  }

  get done(): boolean {
    return this.#at >= this.#end;
  }

  /** How many bytes have been read. */
  get offset(): number {
    return this.#at;
  }

  /** Steps into a delimited field. Returns what `leave` needs. */
  enter(): number {
    const length = this.varint();
    if (!(length >= 0 && length <= this.#end - this.#at)) throw malformed("a field is longer than its message");
    if (++this.#depth > MAX_NESTING * 2) throw tooDeepError();
    const outerEnd = this.#end;
    this.#end = this.#at + length;
    return outerEnd;
  }

  leave(outerEnd: number): void {
    this.#depth--;
    this.#at = this.#end;
    this.#end = outerEnd;
  }

  /** The next field's number times 8, plus its wire type. */
  tag(): number {
    const tag = this.varint();
    if (!(tag >= 8 && tag <= 0x7fffffff)) throw malformed("a field has an illegal number");
    return tag;
  }

  /** Any int64. */
  varint(): number {
    const first = this.#byte();
    return first < 0x80 ? first : this.#longVarint(first);
  }

  #longVarint(first: number): number {
    let small = first & 0x7f;
    for (let scale = 0x80; scale < 2 ** 49; scale *= 0x80) {
      const byte = this.#byte();
      small += (byte & 0x7f) * scale;
      if (byte < 0x80) return small;
    }
    let large = BigInt(small);
    for (let shift = 49n; shift < 70n; shift += 7n) {
      const byte = this.#byte();
      large |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) return fromBigInt(BigInt.asIntN(64, large));
    }
    throw malformed("an integer is too long");
  }

  double(): number {
    return this.#buffer.readDoubleLE(this.#advance(8));
  }

  /** The rest of the field that was entered. */
  text(encoding: "utf8" | "base64" = "utf8"): string {
    if (this.done) return "";
    const isShort = encoding === "utf8" && this.#end - this.#at <= MAX_SHORT_BYTES;
    return isShort
      ? readShortText(this.#buffer, this.#at, this.#end)
      : this.#buffer.toString(encoding, this.#at, this.#end);
  }

  /** The rest of the field that was entered, not copied. */
  bytes(): Buffer {
    return this.#buffer.subarray(this.#at, this.#end);
  }

  /** Calls back within each delimited field, and with the value of each varint. Other fields are skipped. */
  eachField(onDelimited: (number: number) => void, onVarint?: (number: number, value: number) => void): void {
    while (!this.done) {
      const tag = this.tag();
      if ((tag & 7) === DELIMITED) {
        const outerEnd = this.enter();
        onDelimited(tag >>> 3);
        this.leave(outerEnd);
      } else if ((tag & 7) === VARINT && onVarint !== undefined) onVarint(tag >>> 3, this.varint());
      else this.skip(tag & 7);
    }
  }

  skip(wireType: number): void {
    if (wireType === VARINT) this.varint();
    else if (wireType === DELIMITED) this.leave(this.enter());
    else if (wireType === FIXED_64) this.#advance(8);
    else if (wireType === FIXED_32) this.#advance(4);
    else throw malformed(`a field has the illegal wire type ${wireType}`);
  }

  #byte(): number {
    return this.#buffer[this.#advance(1)] ?? 0;
  }

  #advance(count: number): number {
    if (count > this.#end - this.#at) throw malformed("it ends in the middle of a field");
    this.#at += count;
    return this.#at - count;
  }
}

export function malformed(why: string): DecodeError {
  return new DecodeError(`malformed protobuf: ${why}`);
}
