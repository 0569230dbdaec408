import { type FieldError, forbidden, invalid } from "../../../../api/field-error.ts";
import type * as core from "../../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../../api/json.ts";
import { hasLabels } from "../../../../api/labels.ts";
import { checkEach } from "../../validation/basics.ts";
import { when } from "../../validation/combinators.ts";
import { sameSpec } from "../equality.ts";
import { checkAnnotationChanges } from "./annotations.ts";
import { checkPod } from "./spec.ts";

export function checkPodUpdate(pod: core.Pod, old: core.Pod): FieldError[] {
  return [...checkPod(pod, old), ...checkAnnotationChanges(pod, old), ...checkSpecChanges(pod.spec, old.spec)];
}

function checkSpecChanges(spec: core.PodSpec, old: core.PodSpec): FieldError[] {
  const resized = (["containers", "initContainers"] as const).find((list) => spec[list]?.length !== old[list]?.length);
  if (resized) return [forbidden(`spec.${resized}`, "a pod keeps the containers that it was created with")];
  const deadline = spec.activeDeadlineSeconds;
  const deadlineError = invalid("spec.activeDeadlineSeconds", deadline ?? null, "can be set or lowered, nothing else");
  if (deadline !== undefined && (deadline < 0 || deadline > (old.activeDeadlineSeconds ?? 2 ** 31 - 1))) {
    return [deadlineError];
  }
  const isGated = old.schedulingGates !== undefined;
  const movesNodes = isGated && !sameSpec(spec.affinity?.nodeAffinity, old.affinity?.nodeAffinity);
  const [fixed = {}, oldFixed = {}] = [spec, old].map((it) => fixedPart(it, isGated, movesNodes));
  return [
    ...when(deadline === undefined && old.activeDeadlineSeconds !== undefined, deadlineError),
    ...checkTolerationsKept(spec, old),
    ...checkNoNewGates(spec, old),
    ...(isGated ? checkPlacementNarrows(spec, old) : []),
    ...(sameSpec(fixed, oldFixed) ? [] : [forbidden("spec", describeFixedFields(fixed, oldFixed))]),
  ];
}

/** The spec without the fields that an update may change. */
function fixedPart(spec: core.PodSpec, isGated: boolean, movesNodes: boolean): Record<string, unknown> {
  const { containers, initContainers, activeDeadlineSeconds, tolerations, schedulingGates, ...rest } = spec;
  const withoutImage = ({ image, ...container }: core.Container) => container;
  const fixed = {
    ...rest,
    containers: containers.map(withoutImage),
    initContainers: initContainers?.map(withoutImage),
  };
  if (!isGated) return fixed;
  const { nodeAffinity, ...affinity } = spec.affinity ?? {};
  return { ...fixed, nodeSelector: undefined, affinity: movesNodes ? affinity : spec.affinity };
}

function describeFixedFields(spec: Record<string, unknown>, old: Record<string, unknown>): string {
  const changed = Object.keys({ ...old, ...spec }).filter(
    (key) => !sameSpec({ [key]: spec[key] }, { [key]: old[key] }),
  );
  return (
    "pod updates may not change fields other than the containers' images, activeDeadlineSeconds and added " +
    `tolerations, but this one changes ${changed.join(", ")}: delete the pod and create it again`
  );
}

function checkTolerationsKept({ tolerations = [] }: core.PodSpec, old: core.PodSpec): FieldError[] {
  const identity = ({ key, operator, value, effect }: core.Toleration) =>
    JSON.stringify([key, operator, value, effect]);
  const kept = new Set(tolerations.map(identity));
  return when(
    old.tolerations?.some((toleration) => !kept.has(identity(toleration))),
    forbidden("spec.tolerations", "an existing toleration must stay, and only its tolerationSeconds may change"),
  );
}

function checkNoNewGates({ schedulingGates = [] }: core.PodSpec, old: core.PodSpec): FieldError[] {
  const added = new Map(schedulingGates.map(({ name }, index) => [name, index]));
  for (const { name } of old.schedulingGates ?? []) added.delete(name);
  return [...added.values()].map((index) =>
    forbidden(`spec.schedulingGates[${index}].name`, "gates can be removed from a pod, but not added"),
  );
}

/** While a pod waits at a gate, it may be told to fit fewer nodes, but never more. */
function checkPlacementNarrows(spec: core.PodSpec, old: core.PodSpec): FieldError[] {
  const termsOf = ({ affinity }: core.PodSpec) =>
    affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const [terms, oldTerms] = [termsOf(spec), termsOf(old)];
  const path = "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";
  return [
    ...when(
      !hasLabels(old.nodeSelector, spec.nodeSelector),
      invalid("spec.nodeSelector", spec.nodeSelector ?? null, "labels can be added, but not changed or removed"),
    ),
    ...(oldTerms.length > 0 && terms.length !== oldTerms.length
      ? [invalid(path, terms, "terms cannot be added or removed once there are some")]
      : checkEach(path, oldTerms, (at, oldTerm, index) =>
          when(!extendsTerm(terms[index], oldTerm), invalid(at, terms[index], "can only gain requirements at its end")),
        )),
  ];
}

function extendsTerm(term: core.NodeSelectorTerm = {}, old: core.NodeSelectorTerm): boolean {
  const lists = ["matchExpressions", "matchFields"] as const;
  // An empty term matches no node, so any requirement would widen it.
  if (lists.every((list) => !old[list])) return lists.every((list) => !term[list]);
  return lists.every((list) => semanticEqual(term[list]?.slice(0, old[list]?.length ?? 0), old[list]));
}
