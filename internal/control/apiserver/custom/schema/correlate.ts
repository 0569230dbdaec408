import { deepEqual, isRecord, own } from "../../../../api/json.ts";
import { itemsOf, memberOf, type Schema } from "../../../../api/openapi-schema.ts";
import { identityOf } from "./lists.ts";

/** Pairs the parts of an updated value with those of the stored one, for transition rules and for ratcheting. */

export function oldMember(old: unknown, key: string): unknown {
  return isRecord(old) ? own(old, key) : undefined;
}

/** Finds what each item was before. Only the items of a list of type map can be recognised. */
export function oldItemFinder(list: Schema, old: unknown): (item: unknown) => unknown {
  if (list["x-kubernetes-list-type"] !== "map" || !Array.isArray(old)) return () => undefined;
  const items = new Map(old.map((item) => [identityOf(list, item), item]));
  return (item) => items.get(identityOf(list, item));
}

/** Whether an update leaves this value as it was. An object with fields that the schema lacks never counts as such. */
export function isUnchanged(schema: Schema | undefined, value: unknown, old: unknown): boolean {
  if (schema === undefined || old === undefined) return false;
  if (isRecord(value) && isRecord(old)) {
    const keys = Object.keys(value);
    const isKept = (key: string): boolean => isUnchanged(memberOf(schema, key), value[key], own(old, key));
    return keys.length === Object.keys(old).length && keys.every(isKept);
  }
  if (schema["x-kubernetes-list-type"] !== "map" || !Array.isArray(value) || !Array.isArray(old)) {
    return deepEqual(value, old);
  }
  const oldItem = oldItemFinder(schema, old);
  return value.length === old.length && value.every((item) => isUnchanged(itemsOf(schema), item, oldItem(item)));
}
