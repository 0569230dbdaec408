import { type FieldError, forbidden, invalid, required } from "../../../api/field-error.ts";
import type { PodTemplateSpec } from "../../../api/generated/core-v1.ts";
import type { LabelSelector } from "../../../api/generated/meta-v1.ts";
import { clone } from "../../../api/json.ts";
import { matchesSelector } from "../../../api/labels.ts";
import type { KubeObject } from "../../../api/object.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { checkPodTemplate } from "../pod/checks/spec.ts";
import { sameSpec } from "../pod/equality.ts";
import { dropGatedSpecFields } from "../pod/gated-fields.ts";
import { hostnameWarnings, templateWarnings } from "../pod/warnings.ts";
import { checkOneOf } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { checkLabelSelector } from "../validation/labels.ts";

/** What all kinds that make pods from `spec.template` have in common. */
export interface Workload extends KubeObject {
  spec: { template?: PodTemplateSpec };
  status: object;
}

/** The spec is the user's and the status the controller's, and `generation` counts changes to the spec. */
export function workloadRules<T extends Workload>(emptyStatus: T["status"]) {
  return {
    ignoredFields: ["status"],
    prepareForCreate(object: T): void {
      object.metadata.generation = 1;
      object.status = { ...emptyStatus };
      if (object.spec.template) dropGatedSpecFields(object.spec.template.spec, undefined);
    },
    prepareForUpdate(object: T, old: T): void {
      object.status = clone(old.status);
      if (object.spec.template) dropGatedSpecFields(object.spec.template.spec, old.spec.template?.spec);
      if (!sameSpec(object.spec, old.spec)) raiseGeneration(object, old);
    },
    warnings: (object: T, old: T | undefined): string[] => [
      ...(old ? [] : hostnameWarnings(object.metadata.name)),
      ...podWarnings(object, old),
    ],
  } satisfies Partial<Strategy<T>>;
}

export function raiseGeneration(object: KubeObject, old: KubeObject): void {
  object.metadata.generation = (old.metadata.generation ?? 0) + 1;
}

/** An update that leaves the spec alone is not warned again. */
export function podWarnings({ metadata, spec }: Workload, old: Workload | undefined): string[] {
  if (spec.template === undefined || metadata.generation === old?.metadata.generation) return [];
  return templateWarnings("spec.template.", spec.template);
}

interface SelectingSpec {
  selector?: LabelSelector | null;
  template: PodTemplateSpec;
}

/** A faulty selector hides the template's own faults, as it does upstream. */
export function checkSelectorAndTemplate(spec: SelectingSpec, old: SelectingSpec | undefined): FieldError[] {
  const { selector, template } = spec;
  const errors = checkSelector(selector);
  if (isMalformed(selector)) return errors;
  return [...errors, ...checkSelects(selector, template), ...checkServiceTemplate(template, old?.template)];
}

export function checkSelector(selector: LabelSelector | undefined | null): FieldError[] {
  const path = "spec.selector";
  if (!selector) return [required(path, "say which labels the pods have")];
  if (!selector.matchLabels && !selector.matchExpressions) {
    return [invalid(path, selector, "would select every pod: give matchLabels or matchExpressions")];
  }
  const errors = checkLabelSelector(path, selector);
  return [...errors, ...when(errors.length > 0, invalid(path, selector, "must be a valid label selector"))];
}

export function isMalformed(selector: LabelSelector | undefined | null): boolean {
  return checkLabelSelector("", selector).length > 0;
}

export function checkSelects(
  selector: LabelSelector | undefined | null,
  { metadata: { labels } }: PodTemplateSpec,
  path = "spec.template",
): FieldError[] {
  const why = "must have the labels that spec.selector asks for";
  return when(!matchesSelector(selector, labels), invalid(`${path}.metadata.labels`, labels ?? null, why));
}

/** The template of pods that are meant to run until they are deleted. */
export function checkServiceTemplate(template: PodTemplateSpec, old: PodTemplateSpec | undefined): FieldError[] {
  return [...checkPodTemplate("spec.template", template, old), ...checkKeepsRunning(template)];
}

export function checkKeepsRunning({ spec }: PodTemplateSpec): FieldError[] {
  return [
    ...checkOneOf("spec.template.spec.restartPolicy", spec.restartPolicy, ["Always"]),
    ...when(
      spec.activeDeadlineSeconds !== undefined,
      forbidden("spec.template.spec.activeDeadlineSeconds", "is for pods that end: remove it, or use a Job"),
    ),
  ];
}
