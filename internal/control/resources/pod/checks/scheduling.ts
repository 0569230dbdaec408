import { duplicate, type FieldError, forbidden, invalid } from "../../../../api/field-error.ts";
import type * as core from "../../../../api/generated/core-v1.ts";
import { dnsLabelErrors, qualifiedNameErrors } from "../../../../api/names.ts";
import { checkEach, checkName, uniqueness } from "../../validation/basics.ts";
import {
  between,
  each,
  fields,
  ifSet,
  oneOf,
  optionalName,
  positive,
  present,
  when,
} from "../../validation/combinators.ts";
import { checkLabelSelector } from "../../validation/labels.ts";
import { lateRule } from "../../validation/late-rules.ts";
import { checkNodeSelector, checkNodeSelectorTerm } from "../../validation/node-selector.ts";

const weight = between(1, 100);
const labelKey = optionalName(qualifiedNameErrors);

const checkPodAffinity = fields<core.PodAffinity>({
  requiredDuringSchedulingIgnoredDuringExecution: each(checkAffinityTerm),
  preferredDuringSchedulingIgnoredDuringExecution: each(fields({ weight, podAffinityTerm: checkAffinityTerm })),
});

export const checkAffinity = fields<core.Affinity>({
  nodeAffinity: fields({
    requiredDuringSchedulingIgnoredDuringExecution: checkNodeSelector,
    preferredDuringSchedulingIgnoredDuringExecution: each(fields({ weight, preference: checkNodeSelectorTerm })),
  }),
  podAffinity: checkPodAffinity,
  podAntiAffinity: checkPodAffinity,
});

function checkAffinityTerm(path: string, term: core.PodAffinityTerm): FieldError[] {
  const selectorErrors = (["labelSelector", "namespaceSelector"] as const).flatMap((name) =>
    checkLabelSelector(`${path}.${name}`, term[name]),
  );
  return [
    ...selectorErrors.flatMap((it) => (/\.values\[\d+\]$/.test(it.field) ? lateRule("affinity values", [it]) : [it])),
    ...(term.namespaces ?? []).flatMap((name) => checkName(`${path}.namespace`, name, dnsLabelErrors)),
    ...checkLabelKeys(path, term),
    ...ifSet<string>(present, labelKey)(`${path}.topologyKey`, term.topologyKey),
  ];
}

type KeyedSelector = Pick<core.PodAffinityTerm, "labelSelector" | "matchLabelKeys" | "mismatchLabelKeys">;

function checkLabelKeys(path: string, term: KeyedSelector): FieldError[] {
  const mismatched = new Set(term.mismatchLabelKeys);
  return [
    ...(["matchLabelKeys", "mismatchLabelKeys"] as const).flatMap((list) =>
      term.labelSelector
        ? checkEach(`${path}.${list}`, term[list], labelKey)
        : when(term[list], forbidden(`${path}.${list}`, "needs a labelSelector to add to")),
    ),
    ...checkKeysAreNew(path, term),
    ...checkEach(`${path}.matchLabelKeys`, term.matchLabelKeys, (at, key) =>
      when(mismatched.has(key), invalid(at, key, "is in mismatchLabelKeys too")),
    ),
  ];
}

// A new pod's selector has already gained one expression for each key, so only a second mention is a fault.
function checkKeysAreNew(path: string, { labelSelector, matchLabelKeys = [] }: KeyedSelector): FieldError[] {
  const indexes = new Map(matchLabelKeys.map((key, index) => [key, index]));
  const mentioned = new Set(Object.keys(labelSelector?.matchLabels ?? {}));
  return (labelSelector?.matchExpressions ?? []).flatMap(({ key }) => {
    const isRepeat = indexes.has(key) && mentioned.has(key);
    mentioned.add(key);
    return when(isRepeat, invalid(`${path}[${indexes.get(key)}]`, key, "is in both matchLabelKeys and labelSelector"));
  });
}

const inclusionPolicy = oneOf("Honor", "Ignore");
const checkConstraintFields = fields<core.TopologySpreadConstraint>({
  maxSkew: positive,
  topologyKey: present,
  whenUnsatisfiable: oneOf("DoNotSchedule", "ScheduleAnyway"),
  minDomains: positive,
  nodeAffinityPolicy: inclusionPolicy,
  nodeTaintsPolicy: inclusionPolicy,
  labelSelector: (path, selector) => lateRule("spread selector", checkLabelSelector(path, selector)),
});

export function checkSpreadConstraints(path: string, constraints: core.TopologySpreadConstraint[] = []): FieldError[] {
  const identity = (it: core.TopologySpreadConstraint) => `{${it.topologyKey}, ${it.whenUnsatisfiable}}`;
  const lastIndexes = new Map(constraints.map((constraint, index) => [identity(constraint), index]));
  return checkEach(path, constraints, (at, constraint, index) => [
    ...checkConstraintFields(at, constraint),
    ...when(
      lastIndexes.get(identity(constraint)) !== index,
      duplicate(`${at}.{topologyKey, whenUnsatisfiable}`, identity(constraint)),
    ),
    ...when(
      constraint.minDomains !== undefined && constraint.whenUnsatisfiable !== "DoNotSchedule",
      invalid(`${at}.minDomains`, constraint.minDomains, "needs whenUnsatisfiable: DoNotSchedule"),
    ),
    ...lateRule("spread label keys", checkLabelKeys(at, constraint)),
  ]);
}

export function checkSchedulingGates(path: string, gates: core.PodSchedulingGate[] | undefined): FieldError[] {
  const unique = uniqueness();
  return checkEach(path, gates, (at, { name }) => [...labelKey(at, name), ...unique(at, name)]);
}
