import { type FieldError, invalid, required } from "../../../api/field-error.ts";
import type { Job } from "../../../api/generated/batch-v1.ts";
import { matchesSelector } from "../../../api/labels.ts";
import { checkSelects, isMalformed } from "../apps/workload.ts";
import { when } from "../validation/combinators.ts";
import { checkLabelSelector } from "../validation/labels.ts";

const PREFIX = "batch.kubernetes.io/";

function generatedLabels({ metadata: { name, uid } }: Job, prefixes = ["", PREFIX]): [string, string][] {
  return prefixes.flatMap((prefix): [string, string][] => [
    [`${prefix}controller-uid`, uid],
    [`${prefix}job-name`, name],
  ]);
}

/** Gives a new Job's pods labels that no other Job's have. A label that is set stays, for validation to judge. */
export function generateSelector(job: Job): void {
  const { spec } = job;
  if (spec.manualSelector) return;
  // In place: a Job with no labels of its own shares this map, and so gets these too.
  spec.template.metadata.labels ??= {};
  for (const [key, value] of generatedLabels(job)) spec.template.metadata.labels[key] ??= value;
  const matchLabels = { [`${PREFIX}controller-uid`]: job.metadata.uid, ...spec.selector?.matchLabels };
  spec.selector = { ...spec.selector, matchLabels };
}

export function checkJobSelector(job: Job, old: Job | undefined): FieldError[] {
  const { selector, template, manualSelector } = job.spec;
  return [
    ...(selector && !manualSelector ? checkGenerated(job, old) : []),
    ...when(!selector, required("spec.selector", "give it, or leave manualSelector unset on create")),
    ...(isMalformed(selector) ? checkLabelSelector("spec.selector", selector) : checkSelects(selector, template)),
  ];
}

function checkGenerated(job: Job, old: Job | undefined): FieldError[] {
  const { selector, template } = job.spec;
  const { labels = {} } = template.metadata;
  // Jobs from before the prefixed labels came have only the plain ones.
  const isOlder = old && generatedLabels(old, [PREFIX]).some(([key]) => !old.spec.template.metadata.labels?.[key]);
  const expected = generatedLabels(job, isOlder ? [""] : undefined);
  const fix = "remove it, or set manualSelector: true";
  return [
    ...expected.flatMap(([key, value]) => {
      const path = `spec.template.metadata.labels[${key}]`;
      if (labels[key] === undefined) return [required(path, `must be '${value}'`)];
      return when(labels[key] !== value, invalid(path, labels[key], `must be '${value}': ${fix}`));
    }),
    ...when(
      !isMalformed(selector) && !matchesSelector(selector, Object.fromEntries(expected)),
      invalid("spec.selector", selector, `is made by the server: ${fix}`),
    ),
  ];
}
