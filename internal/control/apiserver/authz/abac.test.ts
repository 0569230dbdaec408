import { expect, test } from "vitest";
import { parseAbacPolicies } from "./abac.ts";

const policy = (spec) => `{"apiVersion":"abac.authorization.kubernetes.io/v1beta1","kind":"Policy","spec":{${spec}}}`;

test.each([
  [policy('"user":"a","readonly":true,"readonly":false'), 'it has a duplicate field "spec.readonly"'],
  [`[${policy("")}]`, "policies do not go in a list"],
  [`${policy("")},`, "no comma goes between policies"],
  [policy('"user":"a",'), "no comma goes after the last field"],
  ["// staff", "only # starts a comment"],
])("%s is refused with its cause", (line, cause) => {
  expect(() => parseAbacPolicies(line, "policies")).toThrow(cause);
});
