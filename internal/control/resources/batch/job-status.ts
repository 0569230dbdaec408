import { type FieldError, invalid, required } from "../../../api/field-error.ts";
import type { Job, JobStatus } from "../../../api/generated/batch-v1.ts";
import { INDEXES_FORM, indexesOverlap, parseIndexes } from "../../../api/job-indexes.ts";
import { semanticEqual } from "../../../api/json.ts";
import { checkEach, checkNonNegative, uniqueness } from "../validation/basics.ts";
import { fields, when } from "../validation/combinators.ts";

/** A Job may be run by any controller, so the server holds each to the life cycle that clients rely on. */
export function checkJobStatus(job: Job, old: Job): FieldError[] {
  const [now, before] = [factsOf(job), factsOf(old)];
  const context = { now, before, job };
  return [
    ...checkCounts("status", job.status),
    ...RULES.filter(({ reads }) => reads?.some((fact) => !semanticEqual(now[fact], before[fact])) ?? true)
      .filter(({ broken }) => broken(context))
      .map(({ field, why, isMissing }) =>
        isMissing ? required(`status.${field}`, why) : invalid(`status.${field}`, undefined, why),
      ),
  ];
}

export function hasJobCondition({ status }: Job, type: string, value = "True"): boolean {
  return status.conditions?.some((condition) => condition.type === type && condition.status === value) ?? false;
}

const checkCounts = fields<JobStatus>({
  active: checkNonNegative,
  succeeded: checkNonNegative,
  failed: checkNonNegative,
  ready: checkNonNegative,
  terminating: checkNonNegative,
  uncountedTerminatedPods(path, pods) {
    const unique = uniqueness();
    return (["succeeded", "failed"] as const).flatMap((list) =>
      checkEach(`${path}.${list}`, pods?.[list], (at, uid) => [
        ...when(uid === "", invalid(at, uid, "must be a pod's UID")),
        ...(uid === "" ? [] : unique(at, uid)),
      ]),
    );
  },
});

function factsOf(job: Job) {
  const { active = 0, succeeded = 0, failed = 0 } = job.status;
  const [isComplete, isFailed] = [hasJobCondition(job, "Complete"), hasJobCondition(job, "Failed")];
  return {
    ...job.status,
    active,
    succeeded,
    failed,
    isComplete,
    isFailed,
    isFinished: isComplete || isFailed,
    willSucceed: hasJobCondition(job, "SuccessCriteriaMet"),
    willFail: hasJobCondition(job, "FailureTarget"),
    isSuspended: hasJobCondition(job, "Suspended"),
  };
}

type Facts = ReturnType<typeof factsOf>;

interface Rule {
  field: keyof JobStatus;
  why: string;
  isMissing?: boolean;
  /** If set, the rule applies only when one of these changes: a change to the spec may break it for a while. */
  reads?: (keyof Facts)[];
  broken(context: { now: Facts; before: Facts; job: Job }): unknown;
}

const CONDITION_RULES: Omit<Rule, "field">[] = [
  {
    why: "Complete cannot be true together with Failed or FailureTarget",
    reads: ["isComplete", "isFailed", "willFail"],
    broken: ({ now }) => now.isComplete && (now.isFailed || now.willFail),
  },
  {
    why: "SuccessCriteriaMet cannot be true together with Failed or FailureTarget",
    broken: ({ now }) => now.willSucceed && (now.isFailed || now.willFail),
  },
  {
    why: "Failed needs FailureTarget to be true",
    reads: ["isFailed", "failedIndexes"],
    broken: ({ now }) => now.isFailed && !now.willFail,
  },
  {
    why: "Complete needs SuccessCriteriaMet to be true",
    broken: ({ now, before, job }) =>
      now.isComplete && !now.willSucceed && (!before.isComplete || job.spec.successPolicy),
  },
  {
    why: "Complete, Failed, FailureTarget and SuccessCriteriaMet stay true once they are",
    broken: ({ now, before }) =>
      (["isComplete", "isFailed", "willFail", "willSucceed"] as const).some((fact) => before[fact] && !now[fact]),
  },
  {
    why: "SuccessCriteriaMet cannot become true after Complete",
    broken: ({ now, before }) => before.isComplete && !before.willSucceed && now.willSucceed,
  },
];

