import type { FieldError } from "../../../api/field-error.ts";
import { type FieldRequirement, parseFieldSelector } from "../../../api/field-selector.ts";
import {
  type FieldSelectorAttributes,
  type LabelSelectorAttributes,
  LOCAL_SUBJECT_ACCESS_REVIEWS,
  SELF_SUBJECT_ACCESS_REVIEWS,
  SUBJECT_ACCESS_REVIEWS,
  type SubjectAccessReview,
  type SubjectAccessReviewSpec,
} from "../../../api/generated/authorization-v1.ts";
import { parseSelector, type Requirement } from "../../../api/labels.ts";
import type { Resource } from "../../../api/object.ts";
import { invalidError, StatusError } from "../../../api/status.ts";
import type { User } from "../../../api/user.ts";
import type { Access } from "../../apiserver/authz/authorizer.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { checkLocalScope, checkQuestion, checkSubject } from "./access-review-checks.ts";
import { answered } from "./answered.ts";

export const accessReviewStrategies = [
  accessReview(SUBJECT_ACCESS_REVIEWS, [checkQuestion, checkSubject], subjectOf),
  accessReview(LOCAL_SUBJECT_ACCESS_REVIEWS, [checkQuestion, checkSubject, checkLocalScope], subjectOf),
  accessReview(SELF_SUBJECT_ACCESS_REVIEWS, [checkQuestion], (_, caller) => caller),
];

function accessReview(
  resource: Resource<SubjectAccessReview>,
  checks: ((review: SubjectAccessReview) => FieldError[])[],
  whom: (spec: SubjectAccessReviewSpec, caller: User) => User,
): Strategy<SubjectAccessReview> {
  return {
    resource,
    async answer(review, { cluster, user }) {
      const errors = checks.flatMap((check) => check(review));
      // Upstream names no kind in this refusal.
      if (errors.length > 0) throw invalidError({ group: resource.group, kind: "" }, "", errors);
      const { access, evaluationError: unread } = accessOf(review.spec);
      const { verdict, reason, error } = await cluster.authorize(whom(review.spec, user), access);
      const evaluationError = [error, unread].filter(Boolean).join("; ");
      const status = { allowed: verdict === "allow", denied: verdict === "deny", reason, evaluationError };
      return answered(resource, { ...review, status });
    },
  };
}

function subjectOf({ user = "", uid, groups = [], extra }: SubjectAccessReviewSpec): User {
  return { username: user, uid, groups, extra };
}

function accessOf(spec: SubjectAccessReviewSpec): { access: Access; evaluationError?: string } {
  if (spec.resourceAttributes === undefined) return { access: { verb: "", path: "", ...spec.nonResourceAttributes } };
  const { verb = "", group = "", version = "*", resource: plural = "", ...rest } = spec.resourceAttributes;
  const { subresource = "", namespace = "", name = "" } = rest;
  const { fieldSelector, isWhole } = readFieldSelector(rest.fieldSelector ?? {});
  const labelSelector = readLabelSelector(rest.labelSelector ?? {});
  const unread = [!isWhole && "fieldSelector", !labelSelector && "labelSelector"];
  const evaluationError = unread
    .flatMap((name) => (name ? `spec.resourceAttributes.${name} ignored due to parse error` : []))
    .join("; ");
  const access = { verb, group, version, plural, subresource, namespace, name, fieldSelector, labelSelector };
  return { access, evaluationError };
}

// A selector only narrows a request, so leaving out what cannot be read never grants more.
function readFieldSelector({ rawSelector = "", requirements = [] }: FieldSelectorAttributes): {
  fieldSelector: FieldRequirement[];
  isWhole: boolean;
} {
  const readable = requirements.flatMap(({ key: field, operator, values: [value, ...more] = [] }) =>
    value !== undefined && more.length === 0 && ["In", "NotIn"].includes(operator)
      ? [{ field, equals: operator === "In", value }]
      : [],
  );
  const raw = parsed(() => parseFieldSelector(rawSelector));
  return {
    fieldSelector: [...readable, ...(raw ?? [])],
    isWhole: raw !== undefined && readable.length === requirements.length,
  };
}

function readLabelSelector({
  rawSelector = "",
  requirements = [],
}: LabelSelectorAttributes): Requirement[] | undefined {
  const isKnown = requirements.every(({ operator }) => ["In", "NotIn", "Exists", "DoesNotExist"].includes(operator));
  return isKnown ? parsed(() => [...requirements, ...parseSelector(rawSelector)]) : undefined;
}

function parsed<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof StatusError) return undefined;
    throw error;
  }
}
