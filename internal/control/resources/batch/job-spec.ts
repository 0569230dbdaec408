import { type FieldError, invalid, required, tooLong } from "../../../api/field-error.ts";
import type { JobSpec } from "../../../api/generated/batch-v1.ts";
import { dnsSubdomainErrors } from "../../../api/names.ts";
import { setTemplateDefaults } from "../../../api/pod-defaults/pod.ts";
import { checkPodTemplate } from "../pod/checks/spec.ts";
import { templateWarnings } from "../pod/warnings.ts";
import { checkNonNegative, checkOneOf } from "../validation/basics.ts";
import { fields, ifSet, oneOf, when } from "../validation/combinators.ts";
import { checkFailurePolicy, checkSuccessPolicy } from "./policies.ts";

/** What a Job and a CronJob's template of one have in common. */

// These bound the lists of indexes in a Job's status.
const MANY_INDEXES = 100_000;
const LIMIT_WITH_MANY_INDEXES = 10_000;

export function setJobTemplateDefaults({ podFailurePolicy, template }: JobSpec): void {
  for (const pattern of podFailurePolicy?.rules?.flatMap((rule) => rule.onPodConditions ?? []) ?? []) {
    pattern.status ||= "True";
  }
  setTemplateDefaults(template);
}

const checkOwnFields = fields<JobSpec>({
  parallelism: checkNonNegative,
  completions: checkNonNegative,
  activeDeadlineSeconds: checkNonNegative,
  backoffLimit: checkNonNegative,
  ttlSecondsAfterFinished: checkNonNegative,
  backoffLimitPerIndex: checkNonNegative,
  maxFailedIndexes: checkNonNegative,
  managedBy: ifSet(checkManager),
  completionMode: oneOf("NonIndexed", "Indexed"),
});

/** All but the selector. */
export function checkJobSpec(path: string, spec: JobSpec, old: JobSpec | undefined): FieldError[] {
  const replacements = spec.podFailurePolicy ? ["Failed"] : ["Failed", "TerminatingOrFailed"];
  return [
    ...checkOwnFields(path, spec),
    ...when(
      spec.maxFailedIndexes !== undefined && spec.backoffLimitPerIndex === undefined,
      required(`${path}.backoffLimitPerIndex`, "maxFailedIndexes needs it"),
    ),
    ...(spec.completionMode === "Indexed" ? checkIndexed(path, spec) : []),
    ...((spec.completionMode ?? "NonIndexed") === "NonIndexed" ? checkNotIndexed(path, spec) : []),
    ...checkFailurePolicy(`${path}.podFailurePolicy`, spec),
    ...checkSuccessPolicy(`${path}.successPolicy`, spec),
    ...checkOneOf(`${path}.podReplacementPolicy`, spec.podReplacementPolicy, replacements),
    ...checkPodTemplate(`${path}.template`, spec.template, old?.template),
    ...checkPodsEnd(`${path}.template.spec.restartPolicy`, spec),
  ];
}

function checkManager(path: string, name: string): FieldError[] {
  if (name === "") return [required(path)];
  const [, domain = ""] = /^([^/]+)\/[-\w/.~%!$&'()*+,;=:]+$/.exec(name) ?? [];
  return [
    ...when(
      dnsSubdomainErrors(domain).length > 0,
      invalid(path, name, "must be a domain and a path, as in 'example.com/queue'"),
    ),
    ...when(Buffer.byteLength(name) > 63, tooLong(path, 63)),
  ];
}

function checkIndexed(path: string, spec: JobSpec): FieldError[] {
  const { completions, parallelism, maxFailedIndexes, backoffLimitPerIndex } = spec;
  const listsManyFailures = (completions ?? 0) > MANY_INDEXES && backoffLimitPerIndex !== undefined;
  const limit = listsManyFailures ? LIMIT_WITH_MANY_INDEXES : MANY_INDEXES;
  const atMost = (field: string, value: number | undefined, max: number) =>
    when(
      value !== undefined && value > max,
      invalid(`${path}.${field}`, value, `must be at most ${max} for this Indexed Job`),
    );
  return [
    ...when(completions === undefined, required(`${path}.completions`, "an Indexed Job needs it")),
    ...atMost("parallelism", parallelism, limit),
    ...atMost("maxFailedIndexes", maxFailedIndexes, Math.min(limit, completions ?? limit)),
    ...when(
      listsManyFailures && maxFailedIndexes === undefined,
      required(`${path}.maxFailedIndexes`, `is needed with more than ${MANY_INDEXES} completions`),
    ),
  ];
}

function checkNotIndexed(path: string, spec: JobSpec): FieldError[] {
  return (["backoffLimitPerIndex", "maxFailedIndexes"] as const)
    .filter((field) => spec[field] !== undefined)
    .map((field) => invalid(`${path}.${field}`, spec[field], "needs completionMode: Indexed"));
}

function checkPodsEnd(path: string, { template, podFailurePolicy }: JobSpec): FieldError[] {
  const policy = template.spec.restartPolicy;
  if (policy === "Always") return [required(path, "a Job's pods must end: use OnFailure or Never")];
  return [
    ...checkOneOf(path, policy, ["OnFailure", "Never"]),
    ...when(podFailurePolicy && policy === "OnFailure", invalid(path, policy, "must be Never with a podFailurePolicy")),
  ];
}

export function jobSpecWarnings(path: string, spec: JobSpec): string[] {
  const { completionMode, completions = 0, parallelism = 0 } = spec;
  const isHuge = completionMode === "Indexed" && completions > MANY_INDEXES && parallelism > LIMIT_WITH_MANY_INDEXES;
  return [
    ...(isHuge
      ? [`${path}: with so many completions and such parallelism, the status may outgrow the size limit`]
      : []),
    ...templateWarnings(`${path}.template.`, spec.template),
  ];
}
