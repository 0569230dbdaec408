import { type Schema, someSchema } from "../../../../api/openapi-schema.ts";
import { loadPatternEngineFor } from "./pattern.ts";

/** RE2 and CEL take megabytes each, and many schemas need neither. Checks are synchronous, so they are loaded first. */

let rules: typeof import("./rules.ts") | undefined;

export async function loadEnginesFor(root: Schema): Promise<void> {
  await loadPatternEngineFor(root);
  if (rules === undefined && hasRules(root)) rules = await import("./rules.ts");
}

/** Undefined for a schema without rules. */
export function ruleEngineFor(root: Schema): typeof rules {
  if (!hasRules(root)) return undefined;
  if (rules === undefined) throw new Error("a schema's rules were reached before loadEnginesFor");
  return rules;
}

const ruled = new WeakMap<Schema, boolean>();

function hasRules(root: Schema): boolean {
  const has = ruled.get(root) ?? someSchema(root, (schema) => schema["x-kubernetes-validations"] !== undefined);
  ruled.set(root, has);
  return has;
}
