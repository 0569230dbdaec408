import { expect } from "vitest";
import { admissionEnvironment, compileAdmissionExpression } from "../../../internal/cel/admission.ts";
import { compile, listOf } from "../../../internal/cel/index.ts";
import { configMap, enforce, inputsFor, openNamespace } from "./policies.ts";

const FAILS = "(fails)";
const shown = (value: string) => `'%s'.format([[type(${value}), ${value}]])`;

/** Runs each expression that compiles, on upstream and here, and compares the type and the value. */
export async function expectSameValues(upstream, expressions: string[]): Promise<void> {
  const api = await openNamespace(upstream);
  const compiled = expressions
    .map((source) => ({ source, program: compileAdmissionExpression(source, "variable", {}).program }))
    .filter(({ source, program }) => program !== undefined && !source.includes("authorizer"));
  const messageExpression = shown("dyn(variables)[object.data.asked]");
  const ask = await enforce(api, {
    variables: compiled.map(({ source }, index) => ({ name: `v${index}`, expression: source })),
    validations: [{ expression: "false", message: FAILS, messageExpression }],
  });
  const show = compile(shown("object[0]"), admissionEnvironment("message", {})).program;
  const differing = [];
  for (const [index, { source, program }] of compiled.entries()) {
    const data = { asked: `v${index}` };
    const { value, error } = program.evaluate(inputsFor(configMap(api, data)));
    const here = error === undefined ? (show.evaluate({ object: listOf([value]) }).value ?? FAILS) : FAILS;
    const there = await ask(data);
    if (here !== there) differing.push(`${source.slice(0, 200)}   upstream ${there}, proa ${here}`);
  }
  expect(compiled).not.toHaveLength(0);
  expect(differing.join("\n")).toBe("");
}
