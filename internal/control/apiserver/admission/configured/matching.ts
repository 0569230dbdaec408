import type { MatchResources, NamedRuleWithOperations } from "../../../../api/generated/admissionregistration-v1.ts";
import { NAMESPACES } from "../../../../api/generated/core-v1.ts";
import type { LabelSelector } from "../../../../api/generated/meta-v1.ts";
import { matchesSelector } from "../../../../api/labels.ts";
import { equivalentsOf } from "../../registry/equivalents.ts";
import type { Registry } from "../../registry/registry.ts";
import type { ServedKind } from "../../registry/served-kind.ts";
import { lookUp } from "../look-up.ts";
import type { AdmissionRequest } from "../plugin.ts";
import { isForNamespace, nameOf, namespaceOf } from "./attributes.ts";

type Rules = readonly NamedRuleWithOperations[];

/** The version in which the request matches, or undefined if it does not. Unset `resourceRules` match any. */
export async function matchRequest(
  request: AdmissionRequest,
  registry: Registry,
  matching: MatchResources,
): Promise<ServedKind | undefined> {
  const { resourceRules, excludeResourceRules = [], matchPolicy } = matching;
  const firstMatch = (rules: Rules): ServedKind | undefined => {
    const relevant = rules.filter((rule) => coversAction(rule, request));
    if (relevant.length === 0) return undefined;
    const { kind } = request.scope;
    if (relevant.some((rule) => coversResource(rule, kind, request.subresource))) return kind;
    return matchPolicy === "Exact" ? undefined : firstEquivalent(relevant, request, registry);
  };
  const matched = resourceRules === undefined ? request.scope.kind : firstMatch(resourceRules);
  if (matched === undefined || firstMatch(excludeResourceRules) !== undefined) return undefined;
  const isSelected =
    selectsObject(matching.objectSelector, request) && (await selectsNamespace(matching.namespaceSelector, request));
  return isSelected ? matched : undefined;
}

function firstEquivalent(rules: Rules, { scope, subresource }: AdmissionRequest, registry: Registry) {
  // Equivalents share their plural, and most rules name other resources.
  const candidates = rules.filter((rule) => coversPlural(rule, scope.kind, subresource));
  if (candidates.length === 0) return undefined;
  const equivalents = equivalentsOf(registry, scope.kind).filter(
    ({ facts }) => subresource === "" || facts.subresources.some(({ name }) => name === subresource),
  );
  return candidates.flatMap((rule) => equivalents.filter((kind) => coversResource(rule, kind, subresource)))[0];
}

function coversAction(rule: NamedRuleWithOperations, request: AdmissionRequest): boolean {
  const { scope = "*", operations, resourceNames } = rule;
  return (
    includes(operations, request.operation) &&
    (scope === "*" || scope === (request.resource.namespaced ? "Namespaced" : "Cluster")) &&
    (resourceNames === undefined || resourceNames.includes(nameOf(request)))
  );
}

function coversResource(rule: NamedRuleWithOperations, kind: ServedKind, subresource: string): boolean {
  const { group, version } = kind.resource;
  return (
    includes(rule.apiGroups, group) && includes(rule.apiVersions, version) && coversPlural(rule, kind, subresource)
  );
}

/** `*` leaves out subresources, and `pods/*` takes in pods themselves. */
function coversPlural({ resources = [] }: NamedRuleWithOperations, { resource }: ServedKind, subresource: string) {
  return resources.some((pattern) => {
    const [plural = "", ...rest] = pattern.split("/");
    return includes([plural], resource.plural) && includes([rest.join("/")], subresource);
  });
}

function includes(patterns: readonly string[] | undefined, value: string): boolean {
  return patterns?.some((pattern) => pattern === "*" || pattern === value) ?? false;
}

function selectsObject(selector: LabelSelector | undefined, { object, old }: AdmissionRequest): boolean {
  return selectsAll(selector) || [object, old].some((it) => it && matchesSelector(selector, it.metadata.labels));
}

async function selectsNamespace(selector: LabelSelector | undefined, request: AdmissionRequest): Promise<boolean> {
  const isNamespace = isForNamespace(request);
  if (selectsAll(selector) || !(isNamespace || request.resource.namespaced)) return true;
  const written = isNamespace && request.subresource === "" ? request.object : undefined;
  const { metadata } = written ?? (await lookUp(request.cluster, NAMESPACES, { name: namespaceOf(request) }));
  return matchesSelector(selector, metadata.labels);
}

function selectsAll({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): boolean {
  return matchExpressions.length === 0 && Object.keys(matchLabels).length === 0;
}
