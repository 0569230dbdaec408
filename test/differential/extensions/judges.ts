import { expect } from "vitest";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../internal/api/generated/apiextensions-v1.ts";
import type { Api } from "../support/api.ts";
import { warningsOf } from "../support/outcome.ts";
import { definitionOf, versionOf } from "./definitions.ts";

/** A judge says what becomes of one field of a new custom resource: its value and what was dropped, or its faults. */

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
      return { value: answer.json[field], dropped: dropped.sort() };
    }
    return faultsOf(answer.json.details.causes.map((cause) => [cause.field, cause.reason]));
  };
}
