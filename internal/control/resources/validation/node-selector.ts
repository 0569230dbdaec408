import { type FieldError, forbidden, invalid, required } from "../../../api/field-error.ts";
import type { NodeSelector, NodeSelectorRequirement, NodeSelectorTerm } from "../../../api/generated/core-v1.ts";
import { dnsSubdomainErrors, labelValueErrors, qualifiedNameErrors } from "../../../api/names.ts";
import { checkEach, checkName } from "./basics.ts";
import { optionalName, when } from "./combinators.ts";
import { lateRule } from "./late-rules.ts";

/** An unset selector passes. That its values are label values is a late rule: see `checkAgainstOld`. */
export function checkNodeSelector(path: string, selector: NodeSelector | undefined | null): FieldError[] {
  if (!selector) return [];
  const termsPath = `${path}.nodeSelectorTerms`;
  if (!selector.nodeSelectorTerms?.length) return [required(termsPath, "give at least one term")];
  return checkEach(termsPath, selector.nodeSelectorTerms, (termPath, term) => [
    ...checkNodeSelectorTerm(termPath, term),
    ...checkEach(`${termPath}.matchExpressions`, term.matchExpressions, (at, { values }) =>
      lateRule("node selector values", checkEach(`${at}.values`, values, optionalName(labelValueErrors))),
    ),
  ]);
}

/** The term's shape alone: the values of its label expressions may be any text. */
export function checkNodeSelectorTerm(path: string, term: NodeSelectorTerm): FieldError[] {
  return [
    ...checkEach(`${path}.matchExpressions`, term.matchExpressions, (at, requirement) => [
      ...checkLabelOperator(at, requirement),
      ...checkName(`${at}.key`, requirement.key, qualifiedNameErrors),
    ]),
    ...checkEach(`${path}.matchFields`, term.matchFields, checkFieldRequirement),
  ];
}

function checkLabelOperator(path: string, { operator, values = [] }: NodeSelectorRequirement): FieldError[] {
  switch (operator) {
    case "In":
    case "NotIn":
      return when(values.length === 0, required(`${path}.values`, `the operator ${operator} needs at least one value`));
    case "Exists":
    case "DoesNotExist":
      return when(values.length > 0, forbidden(`${path}.values`, `the operator ${operator} takes no values`));
    case "Gt":
    case "Lt":
      return when(values.length !== 1, required(`${path}.values`, `the operator ${operator} needs exactly one value`));
    default:
      return [invalid(`${path}.operator`, operator, "must be In, NotIn, Exists, DoesNotExist, Gt or Lt")];
  }
}

function checkFieldRequirement(path: string, { key, operator, values = [] }: NodeSelectorRequirement): FieldError[] {
  return [
    ...(operator === "In" || operator === "NotIn"
      ? when(values.length !== 1, required(`${path}.values`, "a field is matched against exactly one value"))
      : [invalid(`${path}.operator`, operator, "must be In or NotIn")]),
    ...(key === "metadata.name"
      ? checkEach(`${path}.values`, values, optionalName(dnsSubdomainErrors))
      : [invalid(`${path}.key`, key, "the only field that can be matched is metadata.name")]),
  ];
}

export const FORMER_NODE_LABELS = new Map([
  ["beta.kubernetes.io/arch", "kubernetes.io/arch"],
  ["beta.kubernetes.io/os", "kubernetes.io/os"],
  ["beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"],
  ["failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"],
  ["failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"],
  ["node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane"],
]);

/** A warning, if nodes have this label under a newer key. */
export function nodeLabelWarnings(path: string, key: string): string[] {
  const successor = FORMER_NODE_LABELS.get(key);
  return successor === undefined ? [] : [`${path}: the node label ${key} is deprecated; use ${successor}`];
}

export function nodeSelectorTermWarnings(path: string, { matchExpressions = [] }: NodeSelectorTerm): string[] {
  return matchExpressions.flatMap(({ key }, index) => nodeLabelWarnings(`${path}.matchExpressions[${index}].key`, key));
}
