import { type FieldError, forbidden, invalid, required } from "../../../api/field-error.ts";
import {
  type ValidatingAdmissionPolicyBinding as Binding,
  type ParamRef,
  type ValidatingAdmissionPolicyBindingSpec as Spec,
  VALIDATING_ADMISSION_POLICY_BINDINGS,
} from "../../../api/generated/admissionregistration-v1.ts";
import { formatSelector } from "../../../api/labels.ts";
import { dnsSubdomainErrors, pathSegmentErrors } from "../../../api/names.ts";
import type { RequestContext } from "../../apiserver/cluster.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { countSpecChange, startGeneration } from "../networking/generation.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkEach, checkOneOf, uniqueness } from "../validation/basics.ts";
import { fields, ifSet, optionalName, present, requiredName, requiredOneOf, when } from "../validation/combinators.ts";
import { checkLabelSelector } from "../validation/labels.ts";
import { checkMatchResources, setMatchingDefaults } from "./matching.ts";
import { checkMayReadParams } from "./param-access.ts";

export const policyBindingStrategy: Strategy<Binding> = {
  resource: VALIDATING_ADMISSION_POLICY_BINDINGS,
  allowsBareFinalizers: true,
  requiresResourceVersion: true,
  setDefaults({ spec }) {
    if (spec.matchResources) setMatchingDefaults(spec.matchResources);
  },
  prepareForCreate: startGeneration,
  prepareForUpdate: countSpecChange,
  validate: checkBinding,
  validateUpdate: (binding, _old, context) => checkBinding(binding, context),
  columns: [
    nameColumn,
    { name: "PolicyName", description: "The policy that it puts in force.", cell: ({ spec }) => spec.policyName ?? "" },
    { name: "ParamRef", description: "The objects that hold its parameters.", cell: paramRefText },
    ageColumn,
  ],
};

async function checkBinding({ spec }: Binding, context: RequestContext) {
  const errors = checkSpec("spec", spec);
  return errors.length > 0 ? errors : await checkMayReadParams(spec, context);
}

const checkSpec = fields<Spec>({
  policyName: requiredName(dnsSubdomainErrors),
  paramRef: ifSet<ParamRef>(
    checkNameOrSelector,
    fields<ParamRef>({
      name: optionalName(pathSegmentErrors),
      selector: checkLabelSelector,
      parameterNotFoundAction: requiredOneOf("Deny", "Allow"),
    }),
  ),
  matchResources: checkMatchResources,
  validationActions: checkActions,
});

function checkNameOrSelector(path: string, { name, selector }: ParamRef): FieldError[] {
  if (name === undefined) return when(selector === undefined, required(path, "give either name or selector"));
  if (selector === undefined) return [];
  return ["name", "selector"].map((field) => forbidden(`${path}.${field}`, "give either name or selector, not both"));
}

function checkActions(path: string, actions: string[] = []): FieldError[] {
  const unique = uniqueness();
  const saysTwice = actions.includes("Deny") && actions.includes("Warn");
  return [
    ...present(path, actions),
    ...checkEach(path, actions, (at, it) => [...checkOneOf(at, it, ["Audit", "Deny", "Warn"]), ...unique(at, it)]),
    ...when(saysTwice, invalid(path, actions, "must not have both Deny and Warn, which would say the same twice")),
  ];
}

function paramRefText({ spec: { paramRef } }: Binding): string {
  if (paramRef?.name) return `${paramRef.namespace ?? "*"}/${paramRef.name}`;
  return paramRef?.selector ? formatSelector(paramRef.selector) || "<all>" : "<unset>";
}
