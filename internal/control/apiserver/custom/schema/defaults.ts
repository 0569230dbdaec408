import { clone, isRecord, setOwn } from "../../../../api/json.ts";
import { itemsOf, memberOf, propertiesOf, type Schema } from "../../../../api/openapi-schema.ts";

/** Fills in the schema's defaults, in place. A null counts as absent where the schema is not nullable. */
export function applyDefaults(schema: Schema | undefined, value: unknown): void {
  if (schema === undefined) return;
  if (Array.isArray(value)) {
    const items = itemsOf(schema);
    for (const index of value.keys()) {
      if (isStrayNull(items, value[index])) value[index] = clone(items?.default ?? null);
      applyDefaults(items, value[index]);
    }
  }
  if (!isRecord(value)) return;
  for (const [name, property] of propertiesOf(schema)) {
    if (property.default !== undefined && !Object.hasOwn(value, name))
      setOwn<unknown>(value, name, clone(property.default));
  }
  for (const key of Object.keys(value)) {
    const member = memberOf(schema, key);
    if (isStrayNull(member, value[key])) {
      if (member?.default === undefined) delete value[key];
      else setOwn<unknown>(value, key, clone(member.default));
    }
    applyDefaults(member, value[key]);
  }
}

function isStrayNull(schema: Schema | undefined, value: unknown): boolean {
  return value === null && schema !== undefined && schema.nullable !== true;
}
