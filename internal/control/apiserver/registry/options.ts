import { type FieldError, forbidden, invalid, notSupported, required } from "../../../api/field-error.ts";
import type { DeleteOptions } from "../../../api/generated/meta-v1.ts";
import { badRequestError, invalidError } from "../../../api/status.ts";
import { PATCH_MEDIA_TYPES } from "../../../client/transport.ts";
import { checkManagerName, managerOfAgent } from "../../resources/validation/managers.ts";

/** A request's options, as its query string gives them. */

export interface WriteOptions {
  dryRun: boolean;
  /** The one named, or else the first word of the user agent. */
  fieldManager: string;
  fieldValidation: "Ignore" | "Warn" | "Strict";
  force: boolean;
}

const FIELD_VALIDATIONS = ["Ignore", "Strict", "Warn"] as const;
const PROPAGATION_POLICIES = ["Foreground", "Background", "Orphan"];

export function parseWriteOptions(
  { query, userAgent }: { query: URLSearchParams; userAgent: string },
  kind: "CreateOptions" | "UpdateOptions" | "PatchOptions",
  mediaType = "",
): WriteOptions {
  const manager = query.get("fieldManager") ?? "";
  const given = query.get("fieldValidation") || "Warn";
  const fieldValidation = FIELD_VALIDATIONS.find((known) => known === given);
  const isApply = mediaType === PATCH_MEDIA_TYPES.apply;
  refuseOptions(kind, [
    ...(isApply && manager === "" ? [required("fieldManager", "is required for apply patch")] : []),
    ...(kind === "PatchOptions" && !isApply && query.has("force")
      ? [forbidden("force", "is for apply patches alone")]
      : []),
    ...checkManagerName("fieldManager", manager),
    ...dryRunErrors(query.getAll("dryRun")),
    ...(fieldValidation === undefined ? [notSupported("fieldValidation", given, ["", ...FIELD_VALIDATIONS])] : []),
  ]);
  return {
    dryRun: query.has("dryRun"),
    fieldManager: manager || managerOfAgent(userAgent),
    fieldValidation: fieldValidation ?? "Warn",
    force: booleanParameter(query, "force") ?? false,
  };
}

export function deleteOptionsOf(query: URLSearchParams): DeleteOptions {
  const [uid, resourceVersion] = [query.get("uid") ?? undefined, query.get("resourceVersion") ?? undefined];
  return {
    gracePeriodSeconds: integerParameter(query, "gracePeriodSeconds"),
    orphanDependents: booleanParameter(query, "orphanDependents"),
    propagationPolicy: query.get("propagationPolicy") ?? undefined,
    preconditions: uid === undefined && resourceVersion === undefined ? undefined : { uid, resourceVersion },
    dryRun: query.getAll("dryRun"),
  } as DeleteOptions;
}

export function validateDeleteOptions({
  propagationPolicy: policy,
  orphanDependents,
  dryRun = [],
}: DeleteOptions): void {
  const isSet = policy !== undefined;
  refuseOptions("DeleteOptions", [
    ...(isSet && orphanDependents !== undefined
      ? [invalid("propagationPolicy", policy, "cannot go with orphanDependents")]
      : []),
    ...(isSet && !PROPAGATION_POLICIES.includes(policy)
      ? [notSupported("propagationPolicy", policy, PROPAGATION_POLICIES)]
      : []),
    ...dryRunErrors(dryRun),
  ]);
}

export function refuseOptions(kind: string, errors: FieldError[]): void {
  if (errors.length > 0) throw invalidError({ group: "meta.k8s.io", kind }, "", errors);
}

function dryRunErrors(values: string[]): FieldError[] {
  return values.every((value) => value === "All") ? [] : [notSupported("dryRun", values, ["All"])];
}

/** As upstream has it, any value but `false` and `0` is true. */
export function booleanParameter(query: URLSearchParams, name: string): boolean | undefined {
  const text = query.get(name)?.toLowerCase();
  return text === undefined ? undefined : text !== "false" && text !== "0";
}

export function integerParameter(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  if (!/^[+-]?\d{1,19}$/.test(text))
    throw badRequestError(`${name} must be a whole number, not ${JSON.stringify(text)}`);
  return Math.max(-Number.MAX_SAFE_INTEGER, Math.min(Number.MAX_SAFE_INTEGER, Number(text)));
}

/** 0 for none. */
export function parseResourceVersion(text: string | undefined | null): number {
  if (!text) return 0;
  if (/^\d{1,20}$/.test(text)) return Number(text);
  throw badRequestError(
    `invalid resource version ${JSON.stringify(text)}: pass on one that the server gave, unchanged`,
  );
}
