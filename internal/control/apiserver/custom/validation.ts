import { describeFieldError, type FieldError, invalid } from "../../../api/field-error.ts";
import { clone, own } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";
import type { Schema } from "../../../api/openapi-schema.ts";
import { withoutManagers } from "../registry/ownership.ts";
import type { CompiledRules } from "./schema/compile-rules.ts";
import { oldMember } from "./schema/correlate.ts";
import { checkEmbedded } from "./schema/embedded.ts";
import { loadEnginesFor, ruleEngineFor } from "./schema/engines.ts";
import { checkListTypes } from "./schema/lists.ts";
import { checkValue } from "./schema/validate.ts";

export interface Candidate {
  object: KubeObject;
  old: KubeObject | undefined;
  /** Set for a write to `/status`, which is held to the schema of `status` alone, and to every rule. */
  isStatus: boolean;
  /** Hears of each rule that a part which did not change has come to break. */
  warn(message: string): void;
}

// Rules assume that values have the types and the bounds that their costs were estimated from.
const BLOCKING: ReadonlySet<FieldError["type"]> = new Set([
  "FieldValueNotSupported",
  "FieldValueRequired",
  "FieldValueTooLong",
  "FieldValueTooMany",
  "FieldValueTypeInvalid",
]);
const RULES_SKIPPED =
  "some validation rules were not checked because the object was invalid; correct the existing errors to complete validation";

const compiled = new WeakMap<Schema, CompiledRules>();

/** Holds a custom resource to its schema. An update may keep what a stricter schema would no longer let in. */
export async function checkCustomResource(
  root: Schema,
  { isStatus, warn, ...given }: Candidate,
): Promise<FieldError[]> {
  await loadEnginesFor(root);
  const [object, old] = [plain(given.object), given.old && plain(given.old)];
  const hadRepeats = !checkListTypes("", root, old).next().done;
  const errors = [
    ...(isStatus
      ? checkStatus(root, object, old)
      : [...checkValue(root, object, { old }), ...checkEmbedded("", root, object)]),
    ...(hadRepeats ? [] : checkListTypes("", root, object)),
  ];
  const engine = ruleEngineFor(root);
  if (engine === undefined) return errors.map(located);
  if (errors.some(({ type }) => BLOCKING.has(type))) return [...errors, invalid("", null, RULES_SKIPPED)].map(located);
  const rules = compiled.get(root) ?? engine.compileRules(root);
  compiled.set(root, rules);
  const onExcused = (error: FieldError): void => warn(`${located(error).field}: ${describeFieldError(error)}`);
  return [...errors, ...new engine.RuleRunner(rules, onExcused).check("", root, object, old)].map(located);
}

function checkStatus(root: Schema, object: object, old: object | undefined): FieldError[] {
  const [schema, status] = [own(root.properties, "status"), oldMember(object, "status")];
  if (schema === undefined || status === undefined) return [];
  return checkValue(schema, status, { path: "status", old: oldMember(old, "status") });
}

// The registry leaves keys that are set to undefined in `metadata`.
function plain(object: KubeObject): KubeObject {
  return { ...object, metadata: clone(withoutManagers(object).metadata) };
}

// Upstream's path for a fault that is no one field's.
function located(error: FieldError): FieldError {
  return error.field === "" ? { ...error, field: "<nil>" } : error;
}
