import type { CustomResourceDefinitionVersion } from "../../../api/generated/apiextensions-v1.ts";
import { deepEqual } from "../../../api/json.ts";

/**
 * Where all versions have the same of one of these parts, upstream holds it once, under this name in `spec`. That
 * shows in the store, and in the paths of errors.
 */
export const SHARED_NAMES = {
  schema: "validation",
  subresources: "subresources",
  additionalPrinterColumns: "additionalPrinterColumns",
  selectableFields: "selectableFields",
} as const;

export type Part = keyof typeof SHARED_NAMES;

export const PARTS = Object.keys(SHARED_NAMES) as Part[];

export function isShared(versions: readonly CustomResourceDefinitionVersion[], part: Part): boolean {
  return versions.every((version) => deepEqual(version[part], versions[0]?.[part]));
}
