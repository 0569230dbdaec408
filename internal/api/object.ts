import type { ListMeta, ObjectMeta } from "./generated/meta-v1.ts";
import { compareBytes } from "./json.ts";

/**
 * Objects are held in the shape that upstream prints as JSON. The generated types describe one that was read
 * from the API: `spec`, `status` and the like are always there. Bytes are base64, and times and quantities text.
 */
export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: StoredMeta;
}

export interface StoredMeta extends ObjectMeta {
  name: string;
  uid: string;
  resourceVersion: string;
  creationTimestamp: string;
}

export interface NamespacedMeta extends StoredMeta {
  namespace: string;
}

export interface KubeList<T> {
  apiVersion?: string;
  kind?: string;
  metadata: ListMeta;
  items: T[];
}

/** An object to write: the API server fills in what is left out. */
export type Draft<T> = T extends readonly (infer Element)[]
  ? readonly Draft<Element>[]
  : T extends object
    ? { [Field in keyof T]?: Draft<T[Field]> }
    : T;

/** Names a collection of the API, and ties it to the type of its objects. */
export interface Resource<T = KubeObject> {
  readonly group: string;
  readonly version: string;
  readonly plural: string;
  readonly kind: string;
  readonly namespaced: boolean;
  /** Never set: it only carries the type. */
  readonly objectType?: T;
}

/** Names one object. Any object's `metadata` is one. */
export interface Key {
  readonly namespace?: string;
  readonly name: string;
}

/** `namespace/name`, or the name alone outside namespaces. */
export function keyText({ namespace, name }: Key): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** Sorts as the object's age does. Where two objects want one thing, the first by this has it. */
export function seniorityOf({ metadata }: KubeObject): string {
  return `${metadata.creationTimestamp} ${keyText(metadata)}`;
}

export function oldestFirst(a: KubeObject, b: KubeObject): number {
  return compareBytes(seniorityOf(a), seniorityOf(b));
}

export function parseKey(text: string): Key {
  const slash = text.indexOf("/");
  return slash < 0 ? { name: text } : { namespace: text.slice(0, slash), name: text.slice(slash + 1) };
}

export function apiVersionOf({ group, version }: Pick<Resource, "group" | "version">): string {
  return group === "" ? version : `${group}/${version}`;
}

export function parseApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf("/");
  return { group: apiVersion.slice(0, Math.max(0, slash)), version: apiVersion.slice(slash + 1) };
}

/** Such as `pods` or `deployments.apps`: the same for every version. */
export function groupResourceOf({ group, plural }: Pick<Resource, "group" | "plural">): string {
  return group === "" ? plural : `${plural}.${group}`;
}
