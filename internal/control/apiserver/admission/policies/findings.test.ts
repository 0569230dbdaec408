import { expect, test } from "vitest";
import { Findings } from "./findings.ts";
import { judge } from "./judge.ts";

test("the Audit action and auditAnnotations are kept on the request, with each binding's value once", async () => {
  const spec = {
    paramKind: { apiVersion: "v1", kind: "ConfigMap" },
    validations: [{ expression: "true" }, { expression: "params != 'b'", message: "not b" }],
    auditAnnotations: [
      { key: "seen", valueExpression: "' ' + string(params)" },
      { key: "none", valueExpression: "null" },
    ],
  };
  const annotations = new Map();
  const request = { audit: { annotate: (key, value) => annotations.set(key, value) } };
  const findings = new Findings({ scope: { request } });
  for (const [index, params] of ["a", "b", "a"].entries()) {
    const binding = { metadata: { name: `b${index}` }, spec: { validationActions: ["Audit"] } };
    findings.add({ metadata: { name: "p" }, spec }, binding, await judge(spec, { inputs: { params } }, null));
  }
  findings.conclude();
  const failure = { message: "not b", policy: "p", binding: "b1", expressionIndex: 1, validationActions: ["Audit"] };
  expect(Object.fromEntries(annotations)).toEqual({
    "p/seen": "a, b",
    "validation.policy.admission.k8s.io/validation_failure": JSON.stringify([failure]),
  });
});
