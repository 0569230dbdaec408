import { type FieldError, forbidden, invalid, required } from "../../../../api/field-error.ts";
import { own } from "../../../../api/json.ts";
import { itemsOf, type Schema } from "../../../../api/openapi-schema.ts";
import { checkOneOf } from "../../../resources/validation/basics.ts";
import { lateRule } from "../../../resources/validation/late-rules.ts";
import { wrongType } from "./structural.ts";

const MAP_TYPE = "x-kubernetes-map-type";
const LIST_TYPE = "x-kubernetes-list-type";
const LIST_KEYS = "x-kubernetes-list-map-keys";

/** Checks the keywords that say how lists and maps merge. */
export function* checkTopology(path: string, schema: Schema): Generator<FieldError> {
  const { type, [MAP_TYPE]: mapType, [LIST_TYPE]: listType, [LIST_KEYS]: keys } = schema;
  if (mapType === undefined && listType === undefined && keys === undefined) return;
  const items = itemsOf(schema);
  yield* checkOneOf(`${path}.${MAP_TYPE}`, mapType, ["atomic", "granular"]);
  yield* checkOneOf(`${path}.${LIST_TYPE}`, listType, ["atomic", "set", "map"]);
  if (mapType !== undefined && type !== "object") yield wrongType(path, schema, `must be object, for ${MAP_TYPE}`);
  if (listType !== undefined && type !== "array") yield wrongType(path, schema, `must be array, for ${LIST_TYPE}`);
  else if (listType === "set" && items) yield* lateRule("atomic sets", checkAtomic(`${path}.items`, items));
  if (listType === "map") yield* checkKeyed(path, schema, keys ?? []);
  else if (keys !== undefined) {
    const [at, why] = [`${path}.${LIST_TYPE}`, `must be map, for ${LIST_KEYS}`];
    yield listType === undefined ? required(at, why) : invalid(at, listType, why);
  }
  if (items && (listType === "set" || listType === "map")) {
    yield* lateRule("identified items", [...checkIdentified(`${path}.items`, items, listType === "map" ? keys : [])]);
  }
}

function checkAtomic(path: string, items: Schema): FieldError[] {
  const why = "must be atomic for the items of a set";
  if (items.type === "object" && items[MAP_TYPE] !== "atomic") {
    return [invalid(`${path}.${MAP_TYPE}`, items[MAP_TYPE], why)];
  }
  const isMergedList = items.type === "array" && (items[LIST_TYPE] ?? "atomic") !== "atomic";
  return isMergedList ? [invalid(`${path}.${LIST_TYPE}`, items[LIST_TYPE], why)] : [];
}

function* checkKeyed(path: string, schema: Schema, keys: string[]): Generator<FieldError> {
  const items = itemsOf(schema);
  const why = "in a list of type map";
  if (keys.length === 0) yield required(`${path}.${LIST_KEYS}`, `name the fields that identify an item ${why}`);
  if (schema.items === undefined) yield required(`${path}.items`, `needs a schema ${why}`);
  else if (items === undefined) yield invalid(`${path}.items`, schema.items, `must be one schema ${why}`);
  else if (items.type !== "object") yield invalid(`${path}.items.type`, items.type ?? "", `must be object ${why}`);
  else {
    const types = keys.map((key) => own(items.properties, key));
    if (types.includes(undefined) || new Set(keys).size < keys.length) {
      yield invalid(`${path}.${LIST_KEYS}`, keys, "must name properties of the items, each once");
    }
    for (const [index, { type } = {}] of types.entries()) {
      if (type !== "array" && type !== "object") continue;
      yield invalid(`${path}.items.properties[${keys[index]}].type`, type, `a key must be a scalar ${why}`);
    }
  }
}

/** Every item must have an identity, so neither it nor its keys may be null or absent. */
function* checkIdentified(path: string, items: Schema, keys: string[] = []): Generator<FieldError> {
  if (items.nullable) yield forbidden(`${path}.nullable`, "the items of a set or a map cannot be null");
  const needed = new Set(items.required);
  for (const key of keys) {
    const property = own(items.properties, key);
    const at = `${path}.properties[${key}]`;
    if (property !== undefined && property.default === undefined && !needed.has(key)) {
      yield required(`${at}.default`, `one of ${LIST_KEYS} must be required, or have a default`);
    }
    if (property?.nullable) yield forbidden(`${at}.nullable`, `one of ${LIST_KEYS} cannot be null`);
  }
}
