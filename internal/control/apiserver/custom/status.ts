import { findCondition, isConditionTrue, withCondition } from "../../../api/conditions.ts";
import type {
  CustomResourceDefinitionCondition as Condition,
  CustomResourceDefinitionStatus,
  CustomResourceDefinitionNames as Names,
} from "../../../api/generated/apiextensions-v1.ts";
import { APPROVAL, approvalOf, isProtectedGroup } from "../../resources/apiextensions/approval.ts";
import type { Outline } from "./definition.ts";

/** The status that a definition should have, given the names that those of its group, itself too, hold now. */
export function planStatus(outline: Outline, taken: Names[], now: string): CustomResourceDefinitionStatus {
  const { status, spec } = outline;
  const { acceptedNames, conflict } = acceptNames(spec.names, status.acceptedNames, taken);
  const wanted = [conflict ?? condition("NamesAccepted", "True", "NoConflicts", "no conflicts found")];
  // Once it is established it stays so, under the names that it has.
  if (conflict === undefined && !isConditionTrue(status.conditions, "Established")) {
    wanted.push(condition("Established", "True", "InitialNamesAccepted", "the initial names have been accepted"));
  } else if (findCondition(status.conditions, "Established") === undefined) {
    wanted.push(condition("Established", "False", "NotAccepted", "not all names are accepted"));
  }
  if (isProtectedGroup(spec.group)) wanted.push(approvalCondition(outline));
  const conditions = wanted.reduce((all, next) => withCondition(all, next, now), status.conditions ?? []);
  return { ...status, acceptedNames, conditions };
}

export function condition(type: string, status: "True" | "False", reason: string, message: string): Condition {
  return { type, status, reason, message };
}

/** Each name is granted by itself. Of several conflicts, the last is the one that shows. */
function acceptNames(wanted: Names, held: Names, taken: Names[]): { acceptedNames: Names; conflict?: Condition } {
  const resources = new Set(
    taken.flatMap(({ plural, singular, shortNames = [] }) => [plural, singular, ...shortNames]),
  );
  const kinds = new Set(taken.flatMap(({ kind, listKind }) => [kind, listKind]));
  const claims = [
    ["plural", "PluralConflict", resources],
    ["singular", "SingularConflict", resources],
    ["shortNames", "ShortNamesConflict", resources],
    ["kind", "KindConflict", kinds],
    ["listKind", "ListKindConflict", kinds],
  ] as const;
  let acceptedNames = { ...held, categories: wanted.categories };
  let conflict: Condition | undefined;
  for (const [field, reason, used] of claims) {
    const had = [held[field] ?? []].flat();
    const clashes = [wanted[field] ?? []].flat().filter((name) => used.has(name) && !had.includes(name));
    const message = clashes.map((name) => `"${name}" is already in use`).join(", ");
    if (clashes.length === 0) acceptedNames = { ...acceptedNames, [field]: wanted[field] };
    else conflict = condition("NamesAccepted", "False", reason, clashes.length > 1 ? `[${message}]` : message);
  }
  return { acceptedNames, conflict };
}

function approvalCondition(outline: Outline): Condition {
  const type = "KubernetesAPIApprovalPolicyConformant";
  const text = outline.metadata.annotations?.[APPROVAL] ?? "";
  const state = approvalOf(outline);
  if (state !== "given") {
    const reason = state === "missing" ? "MissingAnnotation" : "InvalidAnnotation";
    return condition(type, "False", reason, `this group is protected, and needs the annotation ${APPROVAL}`);
  }
  return text.startsWith("unapproved")
    ? condition(type, "False", "UnapprovedAnnotation", `not approved: ${JSON.stringify(text)}`)
    : condition(type, "True", "ApprovedAnnotation", `approved in ${text}`);
}
