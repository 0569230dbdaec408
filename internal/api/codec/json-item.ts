import type { KubeObject } from "../object.ts";

const MANAGERS_MARK = '"managedFields":0';
const FIELDS_MARK = '"fieldsV1":0';
const fieldSetTexts = new WeakMap<object, string>();

/**
 * What `JSON.stringify` gives for an object of a built-in kind, as an item of a list: without its kind. Its sets of
 * managed fields are nearly half of that, and shared with its siblings, so each is written once.
 */
export function jsonOfItem({ kind: _kind, apiVersion: _apiVersion, ...item }: KubeObject): string {
  const { managedFields } = item.metadata;
  if (managedFields === undefined) return JSON.stringify(item);
  const entries = managedFields.map((entry) => {
    const { fieldsV1 } = entry;
    if (typeof fieldsV1 !== "object" || fieldsV1 === null || !Object.isFrozen(fieldsV1)) return JSON.stringify(entry);
    let text = fieldSetTexts.get(fieldsV1);
    if (text === undefined) {
      text = JSON.stringify(fieldsV1);
      fieldSetTexts.set(fieldsV1, text);
    }
    return withValue(JSON.stringify({ ...entry, fieldsV1: 0 }), FIELDS_MARK, text);
  });
  // The metadata comes first, and has no other number under that name.
  const marked = JSON.stringify({ ...item, metadata: { ...item.metadata, managedFields: 0 } });
  return withValue(marked, MANAGERS_MARK, `[${entries.join()}]`);
}

function withValue(json: string, mark: string, value: string): string {
  const end = json.indexOf(mark) + mark.length;
  return json.slice(0, end - 1) + value + json.slice(end);
}
