import { type FieldError, forbidden, invalid } from "../../../../api/field-error.ts";
import type { Pod, PodTemplateSpec, Toleration } from "../../../../api/generated/core-v1.ts";
import { isRecord, own } from "../../../../api/json.ts";
import { isMirrorPod, MIRROR_ANNOTATION } from "../../../../api/pod-references.ts";
import { when } from "../../validation/combinators.ts";
import { lateRule } from "../../validation/late-rules.ts";
import { checkTolerations } from "../../validation/tolerations.ts";
import { APPARMOR_ANNOTATION_PREFIX, checkProfileAnnotations } from "../profiles.ts";

/** The annotations that mean something on a pod. */

const TOLERATIONS = "scheduler.alpha.kubernetes.io/tolerations";
const DELETION_COST = "controller.kubernetes.io/pod-deletion-cost";

export function checkPodAnnotations(path: string, pod: PodTemplateSpec): FieldError[] {
  const { annotations } = pod.metadata;
  if (annotations === undefined) return [];
  const cost = annotations[DELETION_COST] ?? "0";
  const isCost = /^(?:0|-\d+|[1-9]\d*)$/.test(cost) && Number(cost) === (Number(cost) | 0);
  return [
    ...when(
      isMirrorPod(pod) && !pod.spec.nodeName,
      invalid(`${path}[${MIRROR_ANNOTATION}]`, annotations[MIRROR_ANNOTATION], "a mirror pod needs spec.nodeName"),
    ),
    ...checkTolerationsText(path, annotations[TOLERATIONS]),
    ...lateRule("deletion cost", when(!isCost, invalid(`${path}[${DELETION_COST}]`, cost, "must be a 32-bit integer"))),
    ...checkProfileAnnotations(path, pod),
  ];
}

function checkTolerationsText(path: string, text: string | undefined): FieldError[] {
  if (!text) return [];
  const tolerations = parseTolerations(text);
  if (tolerations === undefined) return [invalid(path, TOLERATIONS, "must hold a JSON list of tolerations")];
  return checkTolerations(`${path}.${TOLERATIONS}`, tolerations);
}

function parseTolerations(text: string): Toleration[] | undefined {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text, (_key, value: unknown) => value ?? undefined) ?? [];
  } catch {
    return undefined;
  }
  const isToleration = (item: unknown): item is Toleration =>
    isRecord(item) &&
    [item.key, item.operator, item.value, item.effect].every((it) => it === undefined || typeof it === "string") &&
    Number.isInteger(item.tolerationSeconds ?? 0);
  const items = Array.isArray(parsed) ? Array.from(parsed, (item: unknown) => item ?? {}) : undefined;
  return items?.every(isToleration) ? items : undefined;
}

/** What a kubelet has acted on cannot be added, changed or removed afterwards. */
export function checkAnnotationChanges({ metadata }: Pod, { metadata: before }: Pod): FieldError[] {
  return Object.keys({ ...before.annotations, ...metadata.annotations })
    .filter((key) => key === MIRROR_ANNOTATION || key.startsWith(APPARMOR_ANNOTATION_PREFIX))
    .filter((key) => own(metadata.annotations, key) !== own(before.annotations, key))
    .map((key) => forbidden(`metadata.annotations[${key}]`, "is fixed when the pod is created"));
}
