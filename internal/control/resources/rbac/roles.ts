import { type FieldError, invalid, required } from "../../../api/field-error.ts";
import type { LabelSelector } from "../../../api/generated/meta-v1.ts";
import { CLUSTER_ROLES, type ClusterRole, type PolicyRule, ROLES } from "../../../api/generated/rbac-v1.ts";
import { pathSegmentErrors } from "../../../api/names.ts";
import type { Resource } from "../../../api/object.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { checkEach } from "../validation/basics.ts";
import { present, when } from "../validation/combinators.ts";
import { checkLabelSelector } from "../validation/labels.ts";
import { refuseEscalatingRole } from "./escalation.ts";

export const roleStrategies = [roleStrategy(ROLES), roleStrategy(CLUSTER_ROLES)];

function roleStrategy(resource: Resource<ClusterRole>): Strategy<ClusterRole> {
  const validate = ({ rules, aggregationRule }: ClusterRole): FieldError[] => [
    ...checkEach("rules", rules, (path, rule) => checkRule(path, rule, resource.namespaced)),
    ...(aggregationRule ? checkSelectors(aggregationRule.clusterRoleSelectors) : []),
  ];
  return {
    resource,
    nameErrors: pathSegmentErrors,
    createsOnUpdate: true,
    prepareForCreate: (object, context) => refuseEscalatingRole({ resource, object }, context),
    prepareForUpdate: (object, old, context) => refuseEscalatingRole({ resource, object, old }, context),
    validate,
    validateUpdate: validate,
  };
}

function checkRule(path: string, rule: PolicyRule, namespaced: boolean): FieldError[] {
  const { verbs, apiGroups, resources, resourceNames, nonResourceURLs: urls } = rule;
  const errors = present(`${path}.verbs`, verbs);
  if (!urls?.length) {
    return [...errors, ...present(`${path}.apiGroups`, apiGroups), ...present(`${path}.resources`, resources)];
  }
  const refusal = (why: string): FieldError => invalid(`${path}.nonResourceURLs`, urls, why);
  return [
    ...errors,
    ...when(namespaced, refusal("a path is in no namespace: use a ClusterRole")),
    ...when(apiGroups ?? resources ?? resourceNames, refusal("one rule is for resources or for paths, not for both")),
  ];
}

function checkSelectors(selectors: LabelSelector[] | undefined): FieldError[] {
  const path = "aggregationRule.clusterRoleSelectors";
  if (!selectors?.length) return [required(path, "an aggregationRule needs at least one selector")];
  return checkEach(path, selectors, (at, selector) => {
    const errors = checkLabelSelector(at, selector);
    return [...errors, ...when(errors.length > 0, invalid(at, selector, "invalid label selector"))];
  });
}
