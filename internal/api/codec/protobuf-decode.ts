import { type JsonObject, setOwn } from "../json.ts";
import { type Field, type Struct, structOf } from "../schema.ts";
import { JSON_SCHEMA_PROPS, place, zeroOf } from "./canonical.ts";
import { DELIMITED, malformed, type Reader, VARINT } from "./wire.ts";

/** Reads a message into `object`, in canonical form. Unknown fields are skipped. */
export function readStruct(reader: Reader, struct: Struct, object: JsonObject = {}): JsonObject {
  const values = new Array<unknown>(struct.fields.length);
  while (!reader.done) {
    const tag = reader.tag();
    const field = struct.byNumber[tag >>> 3];
    if (field === undefined) reader.skip(tag & 7);
    else values[field.index] = readField(reader, field, tag & 7, values[field.index]);
  }
  for (const field of struct.fields) {
    const value = values[field.index];
    if (field.inline) Object.assign(object, value ?? zeroOf(field));
    else place(object, field, value);
  }
  return object;
}

function readField(reader: Reader, field: Field, wireType: number, soFar: unknown): unknown {
  if (field.shape === undefined) return readOne(reader, field, wireType);
  if (field.shape === "map") return readMapEntry(reader, field, wireType, (soFar ?? {}) as JsonObject);
  const items = (soFar ?? []) as unknown[];
  if (wireType === DELIMITED && field.codec?.wireType === VARINT) {
    const outerEnd = reader.enter();
    while (!reader.done) items.push(readOne(reader, field, VARINT));
    reader.leave(outerEnd);
  } else {
    items.push(readOne(reader, field, wireType));
  }
  return items;
}

function readMapEntry(reader: Reader, field: Field, wireType: number, map: JsonObject): JsonObject {
  if (wireType !== DELIMITED) throw wrongWireType(field);
  const outerEnd = reader.enter();
  let key = "";
  let value: unknown;
  reader.eachField((number) => {
    if (number === 1) key = reader.text();
    else if (number === 2) value = readContent(reader, field);
  });
  reader.leave(outerEnd);
  setOwn(map, key, value ?? zeroOf(field));
  return map;
}

function readOne(reader: Reader, field: Field, wireType: number): unknown {
  if (wireType !== (field.codec?.wireType ?? DELIMITED)) throw wrongWireType(field);
  if (wireType !== DELIMITED) return readContent(reader, field);
  const outerEnd = reader.enter();
  const value = readContent(reader, field);
  reader.leave(outerEnd);
  return value;
}

function readContent(reader: Reader, field: Field): unknown {
  if (field.scalar === undefined) return readStruct(reader, field.struct);
  const { codec } = field;
  return codec === undefined ? readSchemaUnion(reader, field) : codec.read(reader);
}

function readSchemaUnion(reader: Reader, { scalar }: Field): unknown {
  const orBool = scalar === "JSONSchemaPropsOrBool";
  const readSchema = (): JsonObject => readStruct(reader, structOf(JSON_SCHEMA_PROPS));
  const items: unknown[] = [];
  let schema: JsonObject | undefined;
  let allows = false;
  reader.eachField(
    (number) => {
      if (number === (orBool ? 2 : 1)) schema = readSchema();
      else if (number === 2) items.push(scalar === "JSONSchemaPropsOrArray" ? readSchema() : reader.text());
    },
    (number, value) => {
      if (number === 1) allows = value !== 0;
    },
  );
  return items.length > 0 ? items : (schema ?? (orBool ? allows : null));
}

function wrongWireType(field: Field): Error {
  return malformed(`the field ${field.name} has the wrong wire type`);
}