const TIME_RULES: Rule[] = [
  {
    field: "completionTime",
    why: "needs the condition Complete to be true",
    reads: ["isComplete", "completionTime"],
    broken: ({ now }) => now.completionTime && !now.isComplete,
  },
  {
    field: "completionTime",
    why: "a Job that is Complete needs it",
    isMissing: true,
    reads: ["isComplete", "completionTime"],
    broken: ({ now }) => now.isComplete && !now.completionTime,
  },
  {
    field: "completionTime",
    why: "cannot be before startTime",
    reads: ["startTime", "completionTime"],
    broken: ({ now }) => now.startTime && now.completionTime && now.completionTime < now.startTime,
  },
  {
    field: "completionTime",
    why: "field is immutable",
    reads: ["completionTime"],
    broken: ({ now, before }) => now.completionTime && before.completionTime,
  },
  {
    field: "startTime",
    why: "a finished Job needs it",
    isMissing: true,
    reads: ["isFinished", "startTime"],
    broken: ({ now, job: { spec } }) => now.isFinished && !now.startTime && !(spec.suspend && spec.completions === 0),
  },
  {
    field: "startTime",
    why: "can change only while the Job is suspended, or as it resumes",
    isMissing: true,
    reads: ["startTime"],
    broken: ({ before, job }) =>
      before.startTime && !job.spec.suspend && !(before.isSuspended && hasJobCondition(job, "Suspended", "False")),
  },
];

const COUNT_RULES: Rule[] = [
  ...(["active", "terminating"] as const).map(
    (field): Rule => ({
      field,
      why: "must be 0 for a finished Job",
      reads: ["isFinished", field],
      broken: ({ now }) => now.isFinished && (now[field] ?? 0) > 0,
    }),
  ),
  {
    field: "uncountedTerminatedPods",
    why: "must be empty for a finished Job",
    reads: ["isFinished", "uncountedTerminatedPods"],
    broken: ({ now: { isFinished, uncountedTerminatedPods: pods } }) => isFinished && (pods?.succeeded ?? pods?.failed),
  },
  {
    field: "ready",
    why: "cannot be more than active",
    reads: ["ready", "active"],
    broken: ({ now }) => now.ready !== undefined && now.ready > now.active,
  },
  { field: "failed", why: "can only go up", broken: ({ now, before }) => now.failed < before.failed },
  {
    field: "succeeded",
    why: "can only go up, unless an Indexed Job is scaled down",
    broken: ({ now, before, job: { spec } }) =>
      now.succeeded < before.succeeded && !(spec.completionMode === "Indexed" && spec.completions === spec.parallelism),
  },
];

const indexesOf = ({ spec }: Job, text = "") =>
  spec.completions === undefined ? [] : parseIndexes(text, spec.completions);

const INDEX_RULES: Rule[] = [
  ...(["completedIndexes", "failedIndexes"] as const).map(
    (field): Rule => ({
      field,
      why: INDEXES_FORM,
      reads: [field],
      broken: ({ now, job }) => !indexesOf(job, now[field]),
    }),
  ),
  {
    field: "completedIndexes",
    why: "needs completionMode: Indexed",
    reads: ["completedIndexes"],
    broken: ({ now, job }) => now.completedIndexes && job.spec.completionMode !== "Indexed",
  },
  {
    field: "failedIndexes",
    why: "needs backoffLimitPerIndex",
    reads: ["failedIndexes"],
    broken: ({ now, job }) => now.failedIndexes !== undefined && job.spec.backoffLimitPerIndex === undefined,
  },
  {
    field: "failedIndexes",
    why: "must not hold an index that is in completedIndexes",
    reads: ["completedIndexes", "failedIndexes"],
    broken: ({ now, job }) =>
      indexesOverlap(indexesOf(job, now.completedIndexes) ?? [], indexesOf(job, now.failedIndexes) ?? []),
  },
];

const RULES: Rule[] = [
  ...CONDITION_RULES.map((rule): Rule => ({ ...rule, field: "conditions" })),
  ...TIME_RULES,
  ...COUNT_RULES,
  ...INDEX_RULES,
];
