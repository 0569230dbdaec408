import { type FieldError, forbidden } from "../../../api/field-error.ts";
import type { ObjectMeta } from "../../../api/generated/meta-v1.ts";
import { checkAnnotations, checkLabels } from "./labels.ts";

/** For the metadata in a template that claims are made from. */
export function checkClaimTemplateMetadata(path: string, { labels, annotations, ...others }: ObjectMeta): FieldError[] {
  return [
    ...checkAnnotations(`${path}.annotations`, annotations),
    ...checkLabels(`${path}.labels`, labels),
    ...Object.entries(others)
      .filter(([, value]) => value !== undefined && value !== null)
      .map(([key]) => forbidden(`${path}.${key === "uid" ? "uID" : key}`, "set only labels and annotations")),
  ];
}
