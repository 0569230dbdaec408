import { isRecord } from "../../../../api/json.ts";
import {
  childPath,
  isResource,
  itemsOf,
  memberOf,
  RESOURCE_FIELDS,
  type Schema,
} from "../../../../api/openapi-schema.ts";

/** Drops, in place, each field that the schema does not know, and returns their paths. */
export function prune(schema: Schema, value: unknown): string[] {
  const dropped: string[] = [];
  const visit = (path: string, at: Schema | undefined, part: unknown, isInKeptList: boolean): void => {
    const keepsUnknown = isInKeptList || at?.["x-kubernetes-preserve-unknown-fields"] === true;
    if (Array.isArray(part)) {
      for (const [index, item] of part.entries()) visit(`${path}[${index}]`, itemsOf(at), item, keepsUnknown);
    }
    if (!isRecord(part)) return;
    for (const key of Object.keys(part)) {
      if (isResource(at) && RESOURCE_FIELDS.has(key)) continue;
      const member = memberOf(at, key);
      if (member !== undefined || at?.additionalProperties !== undefined) {
        visit(childPath(path, key), member, part[key], false);
      } else if (!keepsUnknown) {
        delete part[key];
        dropped.push(childPath(path, key));
      }
    }
  };
  visit("", schema, value, false);
  return dropped;
}
