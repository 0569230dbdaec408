import { type FieldError, forbidden, immutable, invalid, required } from "../../../api/field-error.ts";
import type { ObjectMeta, OwnerReference } from "../../../api/generated/meta-v1.ts";
import { dnsLabelErrors, type NameRule, qualifiedNameErrors } from "../../../api/names.ts";
import { FOREGROUND_FINALIZER, ORPHAN_FINALIZER } from "../../../api/owners.ts";
import { checkEach, checkName, checkNonNegative, checkRequired } from "./basics.ts";
import { checkAnnotations, checkLabels } from "./labels.ts";
import { checkManagers } from "./managers.ts";

const STANDARD_FINALIZERS = ["kubernetes", ORPHAN_FINALIZER, FOREGROUND_FINALIZER];

export interface MetadataRules {
  namespaced: boolean;
  nameErrors: NameRule;
}

export function checkObjectMeta(
  path: string,
  metadata: ObjectMeta,
  { namespaced, nameErrors }: MetadataRules,
): FieldError[] {
  const { name } = metadata;
  return [
    ...checkNamePrefix(path, metadata, nameErrors),
    ...(name
      ? checkName(`${path}.name`, name, nameErrors)
      : [required(`${path}.name`, "name or generateName is required")]),
    ...(namespaced ? checkRequired(`${path}.namespace`, metadata.namespace, dnsLabelErrors) : []),
    ...checkNonNegative(`${path}.generation`, metadata.generation),
    ...checkLabels(`${path}.labels`, metadata.labels),
    ...checkAnnotations(`${path}.annotations`, metadata.annotations),
    ...checkOwners(`${path}.ownerReferences`, metadata.ownerReferences ?? []),
    ...checkFinalizers(`${path}.finalizers`, metadata.finalizers ?? []),
    ...checkManagers(`${path}.managedFields`, metadata.managedFields),
  ];
}

export function checkNamePrefix(path: string, { generateName }: ObjectMeta, nameErrors: NameRule): FieldError[] {
  if (!generateName) return [];
  return checkName(`${path}.generateName`, generateName, (prefix) => nameErrors(asWholeName(prefix)));
}

export function checkObjectMetaUpdate(path: string, metadata: ObjectMeta, old: ObjectMeta): FieldError[] {
  const had = new Set(old.finalizers);
  const added = old.deletionTimestamp === undefined ? [] : (metadata.finalizers ?? []).filter((name) => !had.has(name));
  const fixed = [
    "name",
    "namespace",
    "uid",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
  ] as const;
  const why = `no new finalizers can be added if the object is being deleted, found ${JSON.stringify(added)}`;
  return [
    ...(added.length > 0 ? [forbidden(`${path}.finalizers`, why)] : []),
    ...fixed
      .filter((field) => metadata[field] !== old[field])
      .map((field) => immutable(`${path}.${field}`, metadata[field])),
  ];
}

/** Most built-in kinds take no finalizer without a domain, but for Kubernetes's own. */
export function checkFinalizerDomains(path: string, { finalizers }: ObjectMeta): FieldError[] {
  return checkEach(`${path}.finalizers`, finalizers, (itemPath, name) => {
    if (name.includes("/") || STANDARD_FINALIZERS.includes(name)) return [];
    return [invalid(itemPath, name, "must start with a domain of yours, as in 'example.com/cleanup'")];
  });
}

// A prefix may end in a dash, since more follows.
function asWholeName(prefix: string): string {
  return prefix.length > 1 && prefix.endsWith("-") ? `${prefix.slice(0, -2)}a` : prefix;
}

function checkOwners(path: string, owners: readonly OwnerReference[]): FieldError[] {
  const controllers = owners.filter(({ controller }) => controller === true);
  return [
    ...owners.flatMap((owner) => checkOwner(path, owner)),
    ...(controllers.length > 1 ? [invalid(path, owners, "Only one reference can have Controller set to true")] : []),
  ];
}

function checkOwner(path: string, owner: OwnerReference): FieldError[] {
  const hasVersion = /^(?:[^/]*\/)?[^/]+$/.test(owner.apiVersion);
  const empty = (["kind", "name", "uid"] as const).filter((field) => owner[field] === "");
  return [
    ...(hasVersion ? [] : [invalid(`${path}.apiVersion`, owner.apiVersion, "must name a version, as in 'apps/v1'")]),
    ...empty.map((field) => invalid(`${path}.${field}`, "", "must not be empty")),
    ...(owner.apiVersion === "v1" && owner.kind === "Event"
      ? [invalid(path, owner, "an Event cannot be an owner")]
      : []),
  ];
}

function checkFinalizers(path: string, finalizers: readonly string[]): FieldError[] {
  const clash = finalizers.includes(ORPHAN_FINALIZER) && finalizers.includes(FOREGROUND_FINALIZER);
  return [
    ...finalizers.flatMap((name) => checkName(path, name, qualifiedNameErrors)),
    ...(clash ? [invalid(path, finalizers, `cannot hold both ${ORPHAN_FINALIZER} and ${FOREGROUND_FINALIZER}`)] : []),
  ];
}
