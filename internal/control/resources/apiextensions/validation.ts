import { isConditionTrue } from "../../../api/conditions.ts";
import { type FieldError, invalid, required } from "../../../api/field-error.ts";
import type {
  CustomResourceDefinition,
  CustomResourceDefinitionNames,
  CustomResourceDefinitionSpec,
} from "../../../api/generated/apiextensions-v1.ts";
import { own } from "../../../api/json.ts";
import { dns1035LabelErrors, dnsSubdomainErrors, type NameRule } from "../../../api/names.ts";
import { kindErrors } from "../../apiserver/custom/schema/embedded.ts";
import { loadEnginesFor } from "../../apiserver/custom/schema/engines.ts";
import { checkEach, checkImmutable, checkName, checkRequired } from "../validation/basics.ts";
import { each, fields, optionalName, present, requiredOneOf, when } from "../validation/combinators.ts";
import { checkFixedName } from "../validation/fixed-name.ts";
import { checkAgainstOld, lateRule } from "../validation/late-rules.ts";
import { APPROVAL, approvalOf, isProtectedGroup } from "./approval.ts";
import { checkConversion } from "./conversion.ts";
import { checkVersions } from "./versions.ts";

// A large schema can repeat one mistake without end.
const MAX_ERRORS = 1000;

export async function checkDefinition(
  definition: CustomResourceDefinition,
  old?: CustomResourceDefinition,
): Promise<FieldError[]> {
  const { metadata, spec } = definition;
  for (const { schema } of [...(spec.versions ?? []), ...(old?.spec.versions ?? [])]) {
    await loadEnginesFor(schema?.openAPIV3Schema ?? {});
  }
  const isEstablished = isConditionTrue(old?.status.conditions, "Established");
  const check = (which: CustomResourceDefinition): FieldError[] =>
    which === definition ? checkSpec(spec, old?.spec, isEstablished) : checkSpec(which.spec, undefined, isEstablished);
  return [
    ...(old === undefined
      ? checkFixedName(metadata, `${spec.names.plural}.${spec.group}`, "spec.names.plural and spec.group")
      : checkUnchanged(spec, old.spec, isEstablished)),
    ...checkAgainstOld(definition, old, check).slice(0, MAX_ERRORS),
    ...checkStatus(definition),
    ...checkStoredVersions(definition),
    ...checkApproval(definition, old),
  ];
}

export function checkStatus({ status }: CustomResourceDefinition): FieldError[] {
  return checkNames("status.acceptedNames", status.acceptedNames);
}

const groupErrors: NameRule = (group) => {
  const errors = dnsSubdomainErrors(group);
  return errors.length > 0 || group.includes(".") ? errors : ["must be a domain with a dot, as in 'example.com'"];
};

const checkAllNamed = fields<CustomResourceDefinitionNames>({
  plural: present,
  singular: present,
  kind: present,
  listKind: present,
});

function checkSpec(
  spec: CustomResourceDefinitionSpec,
  old: CustomResourceDefinitionSpec | undefined,
  isEstablished: boolean,
): FieldError[] {
  const why = "must be false: set x-kubernetes-preserve-unknown-fields in the schema instead";
  return [
    ...checkRequired("spec.group", spec.group, groupErrors),
    ...requiredOneOf("Cluster", "Namespaced")("spec.scope", spec.scope),
    ...checkAllNamed("spec.names", spec.names),
    ...checkNames("spec.names", spec.names),
    ...lateRule("pruning", when(spec.preserveUnknownFields, invalid("spec.preserveUnknownFields", true, why))),
    ...checkConversion(spec, isEstablished),
    ...checkVersions(spec, old),
  ];
}

function checkNames(path: string, names: CustomResourceDefinitionNames): FieldError[] {
  const label = optionalName(dns1035LabelErrors);
  return [
    ...label(`${path}.plural`, names.plural || undefined),
    ...label(`${path}.singular`, names.singular),
    ...optionalName(kindErrors)(`${path}.kind`, names.kind || undefined),
    ...(names.listKind === undefined ? [] : checkName(`${path}.listKind`, names.listKind, kindErrors)),
    ...when(names.kind === names.listKind, invalid(`${path}.listKind`, names.listKind, "must differ from kind")),
    ...each(label)(`${path}.shortNames`, names.shortNames),
    ...each(label)(`${path}.categories`, names.categories),
  ];
}

/** Stored instances depend on the scope and the kind, so these are fixed once there can be any. */
function checkUnchanged(
  spec: CustomResourceDefinitionSpec,
  old: CustomResourceDefinitionSpec,
  isEstablished: boolean,
): FieldError[] {
  return [
    ...checkImmutable("spec.group", spec.group, old.group),
    ...checkImmutable("spec.names.plural", spec.names.plural, old.names.plural),
    ...(isEstablished ? checkImmutable("spec.scope", spec.scope, old.scope) : []),
    ...(isEstablished ? checkImmutable("spec.names.kind", spec.names.kind, old.names.kind) : []),
  ];
}

function checkStoredVersions({ spec, status }: CustomResourceDefinition): FieldError[] {
  const path = "status.storedVersions";
  const stored = status.storedVersions ?? [];
  if (stored.length === 0) return [invalid(path, stored, "must have at least one stored version")];
  const versions = spec.versions ?? [];
  const [known, noted] = [new Set(versions.map(({ name }) => name)), new Set(stored)];
  const unnoted = versions.find(({ name, storage }) => !noted.delete(name) && storage);
  const why = `must appear in spec.versions until its objects are migrated and it is taken out of ${path}`;
  return [
    ...when(unnoted, invalid(path, stored, `must have the storage version ${unnoted?.name}`)),
    ...checkEach(path, stored, (at, name) => when(!known.has(name), invalid(at, name, why))),
  ];
}

function checkApproval(definition: CustomResourceDefinition, old: CustomResourceDefinition | undefined): FieldError[] {
  if (!isProtectedGroup(definition.spec.group)) return [];
  const state = approvalOf(definition);
  if (state === "given" || (old !== undefined && approvalOf(old) === state)) return [];
  const path = `metadata.annotations[${APPROVAL}]`;
  const why = `this group is protected: give the URL of its API review, or a reason that starts with "unapproved"`;
  return [
    state === "missing" ? required(path, why) : invalid(path, own(definition.metadata.annotations, APPROVAL), why),
  ];
}
