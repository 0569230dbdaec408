import { type FieldError, immutable } from "../../../api/field-error.ts";
import { RESOURCE_QUOTAS, type ResourceQuota } from "../../../api/generated/core-v1.ts";
import { clone, compareBytes, own, semanticEqual } from "../../../api/json.ts";
import { type ResourceList, roundResourceLists } from "../../../api/resource-lists.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { when } from "../validation/combinators.ts";
import { checkQuotaResourceName, checkResourceQuantity } from "../validation/resources.ts";
import { checkQuotaScopes } from "./resource-quota-scopes.ts";

export const resourceQuotaStrategy: Strategy<ResourceQuota> = {
  resource: RESOURCE_QUOTAS,
  allowsAnyPrefixOnUpdate: true,
  setDefaults: ({ spec, status }) => roundResourceLists(spec.hard, status.hard, status.used),
  prepareForCreate(quota) {
    quota.status = {};
  },
  prepareForUpdate(quota, old) {
    quota.status = clone(old.status);
  },
  validate: checkSpec,
  validateUpdate: (quota, old) => [
    ...checkSpec(quota),
    ...when(!semanticEqual(scopeSet(quota), scopeSet(old)), immutable("spec.scopes", quota.spec.scopes ?? null)),
  ],
  ignoredFields: ["status"],
  columns: [
    nameColumn,
    {
      name: "Request",
      description: "What is requested, out of what may be.",
      cell: (quota) => usageText(quota, false),
    },
    {
      name: "Limit",
      description: "The sum of limits, out of what it may be.",
      cell: (quota) => usageText(quota, true),
    },
    ageColumn,
  ],
  deletion: { returnsObject: true },
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(quota, old) {
        quota.spec = clone(old.spec);
      },
      validateUpdate: ({ status }) => [
        ...checkAmounts("status.hard", status.hard),
        ...checkAmounts("status.used", status.used),
      ],
      ignoredFields: ["spec"],
    },
  },
};

function checkSpec({ spec }: ResourceQuota): FieldError[] {
  return [...checkAmounts("spec.hard", spec.hard), ...checkQuotaScopes(spec)];
}

function checkAmounts(path: string, amounts: ResourceList = {}): FieldError[] {
  return Object.entries(amounts).flatMap(([name, amount]) => [
    ...checkQuotaResourceName(`${path}[${name}]`, name),
    ...checkResourceQuantity(`${path}[${name}]`, name, amount),
  ]);
}

function scopeSet({ spec }: ResourceQuota): string[] {
  return [...new Set(spec.scopes)].sort();
}

function usageText({ status: { hard = {}, used } }: ResourceQuota, ofLimits: boolean): string {
  return Object.keys(hard)
    .filter((name) => name.startsWith("limits.") === ofLimits)
    .sort(compareBytes)
    .map((name) => `${name}: ${own(used, name) ?? "0"}/${hard[name]}`)
    .join(", ");
}
