import { own, setOwn } from "../api/json.ts";
import type { Field, Schema } from "./schema.ts";
import { DELIMITED, delimited, FIXED32, FIXED64, VARINT, varint, WireReader } from "./wire.ts";

type Message = Record<string, unknown>;

/** Decodes as proto3 does: an absent field reads as its zero, and only messages and optional fields stay absent. */
export function decodeMessage<T = Message>(schema: Schema, name: string, bytes: Buffer): T {
  return decodeFields(schema, fieldsOf(schema, name), bytes) as T;
}

export function encodeMessage(schema: Schema, name: string, message: object): Buffer {
  return encodeFields(schema, fieldsOf(schema, name), message as Message);
}

interface ValueCodec {
  wireType: number;
  zero: unknown;
  read(reader: WireReader): unknown;
  write(value: unknown): Buffer;
}

const SCALARS: Record<string, ValueCodec> = {
  bool: { wireType: VARINT, zero: false, read: (from) => from.int32() !== 0, write: (value) => varint(value ? 1 : 0) },
  int32: { wireType: VARINT, zero: 0, read: (from) => from.int32(), write: varint },
  uint32: { wireType: VARINT, zero: 0, read: (from) => from.int32() >>> 0, write: varint },
  int64: { wireType: VARINT, zero: 0n, read: (from) => BigInt.asIntN(64, from.uint64()), write: varint },
  uint64: { wireType: VARINT, zero: 0n, read: (from) => from.uint64(), write: varint },
  float: {
    wireType: FIXED32,
    zero: 0,
    read: (from) => from.take(4).readFloatLE(),
    write: (value: number) => Buffer.from(Float32Array.of(value).buffer),
  },
  double: {
    wireType: FIXED64,
    zero: 0,
    read: (from) => from.take(8).readDoubleLE(),
    write: (value: number) => Buffer.from(Float64Array.of(value).buffer),
  },
  string: {
    wireType: DELIMITED,
    zero: "",
    read: (from) => from.delimited().toString(),
    write: (value: string) => delimited(Buffer.from(value)),
  },
  bytes: { wireType: DELIMITED, zero: Buffer.alloc(0), read: (from) => from.delimited(), write: delimited },
};

function codecOf(schema: Schema, type: string): ValueCodec {
  const scalar = own(SCALARS, type);
  if (scalar !== undefined) return scalar;
  const values = own(schema.enums, type);
  if (values !== undefined) return enumCodec(type, values);
  return {
    wireType: DELIMITED,
    zero: undefined,
    read: (from) => decodeMessage(schema, type, from.delimited()),
    write: (value: object) => delimited(encodeMessage(schema, type, value)),
  };
}

function enumCodec(type: string, values: Record<string, number>): ValueCodec {
  // A newer peer may know more values. Such a one reads as its digits, and so equals none of ours.
  const nameOf = (number: number): string => Object.keys(values).find((name) => values[name] === number) ?? `${number}`;
  return {
    wireType: VARINT,
    zero: nameOf(0),
    read: (from) => nameOf(from.int32()),
    write(name: string) {
      const number = own(values, name);
      if (number === undefined) throw new RangeError(`${type} has no value ${name}`);
      return varint(number);
    },
  };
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

function decodeFields(schema: Schema, fields: readonly Field[], bytes: Buffer): Message {
  const message: Message = {};
  for (const [, name, type, shape] of fields) {
    const zero = shape === "list" ? [] : shape === "map" ? {} : codecOf(schema, type).zero;
    if (shape !== "optional" && zero !== undefined) message[name] = zero;
  }
  for (const reader = new WireReader(bytes); !reader.isAtEnd; ) {
    const tag = reader.int32();
    const field = fields.find(([number]) => number === tag >>> 3);
    if (field === undefined) reader.skip(tag & 7);
    else decodeField(schema, field, tag & 7, reader, message);
  }
  return message;
}

function decodeField(schema: Schema, field: Field, wireType: number, reader: WireReader, message: Message): void {
  const [, name, type, shape] = field;
  const codec = codecOf(schema, type);
  if (shape === "map" && wireType === DELIMITED) {
    const { key, value } = decodeFields(schema, entryFields(type), reader.delimited());
    setOwn(message[name] as Message, key as string, value ?? decodeMessage(schema, type, Buffer.alloc(0)));
  } else if (shape !== "map" && wireType === codec.wireType) {
    if (shape === "list") (message[name] as unknown[]).push(codec.read(reader));
    else message[name] = codec.read(reader);
  } else if (shape === "list" && wireType === DELIMITED) {
    const packed = new WireReader(reader.delimited());
    while (!packed.isAtEnd) (message[name] as unknown[]).push(codec.read(packed));
  } else throw new RangeError(`the field ${name} cannot have wire type ${wireType}`);
}

function encodeFields(schema: Schema, fields: readonly Field[], message: Message): Buffer {
  const parts: Buffer[] = [];
  for (const [number, name, type, shape] of fields) {
    const value = message[name];
    if (value === undefined) continue;
    const codec = codecOf(schema, type);
    const tag = varint(number * 8 + (shape === "map" ? DELIMITED : codec.wireType));
    if (shape === "map") {
      for (const [key, item] of Object.entries(value as Message))
        if (item !== undefined)
          parts.push(tag, delimited(encodeFields(schema, entryFields(type), { key, value: item })));
    } else if (shape === "list") {
      for (const item of value as unknown[]) parts.push(tag, codec.write(item));
    } else if (shape === "optional" || value !== codec.zero) parts.push(tag, codec.write(value));
  }
  return Buffer.concat(parts);
}
