import { duplicate, type FieldError, invalid } from "../../../../api/field-error.ts";
import { goJson } from "../../../../api/go-json.ts";
import { isRecord, own } from "../../../../api/json.ts";
import { itemsOf, memberOf, memberPath, type Schema } from "../../../../api/openapi-schema.ts";

/** What tells an item of a set, or of a list of type map, from the others. Undefined in any other list. */
export function identityOf(list: Schema, item: unknown): string | undefined {
  const listType = list["x-kubernetes-list-type"];
  if (listType === "set") return goJson(item);
  if (listType !== "map" || !isRecord(item)) return undefined;
  return goJson(keysOf(list, item));
}

/** Finds repeated items, in the lists whose type forbids them. */
export function* checkListTypes(path: string, schema: Schema | undefined, value: unknown): Generator<FieldError> {
  if (schema === undefined) return;
  if (isRecord(value)) {
    for (const [key, member] of Object.entries(value)) {
      if (typeof member === "object")
        yield* checkListTypes(memberPath(path, schema, key), memberOf(schema, key), member);
    }
  }
  if (!Array.isArray(value)) return;
  const counts = new Map<string | undefined, number>();
  for (const [index, item] of value.entries()) {
    const identity = identityOf(schema, item);
    const count = (counts.get(identity) ?? 0) + 1;
    counts.set(identity, count);
    if (identity !== undefined && count === 2) yield duplicate(`${path}[${index}]`, JSON.parse(identity));
    if (schema["x-kubernetes-list-type"] === "map" && item !== null && !isRecord(item)) {
      yield invalid(`${path}[${index}]`, item, "must be an object in a list of type map");
    }
    yield* checkListTypes(`${path}[${index}]`, itemsOf(schema), item);
  }
}

function keysOf(list: Schema, item: Record<string, unknown>): object {
  const present = (list["x-kubernetes-list-map-keys"] ?? []).filter((key) => Object.hasOwn(item, key));
  return Object.fromEntries(present.map((key) => [key, own(item, key)]));
}
