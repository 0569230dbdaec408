import type { Job, PodFailurePolicyRule } from "../../../api/generated/batch-v1.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import { countIndexes, type Interval, mergeIndexes, parseIndexes } from "../../../api/job-indexes.ts";
import { keyText } from "../../../api/object.ts";

export interface FailureRuling {
  action: PodFailurePolicyRule["action"];
  message?: string;
}

/** What the first rule of `podFailurePolicy` that matches a failed pod says. */
export function ruleOnFailure({ spec }: Job, pod: Pod): FailureRuling {
  for (const [index, rule] of (spec.podFailurePolicy?.rules ?? []).entries()) {
    const cause = exitCodeMatching(rule, pod) ?? conditionMatching(rule, pod);
    if (cause !== undefined)
      return { action: rule.action, message: `${cause} matching ${rule.action} rule at index ${index}` };
  }
  return { action: "Count" };
}

function exitCodeMatching({ onExitCodes }: PodFailurePolicyRule, { metadata, status }: Pod): string | undefined {
  if (onExitCodes === undefined) return undefined;
  const { containerName, operator, values } = onExitCodes;
  for (const { name, state } of [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])]) {
    const exitCode = state?.terminated?.exitCode;
    if (!exitCode || (containerName ?? name) !== name) continue;
    if ((values ?? []).includes(exitCode) === (operator === "In")) {
      return `Container ${name} for pod ${keyText(metadata)} failed with exit code ${exitCode}`;
    }
  }
  return undefined;
}

function conditionMatching(
  { onPodConditions = [] }: PodFailurePolicyRule,
  { metadata, status }: Pod,
): string | undefined {
  const found = status.conditions?.find((it) =>
    onPodConditions.some((wanted) => wanted.type === it.type && wanted.status === it.status),
  );
  return found && `Pod ${keyText(metadata)} has condition ${found.type}`;
}

/** The place of the first rule of `successPolicy` that these indexes meet. */
export function metSuccessRule({ spec }: Job, succeeded: Interval[]): number | undefined {
  const total = countIndexes(succeeded);
  const index = spec.successPolicy?.rules?.findIndex(({ succeededIndexes, succeededCount }) => {
    if (succeededIndexes === undefined) return total >= (succeededCount ?? Infinity);
    const named = readIndexes(succeededIndexes, spec.completions);
    const shared = total + countIndexes(named) - countIndexes(mergeIndexes([...named, ...succeeded]));
    return shared > 0 && shared >= Math.min(succeededCount ?? Infinity, countIndexes(named));
  });
  return index === -1 ? undefined : index;
}

/** Leaves out indexes that the Job has lost by being scaled down. */
export function readIndexes(text: string | undefined, completions = 0): Interval[] {
  return (parseIndexes(text ?? "", Infinity) ?? [])
    .filter(([first]) => first < completions)
    .map(([first, last]) => [first, Math.min(last, completions - 1)]);
}
