import { isRecord } from "../../../api/json.ts";

/** As much of a schema as field ownership needs: which values have parts that managers can own separately. */
export type FieldType = ScalarType | ListType | ObjectType | FreeType;

export interface ScalarType {
  kind: "scalar";
  accepts: "string" | "number" | "boolean" | "any";
}

export interface ListType {
  kind: "list";
  /** The items of a set are told apart by their values, and those of a map by their `keys`. */
  relation: "atomic" | "set" | "map";
  /** In the order of their names. `fallback` stands in where an item leaves the key out. */
  keys: readonly { name: string; fallback?: unknown }[];
  item: FieldType;
}

/** A struct, a map, or both at once. */
export interface ObjectType {
  kind: "object";
  atomic: boolean;
  /** A function, since types can be recursive and most are never needed. */
  declared(name: string): FieldType | undefined;
  /** The type of every key that is not declared, if there may be any. */
  others?: FieldType;
}

/** Any JSON. Unless it is atomic, the keys of its objects are owned one by one, and its lists as a whole. */
export interface FreeType {
  kind: "free";
  atomic: boolean;
}

export const FREE: FreeType = { kind: "free", atomic: false };

const FREE_OBJECT: ObjectType = { kind: "object", atomic: false, declared: () => undefined, others: FREE };

/** How a value of this type falls into parts. Undefined if it is owned as a whole. */
export function partsOf(type: FieldType, value: unknown): ObjectType | ListType | undefined {
  if (type.kind === "object") return type.atomic ? undefined : type;
  if (type.kind === "list") return type.relation === "atomic" ? undefined : type;
  return type.kind === "free" && !type.atomic && isRecord(value) ? FREE_OBJECT : undefined;
}

export function typeOfKey(type: ObjectType, name: string): FieldType {
  return type.declared(name) ?? type.others ?? FREE;
}
