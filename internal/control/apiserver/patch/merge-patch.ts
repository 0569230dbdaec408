import { isRecord, type JsonObject, own, setOwn } from "../../../api/json.ts";

/** RFC 7386. The result shares parts with both arguments. */
export function applyMergePatch(document: unknown, patch: unknown): unknown {
  if (!isRecord(document)) return withoutNulls(patch);
  if (!isRecord(patch)) return patch;
  const merged = { ...document };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else if (value !== undefined) setOwn(merged, key, applyMergePatch(own(document, key), value));
  }
  return merged;
}

/** Drops the keys that are null. As upstream does, and the RFC does not, it looks inside lists too. */
export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  const kept: JsonObject = {};
  for (const [key, item] of Object.entries(value)) {
    if (item !== null && item !== undefined) setOwn(kept, key, withoutNulls(item));
  }
  return kept;
}
