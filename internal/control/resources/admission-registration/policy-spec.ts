import { type FieldError, invalid, required } from "../../../api/field-error.ts";
import type {
  AuditAnnotation,
  ParamKind,
  ValidatingAdmissionPolicySpec as Spec,
  Validation,
  Variable,
} from "../../../api/generated/admissionregistration-v1.ts";
import { dns1035LabelErrors, dnsSubdomainErrors, type NameRule, qualifiedNameErrors } from "../../../api/names.ts";
import { RESERVED_WORDS } from "../../../cel/types.ts";
import { checkEach, checkName, uniqueness } from "../validation/basics.ts";
import { type Check, each, fields, oneOf, present, requiredName, when } from "../validation/combinators.ts";
import { checkMatchConditions, type Expression, expressionsOfConditions, nonBlank } from "./expressions.ts";
import { checkFailurePolicy, checkMatchResources } from "./matching.ts";

const MAX_AUDIT_ANNOTATIONS = 20;
const MAX_AUDIT_EXPRESSION_BYTES = 5 * 1024;

/** All but what compiling the expressions finds. */
export function checkPolicySpec(spec: Spec, policyName: string): FieldError[] {
  const doesNothing = !spec.validations?.length && !spec.auditAnnotations?.length;
  const why = "a policy needs at least one validation or audit annotation";
  return [
    ...checkFields("spec", spec),
    ...checkAuditAnnotations("spec.auditAnnotations", spec.auditAnnotations ?? [], policyName),
    ...(doesNothing ? [required("spec.validations", why), required("spec.auditAnnotations", why)] : []),
  ];
}

/** In the order in which they are compiled. */
export function expressionsOfPolicy({ matchConditions, variables, validations, auditAnnotations }: Spec): Expression[] {
  return [
    ...expressionsOfConditions("spec", matchConditions),
    ...(variables ?? []).map(({ name, expression: source }, index): Expression => {
      return { path: `spec.variables[${index}].expression`, source, use: "variable", name };
    }),
    ...(validations ?? []).flatMap(({ expression, messageExpression = "" }, index): Expression[] => [
      { path: `spec.validations[${index}].expression`, source: expression, use: "validation" },
      { path: `spec.validations[${index}].messageExpression`, source: messageExpression, use: "message" },
    ]),
    ...(auditAnnotations ?? []).map(({ valueExpression }, index): Expression => {
      const source = isTooLong(valueExpression) ? "" : valueExpression.trim();
      return { path: `spec.auditAnnotations[${index}].valueExpression`, source, use: "auditAnnotation" };
    }),
  ];
}

const apiVersionErrors: NameRule = (text) => {
  const [version = "", group = "", ...more] = text.split("/").reverse();
  if (more.length > 0) return ["must be a version, or a group and a version, as in 'apps/v1'"];
  return [...(group === "" ? [] : dnsSubdomainErrors(group)), ...dns1035LabelErrors(version)];
};

const unsetOrNonBlank: Check<string | undefined> = (path, text) =>
  when(text?.trim() === "", invalid(path, text, "must not be blank: write some text, or leave it out"));

function checkVariableName(path: string, name: string): FieldError[] {
  if (name.trim() === "") return [required(path)];
  const isIdentifier = /^[a-zA-Z_]\w*$/.test(name) && !RESERVED_WORDS.has(name);
  return when(!isIdentifier, invalid(path, name, "must be a CEL identifier, and no reserved word"));
}

const checkFields = fields<Spec>({
  failurePolicy: checkFailurePolicy,
  paramKind: fields<ParamKind>({
    apiVersion: requiredName(apiVersionErrors),
    kind: requiredName((kind) => dns1035LabelErrors(kind.toLowerCase()).map((why) => `apart from its case, ${why}`)),
  }),
  matchConstraints: (path, matching) =>
    matching === undefined
      ? [required(path)]
      : [...checkMatchResources(path, matching), ...present(`${path}.resourceRules`, matching.resourceRules)],
  matchConditions: checkMatchConditions,
  variables: each(fields<Variable>({ name: checkVariableName, expression: nonBlank })),
  validations: each(
    fields<Validation>({
      expression: nonBlank,
      messageExpression: unsetOrNonBlank,
      message: (path, message) => [
        ...unsetOrNonBlank(path, message),
        ...when(/[\r\n]/.test(message?.trim() ?? ""), invalid(path, message, "must be one line")),
      ],
      reason: oneOf("Forbidden", "Invalid", "RequestEntityTooLarge"),
    }),
  ),
});

function checkAuditAnnotations(path: string, annotations: AuditAnnotation[], policyName: string): FieldError[] {
  const unique = uniqueness();
  const tooMany = invalid(path, annotations.length, `must have at most ${MAX_AUDIT_ANNOTATIONS} items`);
  const tooLong = `must have at most ${MAX_AUDIT_EXPRESSION_BYTES} bytes`;
  return [
    ...when(annotations.length > MAX_AUDIT_ANNOTATIONS, tooMany),
    ...checkEach(path, annotations, (at, { key, valueExpression }) => [
      ...checkName(`${at}.key`, `${policyName}/${key}`, qualifiedNameErrors),
      ...unique(`${at}.key`, key),
      ...nonBlank(`${at}.valueExpression`, valueExpression),
      ...when(isTooLong(valueExpression), required(`${at}.valueExpression`, tooLong)),
    ]),
  ];
}

function isTooLong(auditExpression: string): boolean {
  return Buffer.byteLength(auditExpression.trim()) > MAX_AUDIT_EXPRESSION_BYTES;
}
