import { zeroOf } from "../../../api/codec/canonical.ts";
import type { Field, Struct } from "../../../api/schema.ts";
import type { Scalar } from "../../../api/schema-table.ts";
import { type FieldType, FREE, type ListType, type ObjectType, type ScalarType } from "./field-type.ts";

const STRING: ScalarType = { kind: "scalar", accepts: "string" };
const NUMBER: ScalarType = { kind: "scalar", accepts: "number" };
const ANY_SCALAR: ScalarType = { kind: "scalar", accepts: "any" };

const SCALAR_TYPES: Record<Scalar, FieldType> = {
  string: STRING,
  bytes: STRING,
  bool: { kind: "scalar", accepts: "boolean" },
  int32: NUMBER,
  int64: NUMBER,
  double: NUMBER,
  Duration: STRING,
  Time: ANY_SCALAR,
  MicroTime: ANY_SCALAR,
  Quantity: ANY_SCALAR,
  IntOrString: ANY_SCALAR,
  StringList: { kind: "list", relation: "atomic", keys: [], item: STRING },
  RawExtension: { kind: "free", atomic: true },
  FieldsV1: FREE,
  JSON: FREE,
  JSONSchemaPropsOrArray: FREE,
  JSONSchemaPropsOrBool: FREE,
  JSONSchemaPropsOrStringArray: FREE,
};

const types = new Map<Struct, ObjectType>();

/** The type of a built-in kind, or of a part of one. */
export function typeOfStruct(struct: Struct): ObjectType {
  let type = types.get(struct);
  if (type === undefined) {
    type = { kind: "object", atomic: struct.facts.mapType === "atomic", declared: lookUpIn(struct) };
    types.set(struct, type);
  }
  return type;
}

function lookUpIn(struct: Struct): ObjectType["declared"] {
  const known = new Map<string, FieldType>();
  if (struct.facts.typeMeta) known.set("apiVersion", STRING).set("kind", STRING);
  return (name) => {
    const type = known.get(name);
    if (type !== undefined) return type;
    const field = struct.properties.get(name);
    return field && known.set(name, typeOfField(field)).get(name);
  };
}

function typeOfField(field: Field): FieldType {
  const { listType = "atomic", mapType } = field.facts;
  const one = field.scalar === undefined ? typeOfStruct(field.struct) : SCALAR_TYPES[field.scalar];
  if (field.shape === "list") return { kind: "list", relation: listType, keys: keysOf(field), item: one };
  const atomic = mapType === "atomic";
  if (field.shape === "map") return { kind: "object", atomic, declared: () => undefined, others: one };
  return one.kind === "object" && mapType !== undefined ? { ...one, atomic } : one;
}

function keysOf(list: Field): ListType["keys"] {
  return (list.facts.listMapKeys ?? []).toSorted().map((name) => {
    const key = list.struct.properties.get(name);
    // OpenAPI gives a default of zero to all that JSON always shows, and to this one name besides.
    const isZeroByDefault = key?.whenEmpty === "zero" || list.struct.id === "core.v1.LocalObjectReference";
    return { name, fallback: key && (key.facts.default ?? (isZeroByDefault ? zeroOf(key) : undefined)) };
  });
}
