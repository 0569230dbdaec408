import type { KubeObject } from "../../../api/object.ts";
import { badRequestError } from "../../../api/status.ts";

/** Annotations that stand for an integer field of an earlier API version. */

/** Throws a 400 for text that is no integer. */
export function integerAnnotation({ metadata }: KubeObject, key: string): bigint | undefined {
  const text = metadata.annotations?.[key];
  if (text === undefined) return undefined;
  const value = /^[-+]?\d{1,32}$/.test(text) ? BigInt(text) : undefined;
  if (value !== undefined && BigInt.asIntN(64, value) === value) return value;
  throw badRequestError(`the annotation ${key} must be a whole number`);
}

export function setIntegerAnnotation({ metadata }: KubeObject, key: string, value: bigint | undefined): void {
  const { [key]: _replaced, ...annotations } = metadata.annotations ?? {};
  if (value !== undefined) annotations[key] = String(value);
  metadata.annotations = Object.keys(annotations).length > 0 ? annotations : undefined;
}
