import { type FieldError, forbidden, invalid } from "../../../../api/field-error.ts";
import type { Schema } from "../../../../api/openapi-schema.ts";
import { when } from "../../../resources/validation/combinators.ts";
import { lateRule } from "../../../resources/validation/late-rules.ts";
import { checkDefaults } from "./check-defaults.ts";
import { checkKeywords } from "./check-keywords.ts";
import { ruleEngineFor } from "./engines.ts";
import { hasOversizedPatterns, MAX_PATTERN_INSTRUCTIONS } from "./pattern.ts";
import { checkStructural, isExpressible } from "./structural.ts";

/** All that a definition's schema must meet. `isPruned` is false for the few old ones that keep unknown fields. */
export function checkSchema(path: string, root: Schema, { isPruned }: { isPruned: boolean }): FieldError[] {
  const keywords = checkKeywords(path, root);
  const errors = [...when(root.nullable, forbidden(`${path}.nullable`, "the root cannot be null")), ...keywords.errors];
  if (!isExpressible(root)) {
    return errors.length > 0 ? errors : [invalid(path, "", "$schema is not supported")];
  }
  if (hasOversizedPatterns(root)) {
    const why = `its patterns take over ${MAX_PATTERN_INSTRUCTIONS} instructions: use maxLength rather than counted repeats`;
    return [...errors, forbidden(path, why)];
  }
  const structural = checkStructural(path, root);
  if (structural.length > 0) return [...(isPruned ? structural : lateRule("structure", structural)), ...errors];
  const engine = ruleEngineFor(root);
  if (engine === undefined) return [...checkDefaults(path, root, undefined), ...errors];
  const compiled = engine.compileRules(root);
  const defaults = checkDefaults(path, root, new engine.RuleRunner(compiled));
  return [
    ...defaults,
    ...errors,
    ...(defaults.length > 0 ? [] : engine.checkRules(path, root, compiled, keywords.faulty)),
  ];
}

const UNSPLITTABLE = [
  "id",
  "$schema",
  "$ref",
  "default",
  "enum",
  "maxProperties",
  "minProperties",
  "allOf",
  "oneOf",
  "anyOf",
  "not",
  "additionalProperties",
  "patternProperties",
  "dependencies",
  "additionalItems",
  "definitions",
  "nullable",
  "x-kubernetes-embedded-resource",
  "x-kubernetes-int-or-string",
  "x-kubernetes-list-map-keys",
  "x-kubernetes-list-type",
  "x-kubernetes-map-type",
] as const;

/** A write to `/status` is checked against the schema of `status` alone, so the root may say nothing more of it. */
export function checkRootWithStatus(path: string, root: Schema): FieldError[] {
  const why = "if the status subresource is on";
  const keyword = UNSPLITTABLE.find((name) => root[name] !== undefined);
  const isMistyped = (root.type ?? "object") !== "object" && !(root.id ?? root.$schema ?? root.$ref);
  if (isMistyped) return [invalid(`${path}.type`, root.type, `must be object ${why}`)];
  return when(keyword, invalid(path, undefined, `cannot have ${keyword} at the root ${why}`));
}
