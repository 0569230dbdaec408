import { type FieldError, forbidden } from "../../../api/field-error.ts";
import { PRIORITY_CLASSES, type PriorityClass } from "../../../api/generated/scheduling-v1.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { startGeneration } from "../networking/generation.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkImmutable } from "../validation/basics.ts";
import { requiredOneOf, when } from "../validation/combinators.ts";

const MAX_USER_PRIORITY = 1_000_000_000;
const SYSTEM_PRIORITIES = new Map([
  ["system-cluster-critical", 2_000_000_000],
  ["system-node-critical", 2_000_001_000],
]);

export const priorityClassStrategy: Strategy<PriorityClass> = {
  resource: PRIORITY_CLASSES,
  allowsAnyPrefixOnUpdate: true,
  setDefaults(priorityClass) {
    priorityClass.preemptionPolicy ??= "PreemptLowerPriority";
  },
  prepareForCreate: startGeneration,
  validate: (priorityClass) => [
    ...checkValue(priorityClass),
    ...requiredOneOf("PreemptLowerPriority", "Never")("preemptionPolicy", priorityClass.preemptionPolicy),
  ],
  validateUpdate: ({ value, preemptionPolicy }, old) => [
    ...when(value !== old.value, forbidden("value", "may not be changed in an update.")),
    ...checkImmutable("preemptionPolicy", preemptionPolicy, old.preemptionPolicy),
  ],
  deletion: {
    refusal: ({ metadata }) =>
      SYSTEM_PRIORITIES.has(metadata.name) ? "this is a system priority class and cannot be deleted" : undefined,
  },
  columns: [
    nameColumn,
    { name: "Value", type: "integer", description: "The priority of its pods.", cell: ({ value }) => value },
    {
      name: "Global-Default",
      type: "boolean",
      description: "Whether pods that name no class get this one.",
      cell: ({ globalDefault = false }) => globalDefault,
    },
    ageColumn,
    {
      name: "PreemptionPolicy",
      description: "Whether its pods displace those of a lower priority.",
      cell: ({ preemptionPolicy = "" }) => preemptionPolicy,
    },
  ],
};

function checkValue({ metadata: { name }, value, globalDefault }: PriorityClass): FieldError[] {
  if (!name.startsWith("system-")) {
    return when(value > MAX_USER_PRIORITY, forbidden("value", `may not be more than ${MAX_USER_PRIORITY}`));
  }
  const why = "names that start with 'system-' are for the built-in classes, with their own values: choose another";
  return when(SYSTEM_PRIORITIES.get(name) !== value || globalDefault, forbidden("metadata.name", why));
}
