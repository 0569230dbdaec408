import { type FieldError, forbidden, invalid, required } from "../../../api/field-error.ts";
import type { LabelSelectorAttributes, SubjectAccessReview } from "../../../api/generated/authorization-v1.ts";
import type { LabelSelectorRequirement } from "../../../api/generated/meta-v1.ts";
import { labelValueErrors, qualifiedNameErrors } from "../../../api/names.ts";
import { checkEach, checkName, checkRequired } from "../validation/basics.ts";
import { type Check, each, when } from "../validation/combinators.ts";

const RESOURCE = "spec.resourceAttributes";
const NON_RESOURCE = "spec.nonResourceAttributes";

export function checkQuestion({ metadata, spec }: SubjectAccessReview): FieldError[] {
  const { resourceAttributes: resource, nonResourceAttributes: path } = spec;
  const { namespace: _namespace, managedFields: _managedFields, ...rest } = metadata;
  return [
    ...when(resource && path, invalid(NON_RESOURCE, path, "cannot be asked together with resourceAttributes")),
    ...when(!resource && !path, invalid(RESOURCE, null, "set either resourceAttributes or nonResourceAttributes")),
    ...checkSelector(`${RESOURCE}.fieldSelector`, resource?.fieldSelector, checkFieldRequirement),
    ...checkSelector(`${RESOURCE}.labelSelector`, resource?.labelSelector, checkLabelRequirement),
    ...when(
      Object.values(rest).some(Boolean),
      invalid("metadata", rest, "must be empty, since a review is not stored"),
    ),
  ];
}

export function checkSubject({ spec }: SubjectAccessReview): FieldError[] {
  return when(!spec.user && !spec.groups?.length, invalid("spec.user", "", "name a user, or at least one group"));
}

export function checkLocalScope({ metadata, spec }: SubjectAccessReview): FieldError[] {
  const { resourceAttributes: resource, nonResourceAttributes: path } = spec;
  return [
    ...when(
      resource && resource.namespace !== metadata.namespace,
      invalid(`${RESOURCE}.namespace`, resource?.namespace ?? "", "must match metadata.namespace"),
    ),
    ...when(path, invalid(NON_RESOURCE, path, "a path is in no namespace: use a SubjectAccessReview")),
  ];
}

function checkSelector(
  path: string,
  selector: LabelSelectorAttributes | undefined,
  checkRequirement: Check<LabelSelectorRequirement>,
): FieldError[] {
  if (selector === undefined) return [];
  const { rawSelector: raw, requirements } = selector;
  return [
    ...when(raw && requirements, invalid(`${path}.rawSelector`, raw, "cannot be set together with requirements")),
    ...when(!raw && !requirements, required(`${path}.requirements`, "set either rawSelector or requirements")),
    ...each(checkRequirement)(`${path}.requirements`, requirements),
  ];
}

function checkFieldRequirement(path: string, requirement: LabelSelectorRequirement): FieldError[] {
  return [...checkRequired(`${path}.key`, requirement.key), ...checkValueCount(path, requirement)];
}

function checkLabelRequirement(path: string, requirement: LabelSelectorRequirement): FieldError[] {
  return [
    ...checkValueCount(path, requirement),
    ...checkName(`${path}.key`, requirement.key, qualifiedNameErrors),
    ...checkEach(`${path}.values`, requirement.values, (at, value) => checkName(at, value, labelValueErrors)),
  ];
}

// An unknown operator passes: it may come from a newer client.
function checkValueCount(path: string, { operator, values }: LabelSelectorRequirement): FieldError[] {
  if (operator === "In" || operator === "NotIn") return when(!values, required(`${path}.values`));
  const takesNone = operator === "Exists" || operator === "DoesNotExist";
  return when(takesNone && values, forbidden(`${path}.values`, `the operator ${operator} takes no values`));
}
