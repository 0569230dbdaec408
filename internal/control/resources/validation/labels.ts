import { type FieldError, forbidden, invalid, required, tooLong } from "../../../api/field-error.ts";
import type { LabelSelector, LabelSelectorRequirement } from "../../../api/generated/meta-v1.ts";
import type { Labels } from "../../../api/labels.ts";
import { labelValueErrors, qualifiedNameErrors } from "../../../api/names.ts";
import { checkEach, checkName } from "./basics.ts";

const MAX_ANNOTATION_BYTES = 256 * 1024;

export function checkLabels(path: string, labels: Labels | undefined | null): FieldError[] {
  return Object.entries(labels ?? {}).flatMap(([key, value]) => [
    ...checkName(path, key, qualifiedNameErrors),
    ...checkName(path, value, labelValueErrors),
  ]);
}

export function checkAnnotations(path: string, annotations: Labels | undefined): FieldError[] {
  const entries = Object.entries(annotations ?? {});
  const totalBytes = entries.reduce((sum, [key, value]) => sum + Buffer.byteLength(key) + Buffer.byteLength(value), 0);
  return [
    ...entries.flatMap(([key]) => checkName(path, key, (name) => qualifiedNameErrors(name.toLowerCase()))),
    ...(totalBytes > MAX_ANNOTATION_BYTES ? [tooLong(path, MAX_ANNOTATION_BYTES)] : []),
  ];
}

/** An unset selector passes. */
export function checkLabelSelector(path: string, selector: LabelSelector | undefined | null): FieldError[] {
  return [
    ...checkLabels(`${path}.matchLabels`, selector?.matchLabels),
    ...checkEach(`${path}.matchExpressions`, selector?.matchExpressions, checkRequirement),
  ];
}

function checkRequirement(path: string, { key, operator, values = [] }: LabelSelectorRequirement): FieldError[] {
  return [
    ...checkOperator(path, operator, values),
    ...checkName(`${path}.key`, key, qualifiedNameErrors),
    ...checkEach(`${path}.values`, values, (valuePath, value) => checkName(valuePath, value, labelValueErrors)),
  ];
}

function checkOperator(path: string, operator: string, values: string[]): FieldError[] {
  switch (operator) {
    case "In":
    case "NotIn":
      return values.length > 0 ? [] : [required(`${path}.values`, `the operator ${operator} needs at least one value`)];
    case "Exists":
    case "DoesNotExist":
      return values.length === 0 ? [] : [forbidden(`${path}.values`, `the operator ${operator} takes no values`)];
    default:
      return [invalid(`${path}.operator`, operator, "must be In, NotIn, Exists or DoesNotExist")];
  }
}
