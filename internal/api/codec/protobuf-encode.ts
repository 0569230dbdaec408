import { compareBytes, isRecord, type JsonObject } from "../json.ts";
import { type Field, type Struct, structOf } from "../schema.ts";
import { JSON_SCHEMA_PROPS } from "./canonical.ts";
import { DELIMITED, type Writer } from "./wire.ts";

const NO_FIELDS: JsonObject = {};

/** Writes the bytes that Go would: fields by number, map keys in order, and every field that is no pointer. */
export function writeStruct(writer: Writer, struct: Struct, object: JsonObject): void {
  for (let number = struct.byNumber.length - 1; number > 0; number--) {
    const field = struct.byNumber[number];
    if (field === undefined) continue;
    const value = field.inline ? object : object[field.name];
    if (value === undefined || value === null) {
      if (field.shape === undefined && !field.pointer && field.scalar !== "bytes")
        writeOne(writer, field, number, undefined);
    } else if (field.shape === "list") {
      const items = value as unknown[];
      for (let index = items.length - 1; index >= 0; index--) writeOne(writer, field, number, items[index]);
    } else if (field.shape === "map") {
      writeMap(writer, field, number, value as JsonObject);
    } else {
      writeOne(writer, field, number, value);
    }
  }
}

function writeMap(writer: Writer, field: Field, number: number, map: JsonObject): void {
  for (const key of Object.keys(map).sort(compareBytes).reverse()) {
    if (map[key] === undefined) continue;
    const before = writer.length;
    writeOne(writer, field, 2, map[key]);
    writer.textField(1, key);
    writer.delimit(number, before);
  }
}

function writeOne(writer: Writer, field: Field, number: number, value: unknown): void {
  const before = writer.length;
  const { codec } = field;
  if (codec !== undefined) codec.write(writer, value ?? codec.zero);
  else if (field.scalar === undefined) writeStruct(writer, field.struct, (value ?? NO_FIELDS) as JsonObject);
  else writeSchemaUnion(writer, field, value);
  if (codec === undefined || codec.wireType === DELIMITED) writer.delimit(number, before);
  else writer.tag(number, codec.wireType);
}

function writeSchemaUnion(writer: Writer, { scalar }: Field, value: unknown): void {
  const writeSchema = (number: number, schema: JsonObject): void => {
    const before = writer.length;
    writeStruct(writer, structOf(JSON_SCHEMA_PROPS), schema);
    writer.delimit(number, before);
  };
  if (scalar === "JSONSchemaPropsOrBool") {
    if (isRecord(value)) writeSchema(2, value);
    writer.varintField(1, value ? 1 : 0);
  } else if (isRecord(value)) {
    writeSchema(1, value);
  } else {
    for (const item of ((value ?? []) as (string | JsonObject)[]).toReversed()) {
      if (typeof item === "string") writer.textField(2, item);
      else writeSchema(2, item);
    }
  }
}
