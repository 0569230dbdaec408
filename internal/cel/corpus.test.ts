import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import { expect, test } from "vitest";
import { compileAdmissionExpression, PolicyVariables } from "./admission.ts";
import { BOOL, compile, optionalType, STRING } from "./index.ts";
import { asResource, createTyper } from "./schema-types.ts";

const CORPUS = process.env.PROA_MANIFESTS ?? join(import.meta.dirname, "../../../shared/corpus/manifests");

function* rulesOf(schema, typed) {
  for (const { rule, messageExpression, optionalOldSelf } of schema["x-kubernetes-validations"] ?? []) {
    const self = typed(schema).type;
    const variables = { self, oldSelf: optionalOldSelf ? optionalType(self) : self };
    yield [rule, compile(rule, { variables, resultTypes: [BOOL] })];
    if (messageExpression) yield [messageExpression, compile(messageExpression, { variables, resultTypes: [STRING] })];
  }
  for (const child of [...Object.values(schema.properties ?? {}), schema.items, schema.additionalProperties]) {
    if (typeof child === "object") yield* rulesOf(child, typed);
  }
}

function* expressionsOf({ kind, spec, webhooks = [] }) {
  if (kind === "CustomResourceDefinition") {
    for (const { schema } of spec.versions) yield* rulesOf(asResource(schema.openAPIV3Schema), createTyper());
  }
  const policy = kind === "ValidatingAdmissionPolicy" ? spec : {};
  const scope = { hasParams: true, variables: new PolicyVariables() };
  const compiled = (source, use) => [source, compileAdmissionExpression(source, use, scope)];
  for (const { matchConditions = [] } of [policy, ...webhooks]) {
    for (const { expression } of matchConditions) yield compiled(expression, "matchCondition");
  }
  for (const { name, expression } of policy.variables ?? []) {
    yield compiled(expression, "variable");
    scope.variables.add(name);
  }
  for (const { expression, messageExpression } of policy.validations ?? []) {
    yield compiled(expression, "validation");
    if (messageExpression) yield compiled(messageExpression, "message");
  }
  for (const { valueExpression } of policy.auditAnnotations ?? []) yield compiled(valueExpression, "auditAnnotation");
}

test("every expression in the corpus of manifests compiles", ({ skip }) => {
  skip(!existsSync(CORPUS), `there are no manifests in ${CORPUS}: set PROA_MANIFESTS`);
  const expressions = globSync(`${CORPUS}/**/*.{yaml,yml}`)
    .map((file) => readFileSync(file, "utf8"))
    .filter((text) => /x-kubernetes-validations|[eE]xpression:/.test(text))
    .flatMap((text) => loadAll(text))
    .flatMap((object) => [...expressionsOf(object ?? {})]);
  console.info(`${expressions.length} expressions`);
  expect(expressions).not.toHaveLength(0);
  expect(expressions.flatMap(([source, { error }]) => (error ? [`${source}: ${error}`] : []))).toEqual([]);
});
