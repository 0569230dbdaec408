import { DELIMITED, FIXED_64, malformed, Reader, VARINT, Writer } from "../api/codec/wire.ts";
import { fromBigInt, own, setOwn, toBigInt } from "../api/json.ts";
import type { Field, Schema } from "./schema.ts";

type Message = Record<string, unknown>;

/** Decodes as proto3 does: an absent field reads as its zero, and only messages and optional fields stay absent. */
export function decodeMessage<T = Message>(schema: Schema, name: string, bytes: Uint8Array): T {
  return decodeFields(schema, fieldsOf(schema, name), new Reader(bytes)) as T;
}

export function encodeMessage(schema: Schema, name: string, message: object): Buffer {
  const writer = new Writer();
  encodeFields(schema, fieldsOf(schema, name), message as Message, writer);
  return writer.finish();
}

/** A delimited value is read and written without its length. */
interface ValueCodec {
  wireType: number;
  zero: unknown;
  read(from: Reader): unknown;
  write(to: Writer, value: unknown): void;
}

const SCALARS: Record<string, ValueCodec> = {
  bool: integerCodec((value) => value !== 0n),
  int32: integerCodec((value) => Number(BigInt.asIntN(32, value))),
  uint32: integerCodec((value) => Number(BigInt.asUintN(32, value))),
  int64: integerCodec((value) => value),
  uint64: integerCodec((value) => BigInt.asUintN(64, value)),
  double: {
    wireType: FIXED_64,
    zero: 0,
    read: (from) => from.double(),
    write: (to, value: number) => to.double(value),
  },
  string: { wireType: DELIMITED, zero: "", read: (from) => from.text(), write: (to, value: string) => to.text(value) },
  bytes: {
    wireType: DELIMITED,
    zero: Buffer.alloc(0),
    read: (from) => from.bytes(),
    write: (to, value: Uint8Array) => to.bytes(value),
  },
};

function integerCodec(convert: (value: bigint) => unknown): ValueCodec {
  return {
    wireType: VARINT,
    zero: convert(0n),
    read: (from) => convert(toBigInt(from.varint())),
    write: (to, value: bigint | number | boolean) => to.varint(fromBigInt(BigInt.asIntN(64, BigInt(value)))),
  };
}

function enumCodec(type: string, values: Record<string, number>): ValueCodec {
  // A newer peer may know more values. Such a one reads as its digits, and so equals none of ours.
  const nameOf = (value: bigint): string =>
    Object.keys(values).find((name) => values[name] === Number(value)) ?? `${value}`;
  return {
    ...integerCodec(nameOf),
    write(to, name: string) {
      const number = own(values, name);
      if (number === undefined) throw new RangeError(`${type} has no value ${name}`);
      to.varint(number);
    },
  };
}

function messageCodec(schema: Schema, fields: readonly Field[]): ValueCodec {
  return {
    wireType: DELIMITED,
    zero: undefined,
    read: (from) => decodeFields(schema, fields, from),
    write: (to, message: Message) => encodeFields(schema, fields, message, to),
  };
}

const codecs = new WeakMap<Field, ValueCodec>();

function codecOf(schema: Schema, field: Field): ValueCodec {
  let codec = codecs.get(field);
  if (codec === undefined) {
    codec = makeCodec(schema, field);
    codecs.set(field, codec);
  }
  return codec;
}

/** On the wire, a map is a list of entries. */
function makeCodec(schema: Schema, [, , type, shape]: Field): ValueCodec {
  if (shape === "map") return messageCodec(schema, entryFields(type));
  const values = own(schema.enums, type);
  return own(SCALARS, type) ?? (values ? enumCodec(type, values) : messageCodec(schema, fieldsOf(schema, type)));
}

function fieldsOf(schema: Schema, name: string): readonly Field[] {
  const fields = own(schema.messages, name);
  if (fields === undefined) throw new RangeError(`the schema has no message ${name}`);
  return fields;
}

function entryFields(type: string): Field[] {
  return [
    [1, "key", "string"],
    [2, "value", type],
  ];
}

function decodeFields(schema: Schema, fields: readonly Field[], reader: Reader): Message {
  const message: Message = {};
  for (const field of fields) {
    const [, name, , shape] = field;
    const zero = shape === "list" ? [] : shape === "map" ? {} : codecOf(schema, field).zero;
    if (shape !== "optional" && zero !== undefined) message[name] = zero;
  }
  while (!reader.done) {
    const tag = reader.tag();
    const field = fields.find(([number]) => number === tag >>> 3);
    if (field === undefined) reader.skip(tag & 7);
    else decodeField(schema, field, tag & 7, reader, message);
  }
  return message;
}

function decodeField(schema: Schema, field: Field, wireType: number, reader: Reader, message: Message): void {
  const [, name, type, shape] = field;
  const codec = codecOf(schema, field);
  const isPacked = shape === "list" && wireType === DELIMITED && codec.wireType !== DELIMITED;
  if (!isPacked && wireType !== codec.wireType) throw malformed(`the field ${name} has wire type ${wireType}`);
  const outerEnd = wireType === DELIMITED ? reader.enter() : undefined;
  if (isPacked) while (!reader.done) (message[name] as unknown[]).push(codec.read(reader));
  else if (shape === "list") (message[name] as unknown[]).push(codec.read(reader));
  else if (shape === "map") {
    const { key, value } = codec.read(reader) as { key: string; value: unknown };
    setOwn(message[name] as Message, key, value ?? decodeMessage(schema, type, Buffer.alloc(0)));
  } else message[name] = codec.read(reader);
  if (outerEnd !== undefined) reader.leave(outerEnd);
}

// The writer works from the last byte to the first.
function encodeFields(schema: Schema, fields: readonly Field[], message: Message, writer: Writer): void {
  for (const field of fields.toReversed()) {
    const [number, name, , shape] = field;
    if (message[name] === undefined) continue;
    const codec = codecOf(schema, field);
    for (const value of valuesToWrite(message[name], shape, codec.zero).toReversed()) {
      const lengthBefore = writer.length;
      codec.write(writer, value);
      if (codec.wireType === DELIMITED) writer.delimit(number, lengthBefore);
      else writer.tag(number, codec.wireType);
    }
  }
}

function valuesToWrite(given: unknown, shape: Field[3], zero: unknown): unknown[] {
  if (shape === "list") return given as unknown[];
  // Go tells empty bytes from none, and etcd takes a range's end that is empty for no bound at all.
  const isZero = given === zero || (given instanceof Uint8Array && given.length === 0);
  if (shape !== "map") return shape === "optional" || !isZero ? [given] : [];
  return Object.entries(given as Message).flatMap(([key, value]) => (value === undefined ? [] : [{ key, value }]));
}
