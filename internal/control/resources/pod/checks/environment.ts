import { type FieldError, invalid, required } from "../../../../api/field-error.ts";
import type * as core from "../../../../api/generated/core-v1.ts";
import { dnsSubdomainErrors, type NameRule } from "../../../../api/names.ts";
import { checkEach, checkName, checkRequired } from "../../validation/basics.ts";
import { each, fields, ifSet, optionalName, requiredName, when } from "../../validation/combinators.ts";
import { dataKeyErrors } from "../../validation/data-keys.ts";
import { checkFieldRef, checkResourceFieldRef } from "./downward-api.ts";

const variableNameErrors: NameRule = (name) =>
  /[^ -<>-~]/.test(name) ? ["must use printable ASCII characters other than '='"] : [];

const keyRef = fields<core.SecretKeySelector>({
  name: (path, name = "") => checkName(path, name, dnsSubdomainErrors),
  key: requiredName(dataKeyErrors),
});

const checkSources = fields<core.EnvVarSource>({
  fieldRef: ifSet((path, selector) => checkFieldRef(path, selector, "variable")),
  resourceFieldRef: ifSet((path, selector) => checkResourceFieldRef(path, selector, "variable")),
  configMapKeyRef: keyRef,
  secretKeyRef: keyRef,
});

export const checkEnv = each<core.EnvVar>((path, variable) => [
  ...checkRequired(`${path}.name`, variable.name, variableNameErrors),
  ...checkValueFrom(`${path}.valueFrom`, variable),
]);

function checkValueFrom(path: string, { value, valueFrom }: core.EnvVar): FieldError[] {
  if (valueFrom === undefined) return [];
  const count = Object.values(valueFrom).filter((source) => source !== undefined).length;
  const choice = "must hold exactly one of fieldRef, resourceFieldRef, configMapKeyRef and secretKeyRef";
  const why = count > 0 && value ? "set value or valueFrom, not both" : choice;
  return [...checkSources(path, valueFrom), ...when(count !== 1 || value, invalid(path, "", why))];
}

// Upstream checks these names as it does a `generateName`, so a final hyphen passes.
const wholeRef = fields<core.LocalObjectReference>({
  name: (path, name) =>
    name ? checkName(path, name, () => dnsSubdomainErrors(name.replace(/.-$/s, "a"))) : [required(path)],
});

const checkEnvFromSource = fields<core.EnvFromSource>({
  prefix: optionalName(variableNameErrors),
  configMapRef: wholeRef,
  secretRef: wholeRef,
});

export function checkEnvFrom(path: string, sources: core.EnvFromSource[] | undefined): FieldError[] {
  return checkEach(path, sources, (at, source) => [
    ...checkEnvFromSource(at, source),
    ...when(
      !source.configMapRef === !source.secretRef,
      invalid(path, "", "each item must hold exactly one of configMapRef and secretRef"),
    ),
  ]);
}
