import { type FieldError, immutable, invalid } from "../../../api/field-error.ts";
import { JOBS, type Job } from "../../../api/generated/batch-v1.ts";
import type { PodTemplateSpec } from "../../../api/generated/core-v1.ts";
import { clone } from "../../../api/json.ts";
import { dnsLabelErrors } from "../../../api/names.ts";
import { isTerminating } from "../../../api/owners.ts";
import { timeMs } from "../../../api/time.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { templateAndSelectorColumns } from "../apps/columns.ts";
import { workloadRules } from "../apps/workload.ts";
import { sameSpec } from "../pod/equality.ts";
import { hostnameWarnings } from "../pod/warnings.ts";
import { ageColumn, humanDuration, nameColumn } from "../tables/common.ts";
import { checkImmutable } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { checkJobSelector, generateSelector } from "./job-selector.ts";
import { checkJobSpec, jobSpecWarnings, setJobTemplateDefaults } from "./job-spec.ts";
import { checkJobStatus, hasJobCondition } from "./job-status.ts";

const rules = workloadRules<Job>({});

export const jobStrategy: Strategy<Job> = {
  ...rules,
  resource: JOBS,
  setDefaults,
  prepareForCreate(job) {
    rules.prepareForCreate(job);
    generateSelector(job);
  },
  validate: (job) => checkJob(job, undefined),
  validateUpdate: (job, old) => [...checkJob(job, old), ...checkChanges(job, old)],
  warnings: ({ metadata, spec }, old) => [
    ...(old ? [] : hostnameWarnings(metadata.name)),
    ...(metadata.generation === old?.metadata.generation ? [] : jobSpecWarnings("spec", spec)),
  ],
  selectableFields: { "status.successful": ({ status }) => String(status.succeeded ?? 0) },
  columns: [
    nameColumn,
    { name: "Status", description: "How far it has come.", cell: statusCell },
    { name: "Completions", description: "Pods that have succeeded, out of those that must.", cell: completionsCell },
    { name: "Duration", description: "How long it ran, or has run so far.", cell: durationCell },
    ageColumn,
    ...templateAndSelectorColumns,
  ],
  deletion: {
    defaultPropagation: "Orphan",
    defaultPropagationWarning: "the Job's pods stay: set propagationPolicy to Background to delete them, or to Orphan",
  },
  subresources: {
    status: {
      type: "part",
      ignoredFields: ["spec"],
      prepareForUpdate(job, old) {
        job.spec = clone(old.spec);
      },
      validateUpdate: checkJobStatus,
    },
  },
};

function setDefaults({ metadata, spec }: Job): void {
  if (spec.parallelism === undefined) spec.completions ??= 1;
  spec.parallelism ??= 1;
  spec.backoffLimit ??= spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1;
  spec.completionMode ??= "NonIndexed";
  spec.suspend ??= false;
  spec.podReplacementPolicy ??= spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed";
  spec.manualSelector ??= false;
  if (spec.template.metadata.labels) metadata.labels ??= spec.template.metadata.labels;
  setJobTemplateDefaults(spec);
}

function checkJob(job: Job, old: Job | undefined): FieldError[] {
  const { metadata, spec } = job;
  const lastHost = `${metadata.name}-${(spec.completions ?? 0) - 1}`;
  return [
    ...checkJobSelector(job, old),
    ...checkJobSpec("spec", spec, old?.spec),
    ...when(
      spec.completionMode === "Indexed" && (spec.completions ?? 0) > 0 && dnsLabelErrors(lastHost).length > 0,
      invalid("metadata.name", metadata.name, "with a pod's index after it, must fit in 63 characters without dots"),
    ),
  ];
}

const FIXED_FIELDS = [
  "selector",
  "completionMode",
  "podFailurePolicy",
  "backoffLimitPerIndex",
  "managedBy",
  "successPolicy",
] as const;

function checkChanges({ spec }: Job, old: Job): FieldError[] {
  // A queue may still decide where the pods go, as long as the Job has never run.
  const fixedPart = old.spec.suspend && !old.status.startTime ? withoutPlacement : (it: PodTemplateSpec) => it;
  const isResized = spec.completions !== undefined && spec.completions !== old.spec.completions;
  return [
    ...(spec.completionMode === "Indexed"
      ? when(
          isResized && spec.completions !== spec.parallelism,
          invalid("spec.completions", spec.completions, "can change only to the same value as spec.parallelism"),
        )
      : checkImmutable("spec.completions", spec.completions, old.spec.completions)),
    ...FIXED_FIELDS.flatMap((field) => checkImmutable(`spec.${field}`, spec[field], old.spec[field])),
    ...when(
      !sameSpec(fixedPart(spec.template), fixedPart(old.spec.template)),
      immutable("spec.template", spec.template),
    ),
  ];
}

function withoutPlacement(template: PodTemplateSpec): PodTemplateSpec {
  const { labels, annotations, ...metadata } = template.metadata;
  const { nodeSelector, tolerations, schedulingGates, ...spec } = template.spec;
  return { metadata, spec: { ...spec, affinity: { ...spec.affinity, nodeAffinity: undefined } } };
}

function statusCell(job: Job): string {
  const firstOf = (...types: string[]) => types.find((type) => hasJobCondition(job, type));
  const unfinished = isTerminating(job) ? "Terminating" : firstOf("Suspended", "FailureTarget", "SuccessCriteriaMet");
  return firstOf("Complete", "Failed") ?? unfinished ?? "Running";
}

function completionsCell({ spec: { completions, parallelism = 0 }, status: { succeeded = 0 } }: Job): string {
  return `${succeeded}/${completions ?? (parallelism > 1 ? `1 of ${parallelism}` : 1)}`;
}

function durationCell({ status: { startTime, completionTime } }: Job, nowMs: number): string {
  return startTime ? humanDuration((timeMs(completionTime) ?? nowMs) - timeMs(startTime)) : "";
}
