import { type FieldError, invalid, required } from "../../../api/field-error.ts";
import type { ResourceQuotaSpec, ScopedResourceSelectorRequirement } from "../../../api/generated/core-v1.ts";
import { when } from "../validation/combinators.ts";
import { isStandardQuotaResource } from "../validation/resources.ts";

const POD_RESOURCES = ["pods", ...["cpu", "memory"].flatMap((name) => [name, `requests.${name}`, `limits.${name}`])];

/** The standard resources that each scope can limit. */
const SCOPES = new Map([
  ["BestEffort", ["pods"]],
  ["NotBestEffort", POD_RESOURCES],
  ["Terminating", POD_RESOURCES],
  ["NotTerminating", POD_RESOURCES],
  ["CrossNamespacePodAffinity", POD_RESOURCES],
  ["PriorityClass", POD_RESOURCES],
  ["VolumeAttributesClass", ["persistentvolumeclaims", "requests.storage"]],
]);
const SCOPES_WITH_VALUES = ["PriorityClass", "VolumeAttributesClass"];
const OPPOSITES = [
  ["BestEffort", "NotBestEffort"],
  ["Terminating", "NotTerminating"],
];
const EXPRESSIONS_PATH = "spec.scopeSelector.matchExpressions";

export function checkQuotaScopes({ hard = {}, scopes = [], scopeSelector }: ResourceQuotaSpec): FieldError[] {
  const limited = Object.keys(hard).filter(isStandardQuotaResource);
  const expressions = scopeSelector?.matchExpressions ?? [];
  const selected = new Set(expressions.map(({ scopeName }) => scopeName));
  return [
    ...checkScopeNames("spec.scopes", new Set(scopes)),
    ...checkScopesFit("spec.scopes", new Set(scopes), limited),
    ...checkScopeNames(`${EXPRESSIONS_PATH}.scopeName`, selected),
    ...checkScopesFit(EXPRESSIONS_PATH, selected, limited),
    ...expressions.flatMap(checkExpression),
  ];
}

function checkScopeNames(path: string, scopes: Set<string>): FieldError[] {
  const why = `must be one of ${[...SCOPES.keys()].join(", ")}`;
  return [...scopes].filter((scope) => !SCOPES.has(scope)).map((scope) => invalid(path, scope, why));
}

function checkScopesFit(path: string, scopes: Set<string>, limited: string[]): FieldError[] {
  const unfit = [...SCOPES]
    .filter(([scope]) => scopes.has(scope))
    .flatMap(([scope, allowed]) =>
      limited
        .filter((name) => !allowed.includes(name))
        .map((name) => invalid(path, scope, `this scope cannot limit ${name}: give that a quota of its own`)),
    );
  const clashes = OPPOSITES.filter((pair) => pair.every((scope) => scopes.has(scope)));
  return [...unfit, ...clashes.map((pair) => invalid(path, pair, "no pod is in both of these scopes"))];
}

function checkExpression({ scopeName, operator, values }: ScopedResourceSelectorRequirement): FieldError[] {
  const [operatorPath, valuesPath] = [`${EXPRESSIONS_PATH}.operator`, `${EXPRESSIONS_PATH}.values`];
  const takesValues = operator === "In" || operator === "NotIn";
  const takesNone = operator === "Exists" || operator === "DoesNotExist";
  const mustExist = SCOPES.has(scopeName) && !SCOPES_WITH_VALUES.includes(scopeName);
  return [
    ...when(
      mustExist && operator !== "Exists",
      invalid(operatorPath, operator, `must be Exists for the scope ${scopeName}`),
    ),
    ...when(takesValues && !values, required(valuesPath, `the operator ${operator} needs at least one value`)),
    ...when(takesNone && values, invalid(valuesPath, values, `the operator ${operator} takes no values`)),
    ...when(!takesValues && !takesNone, invalid(operatorPath, operator, "must be In, NotIn, Exists or DoesNotExist")),
  ];
}
