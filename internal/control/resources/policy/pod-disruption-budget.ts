import { type FieldError, invalid } from "../../../api/field-error.ts";
import {
  POD_DISRUPTION_BUDGETS,
  type PodDisruptionBudget,
  type PodDisruptionBudgetSpec,
  type PodDisruptionBudgetStatus,
} from "../../../api/generated/policy-v1.ts";
import { clone } from "../../../api/json.ts";
import { pathSegmentErrors } from "../../../api/names.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { checkShareOfWhole } from "../apps/rollout.ts";
import { countSpecChange, startGeneration } from "../networking/generation.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkNonNegative } from "../validation/basics.ts";
import { fields, oneOf, when } from "../validation/combinators.ts";
import { checkConditions } from "../validation/conditions.ts";
import { checkLabelSelector } from "../validation/labels.ts";

export const podDisruptionBudgetStrategy: Strategy<PodDisruptionBudget> = {
  resource: POD_DISRUPTION_BUDGETS,
  nameErrors: pathSegmentErrors,
  allowsBareFinalizers: true,
  requiresResourceVersion: true,
  prepareForCreate(budget) {
    budget.status = { disruptionsAllowed: 0, currentHealthy: 0, desiredHealthy: 0, expectedPods: 0 };
    startGeneration(budget);
  },
  prepareForUpdate(budget, old) {
    budget.status = clone(old.status);
    countSpecChange(budget, old);
  },
  validate: checkBudget,
  validateUpdate: checkBudget,
  ignoredFields: ["status"],
  columns: [
    nameColumn,
    {
      name: "Min Available",
      description: "How many of its pods must stay available.",
      cell: ({ spec }) => `${spec.minAvailable ?? "N/A"}`,
    },
    {
      name: "Max Unavailable",
      description: "How many of its pods may be unavailable.",
      cell: ({ spec }) => `${spec.maxUnavailable ?? "N/A"}`,
    },
    {
      name: "Allowed Disruptions",
      type: "integer",
      description: "How many of its pods may be evicted now.",
      cell: ({ status }) => status.disruptionsAllowed,
    },
    ageColumn,
  ],
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(budget, old) {
        budget.spec = clone(old.spec);
      },
      validateUpdate: ({ status }) => checkStatus("status", status),
      ignoredFields: ["spec"],
    },
  },
};

function checkBudget({ spec }: PodDisruptionBudget): FieldError[] {
  const hasBoth = spec.minAvailable !== undefined && spec.maxUnavailable !== undefined;
  return [
    ...when(hasBoth, invalid("spec", spec, "minAvailable and maxUnavailable cannot be both set")),
    ...checkSpec("spec", spec),
  ];
}

const checkSpec = fields<PodDisruptionBudgetSpec>({
  minAvailable: checkShareOfWhole,
  maxUnavailable: checkShareOfWhole,
  selector: checkLabelSelector,
  unhealthyPodEvictionPolicy: oneOf("AlwaysAllow", "IfHealthyBudget"),
});

const checkStatus = fields<PodDisruptionBudgetStatus>({
  conditions: checkConditions,
  disruptionsAllowed: checkNonNegative,
  currentHealthy: checkNonNegative,
  desiredHealthy: checkNonNegative,
  expectedPods: checkNonNegative,
});
