import { isRecord, own, setOwn } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";

/** The canonical form has no empty lists. Field ownership alone tells one from null, and so looks at what was sent. */

const documents = new WeakMap<KubeObject, unknown>();

export function rememberSent(object: KubeObject, document: unknown): void {
  documents.set(object, document);
}

/** The object with `[]` in place of each null that the client sent as `[]`, when it sent what became `decoded`. */
export function withEmptyLists(object: unknown, decoded: KubeObject): unknown {
  return restore(object, documents.get(decoded));
}

export function sentNoManagers(decoded: KubeObject): boolean {
  const document = documents.get(decoded);
  return isRecord(document) && isRecord(document.metadata) && isEmptyList(document.metadata.managedFields);
}

function restore(value: unknown, sent: unknown): unknown {
  if (value === null) return isEmptyList(sent) ? [] : null;
  if (Array.isArray(value) && Array.isArray(sent)) {
    const items = value.map((item, index) => restore(item, sent[index]));
    return items.some((item, index) => item !== value[index]) ? items : value;
  }
  if (!isRecord(value) || !isRecord(sent)) return value;
  let result = value;
  for (const key in value) {
    const child = typeof value[key] === "object" ? restore(value[key], own(sent, key)) : value[key];
    if (child === value[key]) continue;
    if (result === value) result = { ...value };
    setOwn(result, key, child);
  }
  return result;
}

function isEmptyList(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}
