import { expect } from "vitest";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../internal/api/generated/apiextensions-v1.ts";
import { clone } from "../../../internal/api/json.ts";
import { compileRules } from "../../../internal/control/apiserver/custom/schema/compile-rules.ts";
import { applyDefaults } from "../../../internal/control/apiserver/custom/schema/defaults.ts";
import { checkEmbedded, conformEmbedded } from "../../../internal/control/apiserver/custom/schema/embedded.ts";
import { checkListTypes } from "../../../internal/control/apiserver/custom/schema/lists.ts";
import { prune } from "../../../internal/control/apiserver/custom/schema/prune.ts";
import { RuleRunner } from "../../../internal/control/apiserver/custom/schema/run-rules.ts";
import { checkValue } from "../../../internal/control/apiserver/custom/schema/validate.ts";
import type { Api } from "../support/api.ts";
import { warningsOf } from "../support/outcome.ts";
import { definitionOf, versionOf } from "./definitions.ts";

/** A judge says what becomes of one field of a new custom resource: its value and what was dropped, or its faults. */

// Upstream's path for a fault that is no one field's.
const NO_FIELD = "<nil>";
const RULES_SKIPPED = /some validation rules were not checked/;
const faultsOf = (pairs) => ({ faults: [...new Set(pairs.map((pair) => pair.join(" ")))].sort() });

export async function servedJudge(api: Api, root) {
  const definition = definitionOf(api, { versions: [versionOf("v1", root)] });
  const created = await api.post(api.path(CUSTOM_RESOURCE_DEFINITIONS), definition);
  expect(created.status, created.text).toBe(201);
  const apiVersion = `${definition.spec.group}/v1`;
  const path = `/apis/${apiVersion}/things?dryRun=All`;
  await expect.poll(async () => (await api.get(path)).status, { timeout: 30_000 }).toBe(200);
  return async (field, value) => {
    const answer = await api.post(path, { apiVersion, kind: "Thing", metadata: { name: "a" }, [field]: value });
    if (answer.status === 400) return "undecodable";
    if (answer.status === 201) {
      const dropped = warningsOf(answer).map((warning) => /"(.*)"/.exec(warning)[1]);
      return { value: answer.json[field], dropped: dropped.filter((name) => !name.includes(".metadata.")).sort() };
    }
    const causes = answer.json.details.causes.filter(({ message }) => !RULES_SKIPPED.test(message));
    return faultsOf(causes.map((cause) => [cause.field, cause.reason]));
  };
}

export function localJudge(root) {
  const compiled = compileRules(root);
  return (field, value) => {
    const object = { [field]: clone(value) };
    const dropped = prune(root, object).sort();
    if (conformEmbedded("", root, object).length > 0) return "undecodable";
    applyDefaults(root, object);
    const errors = [
      ...checkValue(root, object),
      ...checkEmbedded("", root, object),
      ...checkListTypes("", root, object),
    ];
    if (errors.length === 0) errors.push(...new RuleRunner(compiled).check("", root, object));
    if (errors.length === 0) return { value: object[field], dropped };
    return faultsOf(errors.map((error) => [error.field || NO_FIELD, error.type]));
  };
}
