import { type FieldError, invalid } from "../../../api/field-error.ts";
import type {
  MatchResources,
  NamedRuleWithOperations,
  RuleWithOperations,
} from "../../../api/generated/admissionregistration-v1.ts";
import { pathSegmentErrors } from "../../../api/names.ts";
import { checkEach, checkName, uniqueness } from "../validation/basics.ts";
import { type Check, each, fields, ifSet, oneOf, present, when } from "../validation/combinators.ts";
import { checkLabelSelector } from "../validation/labels.ts";

/** Which requests a webhook, a policy or a binding applies to. */

export function setMatchingDefaults(matching: MatchResources, rules: RuleWithOperations[] = []): void {
  matching.matchPolicy ??= "Equivalent";
  matching.namespaceSelector ??= {};
  matching.objectSelector ??= {};
  for (const rule of [...rules, ...(matching.resourceRules ?? []), ...(matching.excludeResourceRules ?? [])]) {
    rule.scope ??= "*";
  }
}

export const checkFailurePolicy = oneOf("Fail", "Ignore");
export const checkMatchPolicy = oneOf("Equivalent", "Exact");

function wildcardList(checkItem: Check<string> = () => []): Check<string[] | undefined> {
  return (path, items = []) => [
    ...present(path, items),
    ...when(items.length > 1 && items.includes("*"), invalid(path, items, "'*' must stand alone")),
    ...checkEach(path, items, checkItem),
  ];
}

export const checkRule = fields<RuleWithOperations>({
  operations: wildcardList(oneOf("*", "CONNECT", "CREATE", "DELETE", "UPDATE")),
  apiGroups: wildcardList(),
  apiVersions: wildcardList(present),
  resources: checkResources,
  scope: oneOf("*", "Cluster", "Namespaced"),
});

function checkResources(path: string, resources: string[] = []): FieldError[] {
  const earlier = new Set<string>();
  const errors = checkEach(path, resources, (at, text) => {
    const slash = text.indexOf("/");
    const wildcards = slash < 0 ? [] : [`${text.slice(0, slash)}/*`, `*${text.slice(slash)}`];
    const covering = wildcards.filter((it) => earlier.has(it));
    earlier.add(text);
    return [...present(at, text), ...covering.map((it) => invalid(at, text, `'${it}' already covers it`))];
  });
  // Upstream looks at the last plain resource alone, so it takes ["pods", "*"] and refuses ["*", "pods"].
  const lastPlain = resources.findLast((it) => it !== "" && !it.includes("/"));
  return [
    ...present(path, resources),
    ...errors,
    ...when(resources.length > 1 && earlier.has("*/*"), invalid(path, resources, "'*/*' must stand alone")),
    ...when(earlier.has("*") && lastPlain !== "*", invalid(path, resources, "'*' may stand only beside subresources")),
  ];
}

function checkNamedRule(path: string, rule: NamedRuleWithOperations): FieldError[] {
  const unique = uniqueness();
  return [
    ...checkEach(`${path}.resourceNames`, rule.resourceNames, (at, name) => [
      ...checkName(at, name, pathSegmentErrors),
      ...unique(at, name),
    ]),
    ...checkRule(path, rule),
  ];
}

export const checkMatchResources = ifSet<MatchResources>(
  fields<MatchResources>({
    matchPolicy: checkMatchPolicy,
    namespaceSelector: checkLabelSelector,
    objectSelector: checkLabelSelector,
    resourceRules: each(checkNamedRule),
    excludeResourceRules: each(checkNamedRule),
  }),
);
