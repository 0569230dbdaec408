import { conform } from "../../../api/codec/conform.ts";
import { duplicate, type FieldError, invalid, required } from "../../../api/field-error.ts";
import type { Node, NodeSpec, Taint } from "../../../api/generated/core-v1.ts";
import type { OwnerReference } from "../../../api/generated/meta-v1.ts";
import { own } from "../../../api/json.ts";
import { labelValueErrors, qualifiedNameErrors } from "../../../api/names.ts";
import { structOf } from "../../../api/schema.ts";
import { checkEach, checkName, uniqueness } from "../validation/basics.ts";
import { requiredOneOf, when } from "../validation/combinators.ts";
import { TAINT_EFFECTS } from "../validation/tolerations.ts";

/** What keeps pods off a node: its taints, and the two annotations that came before them. */

const TAINTS = "scheduler.alpha.kubernetes.io/taints";
const AVOID_PODS = "scheduler.alpha.kubernetes.io/preferAvoidPods";
const ANNOTATIONS_PATH = "metadata.annotations";

const checkEffect = requiredOneOf(...TAINT_EFFECTS);

export function checkTaints(path: string, taints: Taint[] | undefined): FieldError[] {
  const unique = uniqueness();
  return checkEach(path, taints, (at, taint) => [
    ...checkName(`${at}.key`, taint.key, qualifiedNameErrors),
    ...checkName(`${at}.value`, taint.value ?? "", labelValueErrors),
    ...checkEffect(`${at}.effect`, taint.effect),
    ...unique(at, JSON.stringify([taint.key, taint.effect])).map(() => duplicate(at, taint)),
  ]);
}

export function checkNodeAnnotations({ metadata: { annotations } }: Node): FieldError[] {
  const [taints, avoidPods] = [own(annotations, TAINTS), own(annotations, AVOID_PODS)];
  return [...(taints ? checkTaintsAnnotation(taints) : []), ...(avoidPods ? checkAvoidPodsAnnotation(avoidPods) : [])];
}

function checkTaintsAnnotation(text: string): FieldError[] {
  let spec: NodeSpec;
  try {
    spec = conform(structOf("core.v1.NodeSpec"), { taints: JSON.parse(text) });
  } catch {
    return [invalid(ANNOTATIONS_PATH, TAINTS, "must be a JSON list of taints")];
  }
  return checkTaints(`${ANNOTATIONS_PATH}.${TAINTS}`, spec.taints);
}

interface AvoidPods {
  preferAvoidPods?: ({ podSignature?: { podController?: OwnerReference } } | null)[] | null;
}

function checkAvoidPodsAnnotation(text: string): FieldError[] {
  const malformed = [
    invalid(`${ANNOTATIONS_PATH}.AvoidPods`, AVOID_PODS, "must be a JSON object with a list preferAvoidPods"),
  ];
  let parsed: AvoidPods | null;
  try {
    parsed = JSON.parse(text);
  } catch {
    return malformed;
  }
  const entries = parsed?.preferAvoidPods ?? [];
  if (typeof parsed !== "object" || Array.isArray(parsed) || !Array.isArray(entries)) return malformed;
  return checkEach(`${ANNOTATIONS_PATH}.${AVOID_PODS}`, entries, (path, entry) => {
    const owner = entry?.podSignature?.podController;
    if (!owner) return [required(`${path}.PodSignature`)];
    const flagPath = `${path}.PodSignature.PodController.Controller`;
    return when(owner.controller !== true, invalid(flagPath, owner.controller ?? null, "must be true"));
  });
}
