import type { Job } from "../../../api/generated/batch-v1.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import { countIndexes } from "../../../api/job-indexes.ts";
import { isPodFinished } from "../../../api/pod.ts";
import { isActive } from "../ownership/pods.ts";
import { hasFailed, isTracked, trueCondition } from "./facts.ts";
import { metSuccessRule, ruleOnFailure } from "./policies.ts";
import type { Tally } from "./tally.ts";

export interface Verdict {
  outcome: "success" | "failure";
  reason: string | undefined;
  message: string | undefined;
}

/** How the Job will end, or undefined while that is open. A verdict that is in the status stands. */
export function verdictOn(job: Job, pods: readonly Pod[], tally: Tally, isPastDeadline: boolean): Verdict | undefined {
  const given = trueCondition(job, "SuccessCriteriaMet", "FailureTarget");
  if (given !== undefined) {
    return {
      outcome: given.type === "FailureTarget" ? "failure" : "success",
      reason: given.reason,
      message: given.message,
    };
  }
  const { backoffLimit = 6, maxFailedIndexes = Infinity, completions } = job.spec;
  const failure = (reason: string, message?: string): Verdict => ({ outcome: "failure", reason, message });
  const success = (reason: string, message: string): Verdict => ({ outcome: "success", reason, message });

  const rulings = pods.filter((pod) => isTracked(pod) && hasFailed(job, pod)).map((pod) => ruleOnFailure(job, pod));
  const fatal = rulings.find(({ action }) => action === "FailJob");
  if (fatal !== undefined) return failure("PodFailurePolicy", fatal.message);
  if (tally.failed > backoffLimit || restartsOf(job, pods) >= Math.max(1, backoffLimit)) {
    return failure("BackoffLimitExceeded", "Job has reached the specified backoff limit");
  }
  if (isPastDeadline) return failure("DeadlineExceeded", "Job was active longer than specified deadline");
  const failedIndexes = countIndexes(tally.failedIndexes);
  if (failedIndexes > maxFailedIndexes) {
    return failure("MaxFailedIndexesExceeded", "Job has exceeded the specified maximal number of failed indexes");
  }
  if (failedIndexes > 0 && failedIndexes + tally.succeeded >= (completions ?? 0)) {
    return failure("FailedIndexes", "Job has failed indexes");
  }
  const rule = metSuccessRule(job, tally.succeededIndexes);
  if (rule !== undefined) return success("SuccessPolicy", `Matched rules at index ${rule}`);
  if (tally.succeeded < (completions ?? 1) || pods.some(isActive)) return undefined;
  return success("CompletionsReached", "Reached expected number of succeeded pods");
}

function restartsOf({ spec }: Job, pods: readonly Pod[]): number {
  if (spec.template.spec?.restartPolicy !== "OnFailure") return 0;
  return pods
    .filter((pod) => !isPodFinished(pod))
    .flatMap(({ status }) => [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])])
    .reduce((sum, { restartCount }) => sum + restartCount, 0);
}
